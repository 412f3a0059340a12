# Written by `npm run release`, for the archives that it built. Run that again before installing.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: reconcile
spec:
  version: v0.1.0
  shortDescription: Show what an operator has yet to apply, and why
  description: |
    Shows which edits an operator has applied and which still wait, explains why,
    and triggers or awaits a reconcile. It reads any object's status; with
    reconcile-sidecar in the operator's pod it also has old values and history.
  platforms:
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-darwin-amd64.tar.gz
      sha256: 7c9357cca7d436c9914df500c2efa223af4a9e7697827e613c597a97ea9c5f9a
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-darwin-arm64.tar.gz
      sha256: 86ca426a24b757d5e0a9907b52206383a43afc84c1a7ba1d8d6813cfe52c4289
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-amd64.tar.gz
      sha256: fefb4b02095faa824f6c18e3bf9fd7cf80440b2217a30aece349283bd793c880
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-arm64.tar.gz
      sha256: 50104164de2df5f159dff15a3c28a4423a9b3cf1d971310e42607f842a26a09e
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-windows-amd64.tar.gz
      sha256: 6f6b855ff9fd86326ac7e27f2d70e78c1624830091a2b0c7d59ced4da83545e3
      bin: kubectl-reconcile.exe
