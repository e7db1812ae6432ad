name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In a container, for an older C library than the runner's.
          - {runner: ubuntu-24.04, container: "rust:1.100-bookworm", python: python3}
          - {runner: ubuntu-24.04-arm, container: "rust:1.100-bookworm", python: python3}
          - {runner: macos-15, python: python3}
          - {runner: macos-15-intel, python: python3}
          - {runner: windows-2025, python: python}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.container
        run: apt-get update && apt-get install --yes --no-install-recommends python3-pip
      - if: ${{ !matrix.container }}
        run: rustup default 1.100
      - if: runner.os == 'Windows'
        run: echo AWS_LC_SYS_PREBUILT_NASM=1 >> "$GITHUB_ENV"
      - run: ${{ matrix.python }} deploy/package.py
      - name: Read photos with the release, outside the checkout and without downloads
        env: {PINSCRIBE_OFFLINE: "1"}
        run: |
          cp -R target/dist/*/ "$RUNNER_TEMP/release"
          cd "$RUNNER_TEMP"
          release/pinscribe demo
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: |
          version=$(sed -n 's/^appVersion: //p' helm/Chart.yaml)
          docker build --file deploy/Dockerfile --tag "pinscribe:$version" .
          docker run --rm --network none "pinscribe:$version" pinscribe demo /tmp/demo
          docker save "pinscribe:$version" | gzip > "pinscribe-$version-image-x86_64.tar.gz"
          helm package helm
      - uses: actions/upload-artifact@v5
        with:
          name: image
          path: pinscribe-*.t*gz

  publish:
    if: github.ref_type == 'tag'
    needs: [archive, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with: {merge-multiple: true}
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum pinscribe-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes pinscribe-* SHA256SUMS
