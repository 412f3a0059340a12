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
      sha256: 16ec9728bc27db92bb86c7ac91df83f87266fa8a52c202d140b871fd956785c0
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-darwin-arm64.tar.gz
      sha256: 33e0acc6655a8bcc9195fabfa4646f0b59bdcdaf241cda23c1ee041eaf19a74e
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-amd64.tar.gz
      sha256: a917a7c8263fe0a2272c161e35b1fc7299e0f0e3a9f46e05e16de6825affce9b
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-arm64.tar.gz
      sha256: abb154daefe5f7dd73e41ddde7a76945c641789337b7a50658c52c48ab355513
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-windows-amd64.tar.gz
      sha256: 42c4b2125c14946cde591b008247b95c7d69afa61c1501f58597e783bf39a51c
      bin: kubectl-reconcile.exe
