apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.contract.example.com
spec:
  group: contract.example.com
  scope: Namespaced
  names: { kind: Thing, plural: things }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status:
              type: object
              properties:
                role: { type: string }
                provisioned: { type: boolean }
                schemas: { type: array, items: { type: string } }
                observedGeneration: { type: integer }
                lastApplied: { type: object, x-kubernetes-preserve-unknown-fields: true }
                conditions: { type: array, items: { type: object, x-kubernetes-preserve-unknown-fields: true } }
