{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "jobgate.metadata" (list . "") }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: jobgate
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $from := dict "8443" .Values.networkPolicy.webhookFrom "8081" .Values.networkPolicy.metricsFrom }}
    - ports: [{port: {{ $port }}}]
      {{- with $from }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
