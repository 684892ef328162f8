apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-zookeeper
spec:
  type: {{ .Values.serviceType | default "ClusterIP" }}
  selector:
    app: zookeeper
  ports:
    - port: 8080
