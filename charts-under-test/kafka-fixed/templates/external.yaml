{{- if .Values.external.enabled }}
{{- range $i := until (int .Values.brokers) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-kafka-{{ $i }}-external
spec:
  type: {{ $.Values.external.type }}
  selector:
    app: kafka
    statefulset.kubernetes.io/pod-name: {{ $.Release.Name }}-kafka-{{ $i }}
  ports:
    - name: external
      port: 9094
      {{- if lt $i (len $.Values.external.nodePorts) }}
      nodePort: {{ index $.Values.external.nodePorts $i }}
      {{- end }}
{{- end }}
{{- end }}
