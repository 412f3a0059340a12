# Adds the sidecar to a kubebuilder project. docs/how-to/install.md shows the lines that use it.
#
# It grants nothing on the tracked kinds: the manager's own role already lets the
# ServiceAccount read them and patch their status.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - rbac.yaml

patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
      labelSelector: control-plane=controller-manager

replacements:
  # Records are kept under the project's name.
  - source:
      kind: Deployment
      name: controller-manager
      fieldPath: metadata.labels.[app.kubernetes.io/name]
    targets:
      - select:
          kind: Deployment
          name: controller-manager
        fieldPaths:
          - spec.template.spec.initContainers.[name=reconcile-sidecar].args.0
        options:
          delimiter: "="
          index: 1
      - select:
          kind: Role
          name: reconcile-sidecar
        fieldPaths:
          - rules.2.resourceNames.0
        options:
          delimiter: "-"
          index: 2
  - source:
      kind: Deployment
      name: controller-manager
      fieldPath: spec.template.spec.serviceAccountName
    targets:
      - select:
          kind: RoleBinding
          name: reconcile-sidecar
        fieldPaths:
          - subjects.0.name
