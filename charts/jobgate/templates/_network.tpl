{{/* The pods' ports, as YAML. The defaults are repeated, because `helm upgrade --reuse-values` skips values.yaml. */}}
{{- define "jobgate.ports" -}}
{{- $webhook := (.Values.ports).webhook | default 8443 | int -}}
{{- $admin := (.Values.ports).admin | default 8081 | int -}}
{{- if eq $webhook $admin -}}
{{- fail "ports.webhook and ports.admin must differ" -}}
{{- end -}}
{{- range $name, $port := dict "webhook" $webhook "admin" $admin -}}
{{- if and $.Values.hostNetwork (lt $port 1024) -}}
{{- fail (printf "with hostNetwork, ports.%s must be 1024 or more, because jobgate does not run as root" $name) -}}
{{- else if and $.Values.hostNetwork (eq $port 10250) -}}
{{- fail (printf "with hostNetwork, ports.%s cannot be 10250, which is the kubelet's" $name) -}}
{{- end }}
{{ $name }}: {{ $port }}
{{- end -}}
{{- end -}}

{{/* The address of the admin port on the host's network. The kubelet's probes can use loopback, and a scraper cannot. */}}
{{- define "jobgate.adminHost" -}}
{{- if or .Values.hostMetrics .Values.serviceMonitor.enabled -}}
$(POD_IP)
{{- else -}}
127.0.0.1
{{- end -}}
{{- end -}}
