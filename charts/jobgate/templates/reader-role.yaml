# For admins to bind to those who run `jobgate why`, `check --live` and `snapshot`. The chart binds it to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "jobgate.readerRole" . }}
  labels: {{- include "jobgate.labels" . | nindent 4 }}
rules:
  {{- include "jobgate.readerRules" . | nindent 2 }}
