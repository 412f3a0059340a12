name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # .ci/run needs root on Debian, and the pod suite makes namespaces and runs containerd.
    container:
      image: node:20-bookworm
      options: --privileged
      # containerd cannot keep its overlays on the container's own overlay.
      volumes: [/tmp]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # The module that needs the newest Go.
          go-version-file: examples/go/go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: apt-get update && apt-get install -y --no-install-recommends maven openjdk-17-jdk-headless
      - run: npm install --global npm@11
      - run: git config --global --add safe.directory "$PWD" && .ci/run
