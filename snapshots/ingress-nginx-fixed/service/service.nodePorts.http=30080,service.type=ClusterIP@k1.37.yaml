# chartrig snapshot, format 1, owner "cases/ingress-nginx/chartrig.yaml"
---
# Source: ingress-nginx/templates/service.yaml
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
