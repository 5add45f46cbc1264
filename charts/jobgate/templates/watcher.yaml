{{- $watcher := include "jobgate.watcher" . | fromYaml }}
{{- if $watcher.enabled }}
{{ include "jobgate.deployment" (list . "-watcher" "watcher" $watcher) }}
            - --lease-namespace={{ .Release.Namespace }}
            {{- if $watcher.logs }}
            - --logs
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
{{ include "jobgate.metadata" (list . "-watcher") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "jobgate.clusterMetadata" (list . "-watcher") }}
rules:
  {{- include "jobgate.watcherRules" . | nindent 2 }}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  {{- if $watcher.logs }}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
---
{{ include "jobgate.binding" (list . "-watcher" "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "jobgate.metadata" (list . "-watcher") }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [jobgate-watcher], verbs: [get, update]}
---
{{ include "jobgate.binding" (list . "-watcher" "Role") }}
{{- end }}
