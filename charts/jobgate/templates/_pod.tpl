{{/* What the Deployments share, down to the container's arguments. Takes (list $ NAME_SUFFIX COMPONENT VALUES). */}}
{{- define "jobgate.deployment" -}}
{{- $ := first . -}}
{{- $selector := include "jobgate.selector" (list $ (index . 2)) -}}
{{- $own := last . -}}
{{- $ports := include "jobgate.ports" $ | fromYaml -}}
{{- $isWebhook := eq (index . 2) "webhook" -}}
{{- /* The control plane calls only the webhook, so the others stay on the pods' network. */ -}}
{{- $onHost := and $isWebhook (not (empty $.Values.hostNetwork)) -}}
{{- $adminHost := ternary (include "jobgate.adminHost" $) "[::]" $onHost -}}
{{- $probeHost := ternary "host: 127.0.0.1, " "" (eq $adminHost "127.0.0.1") -}}
apiVersion: apps/v1
kind: Deployment
{{ include "jobgate.metadata" (list $ (index . 1)) }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    {{- if $onHost }}
    # A new pod may have no node until an old one gives up its ports.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) $.Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "jobgate.checksum" $ }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "jobgate.name" $ }}{{ index . 1 }}
      {{- if $onHost }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      # A Service named jobgate would otherwise add JOBGATE_* variables, which jobgate reads as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $.Values.shutdownDelaySeconds 25 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- if and (not $onHost) (lt (min $ports.webhook $ports.admin) 1024) }}
        # Lets a user other than root listen on a low port, in this pod only.
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
        {{- end }}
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
            httpGet: { {{- $probeHost }}path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: { {{- $probeHost }}path: /livez, port: admin}
            timeoutSeconds: 5
          env:
            # With no IPv6 address among these, [::] below means 0.0.0.0.
            - name: JOBGATE_POD_IPS
              valueFrom: {fieldRef: {fieldPath: status.podIPs}}
            {{- if eq $adminHost "$(POD_IP)" }}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- end }}
          args:
            - {{ get (dict "webhook" "serve" "watcher" "watch" "reconciler" "reconcile") (index . 2) }}
            - --in-cluster
            - --admin-listen={{ $adminHost }}:{{ $ports.admin }}
            - --config=/etc/jobgate/config.yaml
            - --log-format={{ $.Values.log.format }}
            - --log-level={{ $.Values.log.level }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
{{- end -}}
