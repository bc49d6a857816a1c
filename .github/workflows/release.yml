# To release:
# 1. Once, on PyPI: add a trusted publisher for this repository, the workflow release.yml and the environment `pypi`.
# 2. Set the version in Cargo.toml, run `cargo update --workspace`, and commit.
# 3. Push the tag vVERSION, such as v1.2.3.
#
# This publishes only if CI passes, the tag matches the version, and each file passes `.ci/wheel` on its own platform.
# A run started by hand builds and tries everything, and publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  ci:
    # actionlint refuses the `$/` that zizmor suggests.
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository]

  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Each on its own architecture, so that each can be tried.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.manylinux }}
          rust-toolchain: stable
          args: --release --locked --out dist
      - name: Try the wheel
        if: ${{ !endsWith(matrix.target, 'musl') }}
        run: python .ci/wheel dist/*.whl
      - name: Try the wheel on Alpine
        if: ${{ endsWith(matrix.target, 'musl') }}
        # On arm64, tree-sitter has no wheel, and the newest tree-sitter-typescript has only an sdist that cannot be built.
        run: |
          docker run --rm --env PIP_PREFER_BINARY=1 --volume "$PWD:/src:ro" --workdir /src python:3.11-alpine \
            sh -c 'apk add --quiet git build-base && python .ci/wheel dist/*.whl'
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          command: sdist
          rust-toolchain: stable
          args: --out dist
      - name: Hold the tag to the version
        if: github.event_name == 'push'
        run: ls "dist/gates_cli-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Build a wheel from the sdist, and try it
        run: |
          python -m pip wheel --no-deps --wheel-dir "$RUNNER_TEMP/wheel" dist/*.tar.gz
          python .ci/wheel "$RUNNER_TEMP"/wheel/*.whl
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: dist-sdist
          path: dist
          if-no-files-found: error

  # The only job that can get a token from PyPI, so it runs none of the project's code.
  publish:
    if: github.event_name == 'push'
    needs: [ci, wheel, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
