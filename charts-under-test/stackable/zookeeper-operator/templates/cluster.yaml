apiVersion: operators.example.com/v1alpha1
kind: ZookeeperCluster
metadata:
  name: {{ .Release.Name }}
spec:
  version: {{ .Chart.AppVersion | quote }}
  {{- with .Values.serviceType }}
  serviceType: {{ . }}
  {{- end }}
