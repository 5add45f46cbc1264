# A --config file that uses every key. See docs/configuration.md.
rules:
  kueue/never-fits: enforce
  kueue/queue-required: warn
namespaces:
  - names: [sandbox]
    rules:
      "*": warn
      ephemeraljob/rights: enforce
      debug/forged-marker: enforce
  - names: [team-*]
    rules:
      preflight/quota: enforce
  - selector: {matchLabels: {tier: production}}
    rules:
      preflight/*: enforce
trustedReconcilers:
  - system:serviceaccount:kruise-system:kruise-manager
excludedNamespaces: [kube-system, jobgate-system]
jobSetFeatureGates:
  InPlaceRestart: false
  RestartJob: false
  ElasticJobSet: false
debugPolicy:
  allowedImages: [registry.example/ops, busybox]
  denyPrivileged: true
  maxPerPod: 10
  exemptGroups: [system:masters]
nodeHeartbeatSeconds: 900
kruiseLease: kruise-system/kruise-manager
preflight:
  configMaps: false
  secrets: false
  extendedResourceToleration: false
  exemptRuntimeClasses: [kata]
  nodePools:
    - name: h100
      labels: {accelerator: h100}
      taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
      allocatable: {cpu: 96, memory: 1000Gi, nvidia.com/gpu: 8}
      maxNodes: 16
