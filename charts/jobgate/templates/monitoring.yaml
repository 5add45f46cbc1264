{{- $name := include "jobgate.name" . }}
{{- if .Values.serviceMonitor.enabled }}
# Headless and separate, so that it covers the watcher, the reconciler and pods that are not ready.
apiVersion: v1
kind: Service
{{ include "jobgate.metadata" (list . "-metrics") }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: jobgate
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
  ports:
    - {name: admin, port: {{ (include "jobgate.ports" . | fromYaml).admin }}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "jobgate.metadata" (list . "") }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "jobgate.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    # The watcher's series carry the namespace of a job, which must not be replaced by jobgate's own.
    - {port: admin, honorLabels: true}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $ours := printf "namespace=%q" .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "jobgate.metadata" (list . "") }}
    {{- with .Values.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: {{ $name }}
      rules:
        - alert: JobgateDown
          expr: absent(jobgate_certificate_expiry_timestamp_seconds{ {{- $ours -}} } > 0)
          for: 5m
          labels: {severity: critical}
          {{- $jobSets := ternary "are refused too" "are admitted without being checked" (eq (include "jobgate.jobFailurePolicy" .) "Fail") }}
          annotations: {summary: "No jobgate replica is serving. EphemeralJobs are refused, and JobSets {{ $jobSets }}."}
        - alert: JobgateCertificateExpiring
          expr: (jobgate_certificate_expiry_timestamp_seconds{ {{- $ours -}} } > 0) - time() < 3 * 86400
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "jobgate's certificate expires within three days and has not been renewed."}
        - alert: JobgateCacheStale
          expr: jobgate_cache_age_seconds{ {{- $ours -}} } > 600
          labels: {severity: warning}
          annotations: {summary: "One of jobgate's watches has been broken for ten minutes."}
        - alert: JobgateConfigBroken
          expr: jobgate_config_broken{ {{- $ours -}} } > 0
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "jobgate cannot use its changed config. It keeps the last good one, but a new pod will not start."}
        - alert: JobgateRefusingRequests
          expr: sum(rate(jobgate_refused_requests_total{ {{- $ours -}} }[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "jobgate keeps getting requests that it cannot judge."}
        {{- if (include "jobgate.watcher" . | fromYaml).enabled }}
        - alert: JobgateJobStuck
          # Without the cause, so that a change of it does not restart the wait.
          expr: max by (namespace, kind, name) (jobgate_job_stuck_accelerators) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been stuck for 15 minutes, and holds {{ $value }} accelerators." | quote }}
            description: {{ "Run: jobgate why -n {{ $labels.namespace }} {{ $labels.kind }}/{{ $labels.name }}" | quote }}
        - alert: JobgateWatcherBlind
          expr: absent(jobgate_watcher_sees_cluster{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "jobgate's watcher is down or cannot read the cluster, so a stuck job may not be announced."}
        {{- end }}
{{- end }}
