{{/* What the two Deployments share, down to the container's arguments. Takes (list $ NAME_SUFFIX COMPONENT VALUES). */}}
{{- define "jobgate.deployment" -}}
{{- $ := first . -}}
{{- $selector := include "jobgate.selector" (list $ (index . 2)) -}}
{{- $own := last . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "jobgate.metadata" (list $ (index . 1)) }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) $.Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ print (include "jobgate.config" $) $.Values.tls.clientCA | sha256sum }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "jobgate.name" $ }}{{ index . 1 }}
      # A Service named jobgate would otherwise add JOBGATE_* variables, which jobgate reads as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $.Values.shutdownDelaySeconds 25 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- range $key := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
      containers:
        - name: jobgate
          {{- with $.Values.image }}
          {{- /* Helm reads stored numbers as floats, and would print the tag 20260101 as 2.0260101e+07. */}}
          {{- $tag := ternary (int64 .tag) .tag (kindIs "float64" .tag) | default $.Chart.AppVersion }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ $tag }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: admin}
            timeoutSeconds: 5
          env:
            # With no IPv6 address among these, [::] below means 0.0.0.0.
            - name: JOBGATE_POD_IPS
              valueFrom: {fieldRef: {fieldPath: status.podIPs}}
          args:
            - {{ ternary "serve" "reconcile" (eq (index . 2) "webhook") }}
            - --in-cluster
            - --admin-listen=[::]:8081
            - --config=/etc/jobgate/config.yaml
            - --log-format={{ $.Values.log.format }}
            - --log-level={{ $.Values.log.level }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
{{- end -}}
