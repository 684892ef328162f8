apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trinoclusters.operators.example.com
spec:
  group: operators.example.com
  scope: Namespaced
  names: {kind: TrinoCluster, plural: trinoclusters}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [version]
              properties:
                version: {type: string}
