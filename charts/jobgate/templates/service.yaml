apiVersion: v1
kind: Service
{{ include "jobgate.metadata" (list . "") }}
spec:
  selector: {{- include "jobgate.selector" (list . "webhook") | nindent 4 }}
  ports:
    - {name: https, port: {{ .Values.service.port }}, targetPort: 8443}
