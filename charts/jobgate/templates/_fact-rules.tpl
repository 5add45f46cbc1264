{{- /* Generated from src/facts/ by `UPDATE_GENERATED=1 cargo test`. */ -}}
{{- define "jobgate.factRules" -}}
{{- if (.Values.config.preflight).configMaps }}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
{{- end }}
- {apiGroups: [""], resources: [limitranges], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, watch]}
{{- if (.Values.config.preflight).secrets }}
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
{{- end }}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
- {apiGroups: ["apiextensions.k8s.io"], resources: [customresourcedefinitions], resourceNames: [workloads.kueue.x-k8s.io], verbs: [get, list, watch]}
- {apiGroups: ["apps"], resources: [controllerrevisions], verbs: [list]}
- {apiGroups: ["apps"], resources: [replicasets], verbs: [list]}
- {apiGroups: ["apps"], resources: [statefulsets], verbs: [list]}
- {apiGroups: ["apps.kruise.io"], resources: [ephemeraljobs], verbs: [get, list, watch]}
- {apiGroups: ["coordination.k8s.io"], resources: [leases], resourceNames: [{{ include "jobgate.kruiseLeaseName" . }}], verbs: [get]}
- {apiGroups: ["karpenter.sh"], resources: [nodepools], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [admissionchecks], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [clusterqueues], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [cohorts], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [localqueues], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [resourceflavors], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [topologies], verbs: [get, list, watch]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [workloadpriorityclasses], verbs: [get, list, watch]}
- {apiGroups: ["networking.k8s.io"], resources: [networkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["node.k8s.io"], resources: [runtimeclasses], verbs: [get, list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [deviceclasses], verbs: [get, list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [get, list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceclaimtemplates], verbs: [get, list, watch]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [get, list, watch]}
- {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [get, list, watch]}
- {apiGroups: ["storage.k8s.io"], resources: [csidrivers], verbs: [get, list, watch]}
- {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [get, list, watch]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [clustertrainingruntimes], verbs: [get, list, watch]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [trainingruntimes], verbs: [get, list, watch]}
{{- end -}}

{{- define "jobgate.readerRules" -}}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list]}
- {apiGroups: ["apiextensions.k8s.io"], resources: [customresourcedefinitions], resourceNames: [workloads.kueue.x-k8s.io], verbs: [get, list]}
- {apiGroups: ["karpenter.sh"], resources: [nodepools], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [admissionchecks], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [clusterqueues], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [cohorts], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [resourceflavors], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [topologies], verbs: [get, list]}
- {apiGroups: ["kueue.x-k8s.io"], resources: [workloadpriorityclasses], verbs: [get, list]}
- {apiGroups: ["node.k8s.io"], resources: [runtimeclasses], verbs: [get, list]}
- {apiGroups: ["resource.k8s.io"], resources: [deviceclasses], verbs: [get, list]}
- {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [get, list]}
- {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [get, list]}
- {apiGroups: ["storage.k8s.io"], resources: [csidrivers], verbs: [get, list]}
- {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [get, list]}
- {apiGroups: ["trainer.kubeflow.org"], resources: [clustertrainingruntimes], verbs: [get, list]}
{{- end -}}
