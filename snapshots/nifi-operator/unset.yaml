# chartrig snapshot, format 1, owner "cases/stackable/chartrig.yaml"
---
# Source: nifi-operator/templates/cluster.yaml
apiVersion: operators.example.com/v1alpha1
kind: NifiCluster
metadata:
  name: release-name
spec:
  version: 25.7.0
---
# Source: nifi-operator/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: release-name-nifi
spec:
  ports:
    - port: 8080
  selector:
    app: nifi
  type: ClusterIP
