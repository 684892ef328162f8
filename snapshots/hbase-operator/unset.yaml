# chartrig snapshot, format 1, owner "cases/stackable/chartrig.yaml"
---
# Source: hbase-operator/templates/cluster.yaml
apiVersion: operators.example.com/v1alpha1
kind: HbaseCluster
metadata:
  name: release-name
spec:
  version: 25.7.0
---
# Source: hbase-operator/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: release-name-hbase
spec:
  ports:
    - port: 8080
  selector:
    app: hbase
  type: ClusterIP
