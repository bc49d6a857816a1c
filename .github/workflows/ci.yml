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
      - uses: actions/checkout@v6
        with:
          # gates dates citations from history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable
      - run: cargo install --locked cargo-nextest
      - name: Install what needs root, and let the sandbox make namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes --no-install-recommends bubblewrap podman runc catatonit gotestsum
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
