# chartrig snapshot, format 2, owner "charts-under-test/stackable/hbase-operator"
# One copy of each object. The file of a case lists its objects, and how they differ from these.
---
# Source: hbase-operator/templates/cluster.yaml
# As in: allowed/serviceType=ClusterIP
apiVersion: operators.example.com/v1alpha1
kind: HbaseCluster
metadata:
  name: release-name
spec:
  serviceType: ClusterIP
  version: 25.7.0
---
# Source: hbase-operator/templates/service.yaml
# As in: allowed/serviceType=ClusterIP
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
