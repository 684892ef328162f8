{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app
spec:
  rules:
    - host: {{ required "ingress.host is required" .Values.ingress.host }}
{{- end }}
