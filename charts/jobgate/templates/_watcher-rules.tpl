{{- /* Generated from src/announce/ by `UPDATE_GENERATED=1 cargo test`. */ -}}
{{- define "jobgate.watcherRules" -}}
{{- if (.Values.config.preflight).configMaps }}
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
{{- end }}
- {apiGroups: [""], resources: [events], verbs: [list, watch]}
- {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
{{- if (.Values.config.preflight).secrets }}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
{{- end }}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch]}
- {apiGroups: ["apiextensions.k8s.io"], resources: [customresourcedefinitions], resourceNames: [workloads.kueue.x-k8s.io], verbs: [list, watch]}
- {apiGroups: ["apps"], resources: [deployments], verbs: [list, watch]}
- {apiGroups: ["apps"], resources: [replicasets], verbs: [list, watch]}
- {apiGroups: ["apps"], resources: [statefulsets], verbs: [list, watch]}
- {apiGroups: ["apps.kruise.io"], resources: [ephemeraljobs], verbs: [list, watch]}
- {apiGroups: ["batch"], resources: [jobs], verbs: [list, watch]}
- {apiGroups: ["jobset.x-k8s.io"], resources: [jobsets], verbs: [list, watch]}
- {apiGroups: ["karpenter.sh"], resources: [nodepools], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [jaxjobs], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [mpijobs], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [paddlejobs], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [pytorchjobs], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [tfjobs], verbs: [list, watch]}
- {apiGroups: ["kubeflow.org"], resources: [xgboostjobs], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [admissionchecks], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [clusterqueues], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [cohorts], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [localqueues], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [resourceflavors], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [topologies], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [workloadpriorityclasses], verbs: [list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [workloads], verbs: [list, watch]}
- {apiGroups: ["leaderworkerset.x-k8s.io"], resources: [leaderworkersets], verbs: [list, watch]}
- {apiGroups: ["networking.k8s.io"], resources: [networkpolicies], verbs: [list, watch]}
- {apiGroups: ["node.k8s.io"], resources: [runtimeclasses], verbs: [list, watch]}
- {apiGroups: ["ray.io"], resources: [rayclusters], verbs: [list, watch]}
- {apiGroups: ["ray.io"], resources: [rayjobs], verbs: [list, watch]}
- {apiGroups: ["ray.io"], resources: [rayservices], verbs: [list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [deviceclasses], verbs: [list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceclaimtemplates], verbs: [list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [list, watch]}
- {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list, watch]}
- {apiGroups: ["storage.k8s.io"], resources: [csidrivers], verbs: [list, watch]}
- {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [list, watch]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [clustertrainingruntimes], verbs: [list, watch]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [trainingruntimes], verbs: [list, watch]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [trainjobs], verbs: [list, watch]}
{{- end -}}
