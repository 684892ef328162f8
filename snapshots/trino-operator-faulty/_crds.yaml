# chartrig snapshot, format 1, owner "charts-under-test/stackable/trino-operator-faulty"
---
# Source: trino-operator/crds/cluster.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trinoclusters.operators.example.com
spec:
  group: operators.example.com
  names:
    kind: TrinoCluster
    plural: trinoclusters
  scope: Namespaced
  versions:
    - name: v1alpha1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                version:
                  type: string
              required:
                - version
              type: object
          type: object
      served: true
      storage: true
