# chartrig snapshot, format 2, owner "charts-under-test/ingress-nginx-fixed"
# One copy of each object. The file of a case lists its objects, and how they differ from these.
---
# Source: ingress-nginx/templates/service.yaml
# As in: service/service.nodePorts.http=,service.type=ClusterIP
apiVersion: v1
kind: Service
metadata:
  name: release-name-ingress
spec:
  ports:
    - name: http
      port: 80
  selector:
    app: ingress-nginx
  type: ClusterIP
