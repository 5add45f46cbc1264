//! Where a judge's path is not the manifest's. Each `*` is one step.

/// Go structs that are inlined in JSON, and show in the path of a decoding error.
pub const EMBEDDED: &[&str] = &["VolumeSource", "ProbeHandler", "LocalObjectReference", "EphemeralContainerCommon"];

/// The judge's name for a field, and the manifest's name for the same one.
pub const SPELLINGS: &[(&str, &str)] = &[
    ("template.labels", "template.metadata.labels"),
    ("template.annotations", "template.metadata.annotations"),
    ("annotations.seccomp.security.alpha.kubernetes.io/pod", "annotations[seccomp.security.alpha.kubernetes.io/pod]"),
    ("spec.serviceAccountName", "spec.serviceAccount"),
    ("securityContext.hostNetwork", "hostNetwork"),
    ("securityContext.hostPID", "hostPID"),
    ("securityContext.hostIPC", "hostIPC"),
    ("securityContext.hostUsers", "hostUsers"),
    ("securityContext.shareProcessNamespace", "shareProcessNamespace"),
    ("overhead.limits", "overhead"),
    ("resources.storage", "resources.requests.storage"),
    ("resources.containers.*.*.limits", "containers.*.resources.limits.*"),
    ("topologySpreadConstraints.*.*", "topologySpreadConstraints.*.matchLabelKeys.*"),
    (
        "requiredDuringSchedulingIgnoredDuringExecution.*.*",
        "requiredDuringSchedulingIgnoredDuringExecution.*.matchLabelKeys.*",
    ),
    (
        "requiredDuringSchedulingIgnoredDuringExecution.*.namespace",
        "requiredDuringSchedulingIgnoredDuringExecution.*.namespaces",
    ),
    ("podAffinityTerm.*", "podAffinityTerm.matchLabelKeys.*"),
    ("podAffinityTerm.namespace", "podAffinityTerm.namespaces"),
    // Host ports are checked in one init container at a time, which is then always number 0.
    ("initContainers[0].ports.*.hostPort", "initContainers.ports.*.hostPort"),
    ("persistentDisk", "gcePersistentDisk"),
    ("downwarAPI", "downwardAPI"),
    ("downwardAPI.*", "downwardAPI.items.*"),
    ("projected.path", "projected.sources.serviceAccountToken.path"),
    ("csi.name", "csi.nodePublishSecretRef.name"),
    ("volumeClaimPolicies.*.template.*.name", "volumeClaimPolicies.*.templates.*.metadata.name"),
];

/// Two fields that conflict: the one that the judge names, and the one that jobgate names.
pub const CONFLICTS: &[(&str, &str)] = &[
    // A manual selector that does not match. jobgate's message names the label.
    ("template.metadata.labels", "selector"),
    // A Job's name is built from both names.
    ("spec.replicatedJobs.*.name", "metadata.name"),
    // On the host's network, hostPort defaults to containerPort.
    ("ports.*.hostPort", "ports.*.containerPort"),
    // Of two equal constraints, the API server names the earlier and jobgate the later.
    ("topologySpreadConstraints.*.{topologyKey, whenUnsatisfiable}", "topologySpreadConstraints.topologyKey"),
    // In these two the API server's message is about the field that jobgate names.
    ("tolerations.*.operator", "tolerations.*.value"),
    ("fieldRef.fieldPath", "fieldRef.apiVersion"),
];
