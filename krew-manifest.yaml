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
      sha256: 47995a12c34caa3dd16ccb5ec37feedbf86d7cbc190cf3e2e56a09662f3d6c6f
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-darwin-arm64.tar.gz
      sha256: 0f32e640ada4b56672ae70d547bb01a6146e1d3430abe03fc38e316b475e2875
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-amd64.tar.gz
      sha256: 68f3cee5cfcaa258a0f929cbee9e1a65ea0a8a77ecf9d9f18863b493c13d4f15
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-arm64.tar.gz
      sha256: 314c4bea2d3b49d22a26a6ac2dba9310fce2b3d76d767c29975737cebeafc2d6
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-windows-amd64.tar.gz
      sha256: 3511db2af9b34bf7dba15287f25d0a8b4064f79c2c67649738f06a89c903806e
      bin: kubectl-reconcile.exe
