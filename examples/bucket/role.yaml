# What the example operators need for themselves. `kubectl reconcile inject` adds the sidecar's rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bucket-operator
rules:
  - apiGroups: [demo.example.com]
    resources: [buckets]
    verbs: [get, list, watch, patch]
  - apiGroups: [demo.example.com]
    resources: [buckets/status]
    verbs: [patch]
  - apiGroups: [demo.example.com]
    resources: [buckets/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
  # Leader election, in the Go example.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
