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
      {{- if and .Values.service.nodePorts.http (ne .Values.service.type "ClusterIP") }}
      nodePort: {{ int .Values.service.nodePorts.http }}
      {{- end }}
