# No image is published: build one from the Dockerfile and push it. See docs/install.md.
image:
  repository: jobgate
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:... If set, it is used instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# jobgate's --config file. Most changes need no restart. See docs/configuration.md.
config:
  rules: {}
  namespaces: []
  # The chart adds its own reconciler's ServiceAccount.
  trustedReconcilers:
    - system:serviceaccount:kruise-system:kruise-manager
  # The webhooks skip these namespaces. The chart adds kube-system and the release's namespace.
  excludedNamespaces: []
  # Copy these from JobSet's controller, such as {RestartJob: true}.
  # A JobSet that needs a gate that is not listed here is accepted. `jobgate check` shows a note about it.
  jobSetFeatureGates: {}
  # Settings for the checks of whether a job can run in this cluster. See docs/preflight.md.
  preflight:
    # Check that the ConfigMaps or Secrets that a job uses exist.
    # Each lets jobgate read that kind in every namespace. It keeps only names and keys.
    configMaps: false
    secrets: false
    # Node pools that scale up from zero. Give each its labels, taints, allocatable and maxNodes.
    nodePools: []
  # Limits on debug containers. If you set any, `kubectl debug` fails while jobgate is down.
  debugPolicy: {}
  # Kruise's --leader-election-namespace and --leader-election-id, if you have changed them.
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

# These apply to the pods of the watcher and the reconciler too.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Set this if the control plane cannot reach pod addresses.
# The webhook's pods then use the host's network, and each needs its own node.
# See docs/managed-clusters.md.
hostNetwork: false
# With hostNetwork, the admin port is on loopback. This, or a ServiceMonitor, moves it to the node's address.
hostMetrics: false

# The ports that the pods listen on. Open ports.webhook in your firewall: the API server may connect to it directly.
ports:
  webhook: 8443
  admin: 8081

service:
  port: 443

webhooks:
  timeoutSeconds: 10
  # What happens to JobSets while jobgate is down or too busy.
  # Ignore accepts them without checks. Fail refuses them, so Kueue cannot start any.
  # During that time EphemeralJobs are always refused, and Jobs and CronJobs are always accepted.
  jobFailurePolicy: Ignore
  # The longest time that jobgate can delay the creation of a pod.
  podTimeoutSeconds: 2
  # While jobgate is down, Ignore creates pods without their markers, and Fail refuses them.
  podFailurePolicy: Ignore
  # Added to both webhook configurations.
  annotations: {}

tls:
  # selfManaged, certManager or existingSecret. See docs/certificates.md.
  mode: selfManaged
  selfManaged:
    lifetime: 720h
    caLifetime: 87600h
  certManager:
    # If this is empty, the chart creates a self-signed CA and an Issuer for it.
    issuerRef: {}
  existingSecret:
    name: ""
    # The CA that signed the Secret's certificate, as PEM.
    caBundle: ""
  # The CA that signed the API server's client certificate, as PEM. Set it to refuse every other caller.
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

# Announces stuck jobs and failed attempts, in Events and metrics. See docs/watch.md.
watcher:
  enabled: true
  # Puts the error from a failed pod's log into its Event, and grants permission to read every pod's log.
  logs: false
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  extraArgs: []

# Runs EphemeralJobs on a cluster without Kruise. See docs/reconciler.md.
reconciler:
  enabled: false
  # Set this to false if Kruise's CRD is already installed.
  installCRD: true
  # Lets jobs publish their results as node conditions, and grants permission to patch nodes/status.
  nodeConditions: false
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 512Mi}
  extraArgs: []
