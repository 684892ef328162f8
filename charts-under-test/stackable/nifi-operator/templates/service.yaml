apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-nifi
spec:
  type: {{ .Values.serviceType | default "ClusterIP" }}
  selector:
    app: nifi
  ports:
    - port: 8080
