{{- if (.Values.dashboard).enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "jobgate.metadata" (list . "-dashboard") }}
    {{- merge (dict) (.Values.dashboard.labels | default dict) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  jobgate.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
