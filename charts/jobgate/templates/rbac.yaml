{{- $selfManaged := eq .Values.tls.mode "selfManaged" -}}
# docs/permissions.md says what each of these is for.
apiVersion: v1
kind: ServiceAccount
{{ include "jobgate.metadata" (list . "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "jobgate.clusterMetadata" (list . "") }}
rules:
  {{- include "jobgate.factRules" . | nindent 2 }}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get]}
  {{- range include "jobgate.operatorKinds" . | fromYamlArray }}
  - {apiGroups: [{{ .group }}], resources: {{ toJson .resources }}, verbs: [get]}
  {{- end }}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  {{- if $selfManaged }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ include "jobgate.name" . }}]
    verbs: [list, watch, patch]
  {{- end }}
---
{{ include "jobgate.binding" (list . "" "ClusterRole") }}
{{- if $selfManaged }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "jobgate.metadata" (list . "") }}
rules:
  # RBAC cannot limit `create` by name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ include "jobgate.tlsSecret" . }}], verbs: [list, watch, patch]}
---
{{ include "jobgate.binding" (list . "" "Role") }}
{{- end }}
