# chartrig snapshot, format 1, owner "charts-under-test/stackable/hbase-operator"
---
# Source: hbase-operator/crds/cluster.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hbaseclusters.operators.example.com
spec:
  group: operators.example.com
  names:
    kind: HbaseCluster
    plural: hbaseclusters
  scope: Namespaced
  versions:
    - name: v1alpha1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                serviceType:
                  default: ClusterIP
                  enum:
                    - NodePort
                    - ClusterIP
                  type: string
                version:
                  type: string
              required:
                - version
              type: object
          type: object
      served: true
      storage: true
