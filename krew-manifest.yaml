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
      sha256: 9b5055b58ef262ad5157388cb7d6143aa744234e9f1e091fbb59af2931bf3cb1
      bin: kubectl-reconcile
