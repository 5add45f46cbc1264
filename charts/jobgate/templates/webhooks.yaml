apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "jobgate.configurationMetadata" . }}
webhooks:
{{- include "jobgate.jobWebhooks" (list . "/mutate") }}
{{ include "jobgate.webhook" (list . "jobset-pods" "/mutate") }}
  {{- include "jobgate.podRules" . | nindent 2 }}
  objectSelector:
    matchExpressions:
      - {key: jobset.sigs.k8s.io/jobset-name, operator: Exists}
{{ include "jobgate.webhook" (list . "owned-pods" "/mutate") }}
      - {key: jobgate.dev/markers, operator: In, values: [enabled]}
  {{- include "jobgate.podRules" . | nindent 2 }}
  objectSelector:
    matchExpressions:
      - {key: jobset.sigs.k8s.io/jobset-name, operator: DoesNotExist}
  matchConditions:
    - {name: has-an-owner, expression: has(object.metadata.ownerReferences)}
{{ include "jobgate.webhook" (list . "debug" "/mutate") }}
  {{- include "jobgate.debugRules" . | nindent 2 }}
  failurePolicy: Ignore
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "jobgate.configurationMetadata" . }}
webhooks:
{{- include "jobgate.jobWebhooks" (list . "/validate") }}
{{ include "jobgate.webhook" (list . "batch-jobs" "/validate") }}
      - {key: jobgate.dev/batch-jobs, operator: In, values: [enabled]}
  failurePolicy: Ignore
  timeoutSeconds: {{ .Values.webhooks.timeoutSeconds }}
  rules:
    - {apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE], scope: Namespaced}
    - {apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE], scope: Namespaced}
  matchConditions:
    - name: changes-what-is-judged
      expression: >- {{- include "jobgate.changesWhatIsJudged" . | nindent 8 }}
    # Such a Job was judged as its owner's template.
    - name: is-no-child-of-a-jobset-or-cronjob
      expression: >-
        request.kind.kind != 'Job' || !object.metadata.?ownerReferences.orValue([]).exists(owner,
          owner.?controller.orValue(false) && (
            (owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io/')) ||
            (owner.kind == 'CronJob' && owner.apiVersion.startsWith('batch/'))))
{{ include "jobgate.webhook" (list . "operator-jobs" "/validate") }}
  failurePolicy: Ignore
  timeoutSeconds: {{ .Values.webhooks.timeoutSeconds }}
  rules:
    {{- range include "jobgate.operatorKinds" . | fromYamlArray }}
    - {apiGroups: [{{ .group }}], apiVersions: [{{ .version }}], resources: {{ toJson .resources }}, operations: [CREATE], scope: "*"}
    {{- end }}
  matchConditions:
    # Such a RayCluster was judged as its owner's template.
    - name: is-no-child-of-a-ray-job-or-service
      expression: >-
        !object.metadata.?ownerReferences.orValue([]).exists(owner,
          owner.?controller.orValue(false) && owner.apiVersion.startsWith('ray.io/') &&
          owner.kind in ['RayJob', 'RayService'])
{{ include "jobgate.webhook" (list . "ephemeraljob-status" "/validate") }}
  failurePolicy: Fail
  timeoutSeconds: {{ .Values.webhooks.timeoutSeconds }}
  rules:
    - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1], resources: [ephemeraljobs/status], operations: [UPDATE], scope: Namespaced}
  matchConditions:
    - name: is-no-trusted-reconciler
      expression: >-
        !(request.userInfo.username in {{ (include "jobgate.config" . | fromYaml).trustedReconcilers | toJson }})
{{ include "jobgate.webhook" (list . "debug" "/validate") }}
  {{- include "jobgate.debugRules" . | nindent 2 }}
  failurePolicy: {{ if include "jobgate.hasDebugPolicy" . }}Fail{{ else }}Ignore{{ end }}
  matchConditions:
    - name: forges-no-marker
      expression: >-
        !({{ include "jobgate.forgesMarker" . | nindent 8 }})
{{ include "jobgate.webhook" (list . "forged-markers" "/validate") }}
  {{- include "jobgate.debugRules" . | nindent 2 }}
  failurePolicy: Fail
  matchConditions:
    - name: forges-a-marker
      expression: >- {{- include "jobgate.forgesMarker" . | nindent 8 }}
