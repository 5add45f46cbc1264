apiVersion: v1
kind: ConfigMap
{{ include "jobgate.metadata" (list . "") }}
data:
  config.yaml: | {{- include "jobgate.config" . | nindent 4 }}
  {{- with .Values.tls.clientCA }}
  client-ca.crt: {{ quote . }}
  {{- end }}
