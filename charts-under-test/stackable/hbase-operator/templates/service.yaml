apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-hbase
spec:
  type: {{ .Values.serviceType | default "ClusterIP" }}
  selector:
    app: hbase
  ports:
    - port: 8080
