{{/* What every webhook starts with. Takes (list $ NAME PATH). A namespaceSelector expression may follow. */}}
{{- define "jobgate.webhook" -}}
{{- $ := first . -}}
{{- $recordsEvents := and (eq (last .) "/validate") (has (index . 1) (list "jobsets" "ephemeraljobs" "batch-jobs" "operator-jobs")) -}}
- name: {{ index . 1 }}.jobgate.dev
  admissionReviewVersions: [v1]
  sideEffects: {{ if $recordsEvents }}NoneOnDryRun{{ else }}None{{ end }}
  clientConfig:
    service:
      namespace: {{ $.Release.Namespace | quote }}
      name: {{ include "jobgate.name" $ }}
      port: {{ $.Values.service.port }}
      path: {{ last . }}
    {{- if eq $.Values.tls.mode "existingSecret" }}
    caBundle: {{ required "tls.existingSecret.caBundle is required in this mode" $.Values.tls.existingSecret.caBundle | b64enc }}
    {{- end }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: {{ (include "jobgate.config" $ | fromYaml).excludedNamespaces | toJson }}
{{- end -}}

{{- define "jobgate.configurationMetadata" -}}
{{- $annotations := dict -}}
{{- range $key, $value := .Values.webhooks.annotations -}}
{{- $_ := set $annotations $key (toString $value) -}}
{{- end -}}
{{- if eq .Values.tls.mode "certManager" -}}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "jobgate.name" .)) -}}
{{- end -}}
{{ include "jobgate.clusterMetadata" (list . "") }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* CEL: a new object, or a change to the spec or annotations of one that is not being deleted. */}}
{{- define "jobgate.changesWhatIsJudged" -}}
request.operation == 'CREATE' || (!has(oldObject.metadata.deletionTimestamp) && (
  object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations))
{{- end -}}

{{/* The default is repeated, because `helm upgrade --reuse-values` skips values.yaml. */}}
{{- define "jobgate.jobFailurePolicy" -}}
{{- .Values.webhooks.jobFailurePolicy | default "Ignore" -}}
{{- end -}}

{{/* The JobSet and EphemeralJob webhooks. Takes (list $ PATH). An EphemeralJob enters pods, so it never fails open. */}}
{{- define "jobgate.jobWebhooks" -}}
{{- $ := first . -}}
{{- $path := last . -}}
{{- range list (list "jobset.x-k8s.io" "v1alpha2" "jobsets") (list "apps.kruise.io" "v1alpha1" "ephemeraljobs") }}
{{ include "jobgate.webhook" (list $ (last .) $path) }}
  failurePolicy: {{ if eq (last .) "ephemeraljobs" }}Fail{{ else }}{{ include "jobgate.jobFailurePolicy" $ }}{{ end }}
  timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
  rules:
    - apiGroups: [{{ first . }}]
      apiVersions: [{{ index . 1 }}]
      resources: [{{ last . }}]
      operations: [CREATE, UPDATE]
      scope: Namespaced
  matchConditions:
    # So that labels and finalizers can be changed, and deletions finish, while jobgate is down.
    - name: changes-what-is-judged
      expression: >- {{- include "jobgate.changesWhatIsJudged" $ | nindent 8 }}
        {{- if eq (last .) "ephemeraljobs" }} ||
        object.metadata.?annotations[?'jobgate.dev/requested-by'] != oldObject.metadata.?annotations[?'jobgate.dev/requested-by']
        {{- end }}
{{- end }}
{{- end -}}

{{/* The operators' kinds that jobgate judges. A rule or a right for a CRD that is not installed does nothing. */}}
{{- define "jobgate.operatorKinds" -}}
- {group: trainer.kubeflow.org, version: v1alpha1, resources: [trainjobs, trainingruntimes, clustertrainingruntimes]}
- {group: kubeflow.org, version: v1, resources: [pytorchjobs, tfjobs, jaxjobs, xgboostjobs, paddlejobs]}
- {group: kubeflow.org, version: v2beta1, resources: [mpijobs]}
- {group: ray.io, version: v1, resources: [rayclusters, rayjobs, rayservices]}
- {group: leaderworkerset.x-k8s.io, version: v1, resources: [leaderworkersets]}
{{- end -}}

{{- define "jobgate.podRules" -}}
failurePolicy: {{ .Values.webhooks.podFailurePolicy | default "Ignore" }}
timeoutSeconds: {{ .Values.webhooks.podTimeoutSeconds }}
reinvocationPolicy: IfNeeded
rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
{{- end -}}

{{- define "jobgate.debugRules" -}}
timeoutSeconds: {{ add .Values.webhooks.podTimeoutSeconds 2 | min 30 }}
rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], operations: [UPDATE], scope: Namespaced}
{{- end -}}

{{/* CEL: someone who is not a trusted reconciler adds a container with a marker that is not theirs to set. */}}
{{- define "jobgate.forgesMarker" -}}
!(request.userInfo.username in {{ (include "jobgate.config" . | fromYaml).trustedReconcilers | toJson }}) &&
object.spec.?ephemeralContainers.orValue([]).exists(c,
  c.?env.orValue([]).exists(e,
    e.name == 'KRUISE_EJOB_ID' || e.name.startsWith('JOBGATE_OWNER_') ||
    (e.name == 'JOBGATE_REQUESTED_BY' && e.?value.orValue('') != request.userInfo.username)) &&
  !oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == c.name))
{{- end -}}
