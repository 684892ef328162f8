apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-trino
spec:
  type: {{ .Values.serviceType | default "ClusterIP" }}
  selector:
    app: trino
  ports:
    - port: 8080
