---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: databases.db.example.com
spec:
  group: db.example.com
  names:
    kind: Database
    listKind: DatabaseList
    plural: databases
    singular: database
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Database is a PostgreSQL database.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: DatabaseSpec is a PostgreSQL database and the roles that
              may use it.
            properties:
              description:
                description: Description is for people.
                type: string
              image:
                description: Image is that of a connection pooler to run.
                type: string
              name:
                description: Name is the database's name on the server. Changing it
                  drops the old database.
                maxLength: 40
                pattern: ^[a-z][a-z0-9]*$
                type: string
              passwordSecret:
                description: PasswordSecret names a Secret whose key "password" is
                  the password of every role.
                minLength: 1
                type: string
              retain:
                description: Retain keeps a database that is no longer needed.
                type: boolean
              roles:
                items:
                  description: Role is a login, called DATABASE_NAME on the server.
                  properties:
                    name:
                      maxLength: 20
                      pattern: ^[a-z][a-z0-9]*$
                      type: string
                    privilege:
                      description: Privilege is select, insert, update, delete or
                        all.
                      type: string
                    table:
                      description: Table is what the privilege is on. By default it
                        is "items".
                      type: string
                  required:
                  - name
                  - privilege
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              seedRows:
                description: SeedRows is how many rows the table "items" starts with.
                  Changing it empties the table.
                format: int64
                minimum: 0
                type: integer
            required:
            - name
            - passwordSecret
            type: object
          status:
            description: DatabaseStatus is written by the steps library.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastApplied:
                description: Stamp says which revision of the spec the operator last
                  applied.
                properties:
                  evidence:
                    description: Evidence is "reported" or "inferred". Any other value
                      means that work on this generation has not succeeded.
                    type: string
                  fields:
                    additionalProperties:
                      type: string
                    description: Fields has a short hash for each top-level field
                      of the applied spec.
                    type: object
                  generation:
                    description: Generation is the one that was applied.
                    format: int64
                    type: integer
                  hash:
                    description: Hash is that of the applied spec. It is empty if
                      nothing has been applied yet.
                    type: string
                  observedGeneration:
                    description: ObservedGeneration is the generation that state is
                      about.
                    format: int64
                    type: integer
                  state:
                    description: State is Pending, Applying or Failed while work on
                      observedGeneration has not succeeded.
                    type: string
                  trigger:
                    description: Trigger is the last request of "kubectl reconcile
                      trigger" that was acknowledged.
                    type: string
                required:
                - evidence
                - hash
                type: object
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
