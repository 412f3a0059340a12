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
      sha256: acdcb01863f6ad86cf8a9fe131b3401a9da73eb7949ffb9c4e6a248cef088425
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-darwin-arm64.tar.gz
      sha256: a5a53a5f773e971956bbf870eec7b549dd57b768afdce0377e22808a33bad483
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-amd64.tar.gz
      sha256: b7cc0a73af8b8b53c81566991eca935120525b8707b139dbe1767196fe2288f0
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-arm64.tar.gz
      sha256: 08ab37d160c092a5511eae34eada6b0903093d0afa10e08438edb249ede4a6e3
      bin: kubectl-reconcile
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-windows-amd64.tar.gz
      sha256: 6173f0bd508ea30fa99edeb91043a9c4a24203403b258f3f5cdf75d7b814add6
      bin: kubectl-reconcile.exe
