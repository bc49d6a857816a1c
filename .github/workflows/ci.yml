name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          # gates dates citations from history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@add3a49764cedee8ee24e82dfde87f5bc2914462 # v2.0.7
      - run: rustup update stable
      - run: cargo install --locked cargo-nextest
      - name: Install what needs root, and let the sandbox make namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes --no-install-recommends bubblewrap podman runc catatonit gotestsum
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
