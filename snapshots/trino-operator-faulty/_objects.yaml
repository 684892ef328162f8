# chartrig snapshot, format 2, owner "charts-under-test/stackable/trino-operator-faulty"
# One copy of each object. The file of a case lists its objects, and how they differ from these.
---
# Source: trino-operator/templates/service.yaml
# As in: allowed/serviceType=ClusterIP
apiVersion: v1
kind: Service
metadata:
  name: release-name-trino
spec:
  ports:
    - port: 8080
  selector:
    app: trino
  type: ClusterIP
---
# Source: trino-operator/templates/cluster.yaml
# As in: allowed/serviceType=ClusterIP
apiVersion: operators.example.com/v1alpha1
kind: TrinoCluster
metadata:
  name: release-name
spec:
  serviceType: ClusterIP
  version: 25.7.0
