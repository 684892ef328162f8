apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-ingress
spec:
  type: {{ .Values.service.type }}
  selector:
    app: ingress-nginx
  ports:
    - name: http
      port: 80
      nodePort: {{ .Values.service.nodePorts.http }}
