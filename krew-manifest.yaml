# Written by `npm run release`, for the archives that it built. Run that again before installing.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: reconcile
spec:
  version: v0.3.0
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
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-darwin-amd64.tar.gz
      sha256: a74dc3f175ed569a63e441225d57519924bd6d25abd0f199c63a581ccee27a44
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-darwin-arm64.tar.gz
      sha256: 8b8140c1d58818fba0e1b60632e05c334b2b99a92dd7466de66a7127db1995cf
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-amd64.tar.gz
      sha256: 02089e247348d0f5c4f5fbedb6990759ffbdce467e88d35e1f77b63e1139941a
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-arm64.tar.gz
      sha256: 1d152877d6a5fda87196962829550a0432fdb5f76416a4cd341c3ea95dc4536c
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-windows-amd64.tar.gz
      sha256: 8e6ab65a58005ca680ab9da32eaa291c2b1cea917e1fe615a659956e3536a371
      bin: kubectl-reconcile.exe
