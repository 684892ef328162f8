# chartrig snapshot, format 1, owner "cases/stackable/chartrig.yaml"
---
# Source: zookeeper-operator/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: release-name-zookeeper
spec:
  ports:
    - port: 8080
  selector:
    app: zookeeper
  type: NodePort
---
# Source: zookeeper-operator/templates/cluster.yaml
apiVersion: operators.example.com/v1alpha1
kind: ZookeeperCluster
metadata:
  name: release-name
spec:
  serviceType: NodePort
  version: 25.7.0
