# k9s keys for kubectl-reconcile. Add them to the `plugins.yaml` whose path `k9s info` prints.
# k9s fills in the variables. They are passed as arguments, so the shell never reads an object's name as code.
plugins:
  reconcile-explain:
    shortCut: Ctrl-Y
    description: Explain
    scopes: [all]
    background: false
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - kubectl reconcile "$@" 2>&1 | less -R -+F
      - sh
      - explain
      - $RESOURCE_NAME.$RESOURCE_VERSION.$RESOURCE_GROUP/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  reconcile-diff:
    shortCut: Ctrl-O
    description: Waiting edits
    scopes: [all]
    background: false
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - kubectl reconcile "$@" 2>&1 | less -R -+F
      - sh
      - diff
      - $RESOURCE_NAME.$RESOURCE_VERSION.$RESOURCE_GROUP/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  reconcile-trigger:
    shortCut: Ctrl-T
    description: Reconcile now
    scopes: [all]
    confirm: true
    dangerous: true
    background: false
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - kubectl reconcile "$@" 2>&1 | less -R -+F
      - sh
      - trigger
      - $RESOURCE_NAME.$RESOURCE_VERSION.$RESOURCE_GROUP/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
