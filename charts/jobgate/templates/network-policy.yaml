{{- if .Values.networkPolicy.enabled }}
{{- $ports := include "jobgate.ports" . | fromYaml }}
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
    {{- range $name, $from := dict "webhook" .Values.networkPolicy.webhookFrom "admin" .Values.networkPolicy.metricsFrom }}
    - ports: [{port: {{ get $ports $name }}}]
      {{- with $from }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
