# chartrig snapshot, format 1, owner "cases/stackable/chartrig.yaml"
---
# Source: trino-operator/templates/service.yaml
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
apiVersion: operators.example.com/v1alpha1
kind: TrinoCluster
metadata:
  name: release-name
spec:
  version: 25.7.0
