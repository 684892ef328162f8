apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, singular: widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [image, mode]
            x-kubernetes-validations:
            - {rule: "self.minReplicas <= self.maxReplicas", message: minReplicas must not exceed maxReplicas}
            - {rule: "!(has(self.password) && has(self.existingSecret))", message: set password or existingSecret but not both, fieldPath: .password}
            properties:
              image: {type: string, minLength: 1}
              mode: {type: string, enum: [standalone, cluster], default: standalone}
              minReplicas: {type: integer, minimum: 0, default: 1}
              maxReplicas: {type: integer, maximum: 100, default: 3}
              password: {type: string}
              existingSecret: {type: string, pattern: "^[a-z0-9.-]+$"}
              note: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true}
              config: {type: object, x-kubernetes-preserve-unknown-fields: true}
              storageClass:
                type: string
                maxLength: 63
                x-kubernetes-validations:
                - {rule: "self == oldSelf", message: storageClass is immutable}
              timeout:
                type: string
                maxLength: 16
                x-kubernetes-validations:
                - {rule: "duration(self) >= duration('1s')", message: timeout must be at least 1s}
              tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              endpoints:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    port: {type: integer}
