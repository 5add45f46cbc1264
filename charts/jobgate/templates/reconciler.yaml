{{- if .Values.reconciler.enabled }}
{{- if .Values.reconciler.installCRD }}
{{ .Files.Get "files/ephemeraljobs.yaml" }}
---
{{- end }}
{{ include "jobgate.deployment" (list . "-reconciler" "reconciler" .Values.reconciler) }}
            - --lease-namespace={{ .Release.Namespace }}
            {{- if .Values.reconciler.nodeConditions }}
            - --node-conditions
            {{- end }}
          ports:
            - {name: admin, containerPort: {{ (include "jobgate.ports" . | fromYaml).admin }}}
          volumeMounts:
            - {name: config, mountPath: /etc/jobgate, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ include "jobgate.name" . }}}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "jobgate.metadata" (list . "-reconciler") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "jobgate.clusterMetadata" (list . "-reconciler") }}
rules:
  - {apiGroups: [apps.kruise.io], resources: [ephemeraljobs], verbs: [list, watch, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [ephemeraljobs/status], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/ephemeralcontainers], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  {{- if .Values.reconciler.nodeConditions }}
  - {apiGroups: [""], resources: [nodes/status], verbs: [get, patch]}
  {{- end }}
  - {apiGroups: [apps], resources: [replicasets, statefulsets, controllerrevisions], verbs: [list]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ include "jobgate.kruiseLeaseName" . }}], verbs: [get]}
---
{{ include "jobgate.binding" (list . "-reconciler" "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "jobgate.metadata" (list . "-reconciler") }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [jobgate-reconciler], verbs: [get, update]}
---
{{ include "jobgate.binding" (list . "-reconciler" "Role") }}
{{- end }}
