apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zookeeperclusters.operators.example.com
spec:
  group: operators.example.com
  scope: Namespaced
  names: {kind: ZookeeperCluster, plural: zookeeperclusters}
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
                serviceType: {type: string, enum: [NodePort, ClusterIP], default: ClusterIP}
