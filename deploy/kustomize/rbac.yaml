apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcile-sidecar
  namespace: system
rules:
  - apiGroups: [kubectl-reconcile.dev]
    resources: [reconcilerecords]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, update]
    resourceNames: [reconcile-sidecar-OPERATOR]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcile-sidecar
  namespace: system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcile-sidecar
subjects:
  - kind: ServiceAccount
    name: controller-manager
    namespace: system
---
# Bound to no one: whoever has it sees the spec of every object that the operator tracks.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcile-reader
  namespace: system
rules:
  - apiGroups: [kubectl-reconcile.dev]
    resources: [reconcilerecords]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
