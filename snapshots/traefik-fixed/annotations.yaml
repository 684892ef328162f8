# chartrig snapshot, format 1, owner "cases/traefik/chartrig.yaml"
---
# Source: traefik/templates/pvc.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: release-name-certificates
  annotations:
    example.com/storage-path: acme
    helm.sh/resource-policy: keep
spec:
  accessModes:
    - ReadWriteOnce
  resources:
    requests:
      storage: 128Mi
