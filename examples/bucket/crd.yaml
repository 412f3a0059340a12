apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.demo.example.com
spec:
  group: demo.example.com
  scope: Namespaced
  names: { kind: Bucket, plural: buckets, singular: bucket, shortNames: [bk] }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [name]
              properties:
                name: { type: string, pattern: "^[a-z0-9][a-z0-9-]*$", maxLength: 63 }
                description: { type: string }
                retain: { type: boolean }
                image: { type: string }
                tier: { type: string }
                retentionDays: { type: integer, format: int64 }
                password: { type: string }
                passwordSecret: { type: string }
                seedObjects: { type: integer }
                suspend: { type: boolean }
                users:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string }
                      role: { type: string }
            status:
              type: object
              properties:
                observedGeneration: { type: integer, format: int64 }
                lastSyncTime: { type: string }
                lastApplied:
                  type: object
                  properties:
                    hash: { type: string }
                    generation: { type: integer, format: int64 }
                    evidence: { type: string }
                    fields: { type: object, additionalProperties: { type: string } }
                    state: { type: string }
                    observedGeneration: { type: integer, format: int64 }
                    trigger: { type: string }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
