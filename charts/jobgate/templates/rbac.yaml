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
  - {apiGroups: [apps.kruise.io], resources: [ephemeraljobs], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list]}
  - {apiGroups: [apps], resources: [replicasets, statefulsets, controllerrevisions], verbs: [list]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ include "jobgate.kruiseLeaseName" . }}], verbs: [get]}
  - {apiGroups: [""], resources: [serviceaccounts, persistentvolumeclaims], verbs: [get]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get]}
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues, clusterqueues, cohorts], verbs: [list, watch]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [workloads.kueue.x-k8s.io]
    verbs: [list, watch]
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
