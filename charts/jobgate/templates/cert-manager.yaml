{{- if eq .Values.tls.mode "certManager" }}
{{- $name := include "jobgate.name" . }}
{{- if not .Values.tls.certManager.issuerRef }}
# A long-lived CA signs the leaf, so that renewing the leaf leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "jobgate.metadata" (list . "-self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "jobgate.metadata" (list . "-ca") }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "jobgate.metadata" (list . "") }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "jobgate.metadata" (list . "") }}
spec:
  secretName: {{ include "jobgate.tlsSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ .Values.tls.certManager.issuerRef | default (dict "name" $name) | toJson }}
{{- end }}
