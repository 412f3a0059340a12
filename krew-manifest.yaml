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
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-reconcile-v0.1.0-linux-amd64.tar.gz
      sha256: caeb9c5fc3ae40dfbe2fe04965ca7c17929c689462b861a94781527ccd7e4618
      bin: kubectl-reconcile
