apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
