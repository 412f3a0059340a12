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
      sha256: 8f0234ea5ca6660245813549cca267c69d660d867c4b2cbba038433459fe06ad
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-darwin-arm64.tar.gz
      sha256: 9e14a5d52a68836653256c7fae4cbdd09a8b4141d67debb4aebc8a49b20d9c2e
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-amd64.tar.gz
      sha256: 314c6dff448682d4f416b8301d2466b3cc98a5c2f524cb36ddc60c9814b795ea
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-linux-arm64.tar.gz
      sha256: 5d2ee0f072f0dd6c8822631d67f5ab895eb281bbebcb8bca3459b1fbe70f6bf5
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.3.0-windows-amd64.tar.gz
      sha256: fdca99e4828a82e0b8f26f1d3e1c66501196dfa066b1bd6463b5c520c83aedaa
      bin: kubectl-reconcile.exe
