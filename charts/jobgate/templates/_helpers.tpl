{{- define "jobgate.name" -}}
{{- $name := ternary .Release.Name (printf "%s-jobgate" .Release.Name) (contains "jobgate" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "jobgate.readerRole" -}}
{{- .Values.fullnameOverride | default .Release.Name }}-reader
{{- end -}}

{{- define "jobgate.labels" -}}
app.kubernetes.io/name: jobgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes (list $ COMPONENT). */}}
{{- define "jobgate.selector" -}}
app.kubernetes.io/name: jobgate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* The metadata of a namespaced object. Takes (list $ NAME_SUFFIX). */}}
{{- define "jobgate.metadata" -}}
{{- $ := first . -}}
metadata:
  name: {{ include "jobgate.name" $ }}{{ last . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "jobgate.labels" $ | nindent 4 }}
{{- end -}}

{{/* The metadata of a cluster-wide object. Takes (list $ NAME_SUFFIX). */}}
{{- define "jobgate.clusterMetadata" -}}
metadata:
  name: {{ include "jobgate.name" (first .) }}{{ last . }}
  labels: {{- include "jobgate.labels" (first .) | nindent 4 }}
{{- end -}}

{{/* Binds a role to the ServiceAccount of the same name. Takes (list $ NAME_SUFFIX ROLE_KIND). */}}
{{- define "jobgate.binding" -}}
{{- $ := first . -}}
{{- $name := print (include "jobgate.name" $) (index . 1) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ last . }}Binding
{{ include (ternary "jobgate.metadata" "jobgate.clusterMetadata" (eq (last .) "Role")) (initial .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ last . }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end -}}

{{- define "jobgate.tlsSecret" -}}
{{- if eq .Values.tls.mode "existingSecret" -}}
{{- required "tls.existingSecret.name is required in this mode" .Values.tls.existingSecret.name -}}
{{- else if eq .Values.tls.mode "certManager" -}}
{{- include "jobgate.name" . }}-cert-manager-tls
{{- else -}}
{{- include "jobgate.name" . }}-tls
{{- end -}}
{{- end -}}

{{/* A ClusterRole grants it by name, because Kruise's namespace may not exist. */}}
{{- define "jobgate.kruiseLeaseName" -}}
{{- .Values.config.kruiseLease | default "kruise-system/kruise-manager" | base | quote -}}
{{- end -}}

{{/* "true", or nothing. */}}
{{- define "jobgate.hasDebugPolicy" -}}
{{- $policy := .Values.config.debugPolicy | default dict -}}
{{- if or $policy.allowedImages $policy.denyPrivileged (hasKey $policy "maxPerPod") }}true{{ end -}}
{{- end -}}

{{/* What restarts the pods: the settings that also shape the webhooks, the rights or the watches. They reload the rest. */}}
{{- define "jobgate.checksum" -}}
{{- $config := include "jobgate.config" . | fromYaml -}}
{{- $named := pick $config "excludedNamespaces" "trustedReconcilers" "kruiseLease" -}}
{{- $watches := list (($config.preflight).configMaps | default false) (($config.preflight).secrets | default false) -}}
{{- list $named $watches (include "jobgate.hasDebugPolicy" .) .Values.tls.clientCA | toJson | sha256sum -}}
{{- end -}}

{{/* The config file, with what the chart adds to it. */}}
{{- define "jobgate.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $trusted := $config.trustedReconcilers | default list -}}
{{- if .Values.reconciler.enabled -}}
{{- $trusted = append $trusted (printf "system:serviceaccount:%s:%s-reconciler" .Release.Namespace (include "jobgate.name" .)) -}}
{{- end -}}
{{- $_ := set $config "trustedReconcilers" (uniq $trusted) -}}
{{- $_ := set $config "excludedNamespaces" (concat (list "kube-system" .Release.Namespace) ($config.excludedNamespaces | default list) | uniq) -}}
{{- range $level := prepend ($config.namespaces | default list) $config -}}
{{- range $rule, $mode := $level.rules -}}
{{- $_ := set $level.rules $rule ($mode | default "off") -}}
{{- end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* The watcher's values, as YAML. The defaults are repeated, because `helm upgrade --reuse-values` skips values.yaml. */}}
{{- define "jobgate.watcher" -}}
{{- $resources := dict "requests" (dict "cpu" "50m" "memory" "128Mi") "limits" (dict "memory" "512Mi") -}}
{{- $values := dict "enabled" true "logs" false "replicas" 1 "resources" $resources -}}
{{- range $key, $value := .Values.watcher -}}
{{- $_ := set $values $key $value -}}
{{- end -}}
{{- toYaml $values -}}
{{- end -}}
