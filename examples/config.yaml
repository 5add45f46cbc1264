# A --config file that uses every key. See docs/configuration.md.
rules:
  kueue/never-fits: enforce
  kueue/queue-required: warn
namespaces:
  - names: [sandbox]
    rules:
      "*": warn
      ephemeraljob/rights: enforce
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
