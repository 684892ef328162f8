{{- $claim := .Values.persistence -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-certificates
  {{- with $claim.annotations }}
  annotations:
  {{ toYaml . | nindent 4 }}
    helm.sh/resource-policy: keep
  {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ $claim.size }}
