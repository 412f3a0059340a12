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
---
# Events go beside the objects. Without this right there are none, and all else works.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcile-sidecar-events
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcile-sidecar-events
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcile-sidecar-events
subjects:
  - kind: ServiceAccount
    name: controller-manager
    namespace: system
