# No image is published: build one from the Dockerfile and push it. See docs/install.md.
image:
  repository: jobgate
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# jobgate's --config file, which it reloads. See docs/configuration.md.
config:
  rules: {}
  namespaces: []
  # The chart adds its own reconciler's ServiceAccount.
  trustedReconcilers:
    - system:serviceaccount:kruise-system:kruise-manager
  # The webhooks leave these out. The chart adds kube-system and the release's namespace.
  excludedNamespaces: []
  # As on JobSet's controller, such as {RestartJob: true}. What needs a gate that is not named here gets a warning.
  jobSetFeatureGates: {}
  # What jobgate cannot find out about the cluster by itself. See docs/preflight.md.
  preflight:
    # Each of these two grants the right to read that kind in every namespace. Only names and keys are kept.
    configMaps: false
    secrets: false
    # Pools that scale from zero, each with labels, taints, allocatable and maxNodes.
    nodePools: []
  # Setting any limit here makes `kubectl debug` fail while jobgate is down.
  debugPolicy: {}
  # Kruise's --leader-election-namespace and --leader-election-id, if they are not these.
  # kruiseLease: kruise-system/kruise-manager

log:
  format: json
  level: info

replicas: 2
shutdownDelaySeconds: 5
resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 256Mi}
extraArgs: []

# These apply to the reconciler's pods too.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Runs the webhook's pods on their nodes' network, one to a node, for a control plane that cannot reach pod addresses.
# See docs/managed-clusters.md.
hostNetwork: false
# With hostNetwork, the admin port is on loopback. This, or a ServiceMonitor, moves it to the node's address.
hostMetrics: false

# What the pods listen on. The API server may dial ports.webhook directly, so that is the one to open in a firewall.
ports:
  webhook: 8443
  admin: 8081

service:
  port: 443

webhooks:
  timeoutSeconds: 10
  # While jobgate is down or too busy, Ignore admits JobSets unchecked. Fail refuses them, and Kueue can then start none.
  # EphemeralJobs are always refused, and Jobs and CronJobs always admitted.
  jobFailurePolicy: Ignore
  # The longest that jobgate can delay the creation of a pod.
  podTimeoutSeconds: 2
  # While jobgate is down, Ignore creates pods without their markers, and Fail refuses them.
  podFailurePolicy: Ignore
  # For both webhook configurations.
  annotations: {}

tls:
  # selfManaged, certManager or existingSecret. See docs/certificates.md.
  mode: selfManaged
  selfManaged:
    lifetime: 720h
    caLifetime: 87600h
  certManager:
    # Left empty, the chart makes a self-signed CA and an Issuer for it.
    issuerRef: {}
  existingSecret:
    name: ""
    # The PEM of the CA that signed the Secret's certificate.
    caBundle: ""
  # The PEM of the CA of the API server's client certificate. Set it to refuse every other caller.
  clientCA: ""

networkPolicy:
  enabled: false
  # Who may call the webhooks: the API server's addresses. Empty allows anyone.
  webhookFrom: []
  # Who may scrape metrics. Empty allows anyone.
  metricsFrom: []

serviceMonitor:
  enabled: false
  labels: {}

alerts:
  enabled: false
  labels: {}

# A Grafana dashboard, in a ConfigMap with the label grafana_dashboard=1, which Grafana's sidecar looks for.
dashboard:
  enabled: false
  labels: {}
  annotations: {}

# Runs EphemeralJobs on a cluster without Kruise. See docs/reconciler.md.
reconciler:
  enabled: false
  # Turn off where Kruise's CRD is already installed.
  installCRD: true
  # Lets jobs publish their results as node conditions, and grants the right to patch nodes/status.
  nodeConditions: false
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 512Mi}
  extraArgs: []
