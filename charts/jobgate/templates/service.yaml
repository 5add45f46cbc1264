apiVersion: v1
kind: Service
{{ include "jobgate.metadata" (list . "") }}
spec:
  selector: {{- include "jobgate.selector" (list . "webhook") | nindent 4 }}
  ports:
    # By name, so that old and new pods are both reached while ports.webhook changes.
    - {name: https, port: {{ .Values.service.port }}, targetPort: https}
