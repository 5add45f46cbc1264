{{- $name := include "jobgate.name" . -}}
{{- $ports := include "jobgate.ports" . | fromYaml -}}
{{- $selfManaged := eq .Values.tls.mode "selfManaged" -}}
{{ include "jobgate.deployment" (list . "" "webhook" .Values) }}
            - --listen=[::]:{{ $ports.webhook }}
            - --job-failure-policy={{ include "jobgate.jobFailurePolicy" . }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            {{- if $selfManaged }}
            - --cert-secret={{ .Release.Namespace }}/{{ include "jobgate.tlsSecret" . }}
            - --cert-dns-name={{ $name }}.{{ .Release.Namespace }}.svc
            - --webhook-configuration={{ $name }}
            - --cert-lifetime={{ .Values.tls.selfManaged.lifetime }}
            - --ca-lifetime={{ .Values.tls.selfManaged.caLifetime }}
            {{- else }}
            - --tls-cert=/var/run/tls/tls.crt
            - --tls-key=/var/run/tls/tls.key
            {{- end }}
            {{- if .Values.tls.clientCA }}
            - --client-ca=/etc/jobgate/client-ca.crt
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $ports.webhook }}}
            - {name: admin, containerPort: {{ $ports.admin }}}
          volumeMounts:
            # The whole folder: the kubelet never updates a file that is mounted by itself.
            - {name: config, mountPath: /etc/jobgate, readOnly: true}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /var/run/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- if not $selfManaged }}
        - {name: tls, secret: {secretName: {{ include "jobgate.tlsSecret" . }}}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "jobgate.metadata" (list . "") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "jobgate.selector" (list . "webhook") | nindent 6 }}
