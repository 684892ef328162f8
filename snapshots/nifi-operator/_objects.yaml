# chartrig snapshot, format 2, owner "charts-under-test/stackable/nifi-operator"
# One copy of each object. The file of a case lists its objects, and how they differ from these.
---
# Source: nifi-operator/templates/cluster.yaml
# As in: allowed/serviceType=ClusterIP
apiVersion: operators.example.com/v1alpha1
kind: NifiCluster
metadata:
  name: release-name
spec:
  serviceType: ClusterIP
  version: 25.7.0
---
# Source: nifi-operator/templates/service.yaml
# As in: allowed/serviceType=ClusterIP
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
