# On a tag such as v0.3.0: the krew archives and the npm tarball go to a GitHub release, and the image to ghcr.io.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is package.json's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"

  test:
    needs: version
    uses: ./.github/workflows/ci.yaml

  archives:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - name: Build the archives and their manifest
        run: >-
          npm run release -- --manifest release/reconcile.yaml
          --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - run: npm pack --pack-destination release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release/

  # macOS kills an executable whose signature does not match, so nothing is published before both have run there.
  macos:
    needs: archives
    strategy:
      matrix:
        include:
          - { arch: arm64, runner: macos-15 }
          - { arch: amd64, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - run: tar -xzf kubectl-reconcile-*-darwin-${{ matrix.arch }}.tar.gz
      - name: Verify the signature, which only Apple silicon needs
        if: matrix.arch == 'arm64'
        run: codesign --verify --strict --verbose kubectl-reconcile
      - name: Check that the Intel executable has no stale signature
        if: matrix.arch == 'amd64'
        run: codesign --verify kubectl-reconcile 2>&1 | grep 'not signed at all'
      - run: test "v$(./kubectl-reconcile --version)" = "$GITHUB_REF_NAME"

  image:
    needs: macos
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build and push the image
        run: >-
          docker buildx build --push --platform linux/amd64,linux/arm64 --file sidecar/Dockerfile
          --tag "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/reconcile-sidecar:${GITHUB_REF_NAME#v}" .

  publish:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - name: Take this version's part of the changelog
        run: awk -v version="${GITHUB_REF_NAME#v}" '/^## / { keep = $2 == version; next } keep' CHANGELOG.md >notes.md
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md release/*
        env:
          GH_TOKEN: ${{ github.token }}
