//! Every rule: its stable id, its default mode, what it needs, and why it exists.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Deny the request.
    Enforce,
    /// Admit it, and warn the user.
    Warn,
    /// Admit it, and tell only the audit log and the metrics.
    Audit,
    Off,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Warn => "warn",
            Self::Audit => "audit",
            Self::Off => "off",
        }
    }
}

/// What a rule needs besides the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Cluster,
    Setting,
}

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub mode: Mode,
    pub needs: Needs,
    pub reason: &'static str,
}

macro_rules! catalogue {
    ($($name:ident $id:literal $mode:ident $needs:ident $reason:literal)*) => {
        $(pub static $name: Rule = Rule { id: $id, mode: Mode::$mode, needs: Needs::$needs, reason: $reason };)*
        pub static ALL: &[&Rule] = &[$(&$name),*];
    };
}

catalogue! {
    SCHEMA_KIND "schema/kind" Enforce Nothing
        "A manifest that is meant as a JobSet or an EphemeralJob has the exact kind and apiVersion. Only `check` can see this."
    SCHEMA_TYPE "schema/type" Enforce Nothing
        "Every field has the type that its controller decodes. One wrongly typed object can stall a controller for every namespace."
    SCHEMA_MISSPELT "schema/misspelt-field" Enforce Nothing
        "A field that is a plain slip for a known one, or sits on the wrong level, would be dropped without a word."
    SCHEMA_UNKNOWN "schema/unknown-field" Warn Nothing
        "A field that resembles no known one may belong to a newer Kubernetes, or may be dropped."
    SCHEMA_DUPLICATE_KEY "schema/duplicate-key" Warn Nothing
        "No key is written twice in one map. kubectl keeps the last value and drops the other without a word. Only `check` can see this."
    METADATA_NAME "metadata/name" Enforce Nothing
        "An object has a name, and its name and namespace are DNS names."
    METADATA_LABELS "metadata/labels" Enforce Nothing
        "Labels, annotations and finalizers are well formed, on the object and on everything made from it."

    EJOB_SELECTOR "ephemeraljob/selector" Enforce Nothing
        "The selector is present, valid and not empty. An empty one would enter every pod in the namespace."
    EJOB_COUNTS "ephemeraljob/counts" Enforce Nothing
        "Replicas, parallelism and the deadline are positive, and the TTL is not negative."
    EJOB_CONTAINERS "ephemeraljob/containers" Enforce Nothing
        "The template has at least one container."
    EJOB_DUPLICATE_NAME "ephemeraljob/duplicate-name" Enforce Nothing
        "Container names are unique. No pod accepts two containers of one name."
    EJOB_FORBIDDEN_FIELD "ephemeraljob/forbidden-field" Enforce Nothing
        "An ephemeral container has no ports, probes, lifecycle, resources, resize or restart policy, or subPath."
    EJOB_RESERVED_ENV "ephemeraljob/reserved-env" Enforce Nothing
        "The template sets none of the ownership markers, which jobgate adds itself."
    EJOB_TARGETING "ephemeraljob/targeting" Enforce Nothing
        "The jobgate.dev annotations that steer target selection are well formed."
    EJOB_IMMUTABLE "ephemeraljob/immutable" Enforce Nothing
        "The selector, template and targeting annotations never change, because containers that were added cannot."
    EJOB_NAME_CLASH "ephemeraljob/name-clash" Enforce Cluster
        "No selected pod already has a container of that name. The job would skip that pod and wait for ever."
    EJOB_NAME_CLAIMED "ephemeraljob/name-claimed" Enforce Cluster
        "No other unfinished job is about to use that container name on the same pods."
    EJOB_MISSING_TARGET "ephemeraljob/missing-target" Enforce Cluster
        "The target container and every mounted volume exist in a selected pod. If only some pods lack them, this warns."
    EJOB_FEW_MATCHES "ephemeraljob/few-matches" Warn Cluster
        "The selector matches some pods, and at least as many as replicas asks for."
    EJOB_PREVIEW "ephemeraljob/preview" Warn Cluster
        "A dry run says how many pods the job will enter and why the others are left out. This never denies."
    EJOB_LOOKUP "ephemeraljob/lookup-failed" Warn Cluster
        "The pods could not be listed in time, so the checks against them did not run."
    EJOB_RIGHTS "ephemeraljob/rights" Enforce Cluster
        "Whoever creates or widens a job may patch pods/ephemeralcontainers there. Otherwise the job would lend them the controller's right."
    EJOB_KRUISE_IGNORES "ephemeraljob/kruise-ignores" Warn Cluster
        "Kruise's controller ignores the targeting annotations and node health."

    DEBUG_DUPLICATE_NAME "debug/duplicate-name" Enforce Nothing
        "A new ephemeral container's name is free in the pod, in every container list."
    DEBUG_NO_OP "debug/no-op" Warn Nothing
        "The request adds no container, as when kubectl debug reuses a name: it exits 0 and nothing runs."
    DEBUG_FORGED_MARKER "debug/forged-marker" Enforce Nothing
        "Only a trusted reconciler may say that a container belongs to a job."
    DEBUG_RESERVED_NAME "debug/reserved-name" Enforce Cluster
        "A container added by hand does not take a name that an unfinished job is about to use on that pod."
    DEBUG_IMAGE "debug/image" Enforce Setting
        "Debug images come from debugPolicy.allowedImages."
    DEBUG_PRIVILEGED "debug/privileged" Enforce Setting
        "Debug containers are not privileged, when debugPolicy.denyPrivileged is set."
    DEBUG_CAP "debug/cap" Enforce Setting
        "A pod holds at most debugPolicy.maxPerPod ephemeral containers. They can never be removed."

    JOBSET_REPLICATED_JOBS "jobset/replicated-jobs" Enforce Nothing
        "There is at least one replicatedJob, and each has its own name, a template and a valid groupName."
    JOBSET_COUNTS "jobset/counts" Enforce Nothing
        "Replicas and the TTL are not negative, and replicas times parallelism fits in 32 bits."
    JOBSET_NO_PODS "jobset/no-pods" Warn Nothing
        "A replicatedJob with zero replicas or zero parallelism starts no pod."
    JOBSET_GENERATED_NAME "jobset/generated-name" Enforce Nothing
        "The names built for Jobs, pods and the Service are DNS labels of at most 63 characters."
    JOBSET_MANAGED_BY "jobset/managed-by" Enforce Nothing
        "managedBy names a controller by domain and path."
    JOBSET_SUCCESS_POLICY "jobset/success-policy" Enforce Nothing
        "The success policy has a known operator and targets replicatedJobs that exist."
    JOBSET_FAILURE_POLICY "jobset/failure-policy" Enforce Nothing
        "Failure rules have valid, unique names, known actions and reasons, and targets that exist."
    JOBSET_START_ORDER "jobset/start-order" Enforce Nothing
        "A replicatedJob depends only on earlier ones, at most five, and not together with an InOrder startup policy."
    JOBSET_COORDINATOR "jobset/coordinator" Enforce Nothing
        "The coordinator is a pod that will exist, and its address fits in a label."
    JOBSET_CLAIMS "jobset/claims" Enforce Nothing
        "Each claim template has a usable name of its own and is mounted by some container."
    JOBSET_FEATURE_GATE "jobset/feature-gate" Enforce Nothing
        "InPlaceRestart and RestartJob are used only where jobSetFeatureGates turns them on, and on their terms."
    JOBSET_EXCLUSIVE "jobset/exclusive-placement" Enforce Nothing
        "Exclusive placement follows the pod with index 0, so it needs an Indexed Job or the node-selector strategy."
    JOBSET_IMMUTABLE "jobset/immutable" Enforce Nothing
        "What Jobs were made from does not change, apart from the placement fields that Kueue edits around a suspension."
    JOBSET_ELASTIC "jobset/elastic" Enforce Setting
        "With ElasticJobSet on, an unfinished Indexed Job is resized by changing parallelism and completions together."
    JOBSET_EXISTING_CLAIM "jobset/existing-claim" Enforce Cluster
        "A claim that already exists matches its template, and is retained when the JobSet is deleted."
    JOBSET_MISSING_REFERENCE "jobset/missing-reference" Warn Cluster
        "The ServiceAccount, PriorityClass, RuntimeClass and claims that the pods name exist. No pod starts until they do."

    JOB_COUNTS "job/counts" Enforce Nothing
        "A Job's counts, limits and deadlines are in range."
    JOB_COMPLETION_MODE "job/completion-mode" Enforce Nothing
        "An Indexed Job has completions, and only an Indexed Job has limits for each index. JobSet defaults to Indexed."
    JOB_RESTART_POLICY "job/restart-policy" Enforce Nothing
        "A Job's pods restart OnFailure or Never, and Never under a podFailurePolicy. JobSet defaults to OnFailure."
    JOB_POD_FAILURE_POLICY "job/pod-failure-policy" Enforce Nothing
        "Each pod failure rule has a known action and one valid condition, and the replacement policy agrees with it."
    JOB_SUCCESS_POLICY "job/success-policy" Enforce Nothing
        "A Job's success rules name indexes and counts that it can reach."
    JOB_SELECTOR "job/selector" Enforce Nothing
        "A Job's selector and its job-name and controller-uid labels are left to Kubernetes, or are manual and match."
    JOB_MANAGED_BY "job/managed-by" Enforce Nothing
        "A Job's managedBy names a controller by domain and path."

    CONTAINER_NAME "container/name" Enforce Nothing
        "A container's name is a DNS label, and unique among the pod's containers and init containers."
    CONTAINER_IMAGE "container/image" Enforce Nothing
        "A container names an image and a known pull policy."
    CONTAINER_PORTS "container/ports" Enforce Nothing
        "Ports are in range, well named, and do not collide."
    CONTAINER_ENV "container/env" Enforce Nothing
        "A variable has a valid name and one source that Kubernetes can read."
    CONTAINER_MOUNTS "container/mounts" Enforce Nothing
        "Mounts and devices name volumes that exist, at distinct paths that stay inside them."
    CONTAINER_PROBES "container/probes" Enforce Nothing
        "A probe or lifecycle hook has one valid handler, on a container that may have it."
    CONTAINER_POLICIES "container/policies" Enforce Nothing
        "Restart, resize and termination message policies have values that fit the container."
    CONTAINER_SECURITY "container/security-context" Enforce Nothing
        "A container's user, profiles and privileges are valid and do not contradict each other."

    RESOURCES_NAME "resources/name" Enforce Nothing
        "A resource is cpu, memory, ephemeral-storage, hugepages, or has a domain, as nvidia.com/gpu does."
    RESOURCES_QUANTITY "resources/quantity" Enforce Nothing
        "Amounts are not negative, and are whole devices or whole pages."
    RESOURCES_LIMITS "resources/limits" Enforce Nothing
        "A request does not exceed its limit, and equals it for devices and hugepages."
    RESOURCES_POD_LEVEL "resources/pod-level" Enforce Nothing
        "Pod-level resources cover what the containers ask for."
    RESOURCES_CLAIMS "resources/claims" Enforce Nothing
        "Resource claims have one source each, and containers use only those that the pod declares."

    POD_CONTAINERS "pod/containers" Enforce Nothing
        "A pod has at least one container, and starts with no ephemeral ones."
    POD_VOLUMES "pod/volumes" Enforce Nothing
        "A volume has a unique name and one complete source."
    POD_CLAIM_SPEC "pod/claim-spec" Enforce Nothing
        "A claim that will be created has access modes, a size and a valid source."
    POD_NODE_SELECTOR "pod/node-selector" Enforce Nothing
        "The node selector holds valid labels."
    POD_AFFINITY "pod/affinity" Enforce Nothing
        "Node and pod affinity terms are complete, with values that suit their operators."
    POD_TOLERATIONS "pod/tolerations" Enforce Nothing
        "A toleration's key, operator, value and effect fit together."
    POD_TOPOLOGY_SPREAD "pod/topology-spread" Enforce Nothing
        "Spread constraints are complete and distinct."
    POD_GATES "pod/gates" Enforce Nothing
        "Scheduling and readiness gates are well named, and a gated pod names no node."
    POD_DNS "pod/dns" Enforce Nothing
        "The DNS policy, resolver settings, host names and host aliases are valid."
    POD_HOST "pod/host" Enforce Nothing
        "The node's namespaces are shared only in combinations that Kubernetes allows."
    POD_OS "pod/os" Enforce Nothing
        "A pod that names its operating system uses only settings that the system has."
    POD_SECURITY "pod/security-context" Enforce Nothing
        "The pod's users, groups, sysctls and profiles are valid."
    POD_SETTINGS "pod/settings" Enforce Nothing
        "The names of what the pod refers to, its deadline, and its well-known annotations are valid."
    POD_FEATURE_GATE "pod/feature-gate" Warn Nothing
        "The pod depends on a field that this Kubernetes drops unless a feature gate is turned on."

    KUEUE_LABELS "kueue/labels" Warn Nothing
        "The queue name and max-exec-time are values that Kueue's webhook accepts."
    KUEUE_TOPOLOGY "kueue/topology" Warn Nothing
        "Topology annotations name one mode, and slices and groups that fit the pod count, as Kueue's webhook demands."
    KUEUE_MISPLACED "kueue/misplaced" Warn Nothing
        "Each of Kueue's labels and annotations is on the level where Kueue reads it."
    KUEUE_DEPENDS_ON "kueue/depends-on" Warn Nothing
        "Under waitForPodsReady, Kueue evicts a JobSet whose later Jobs are still waiting for earlier ones to complete."
    KUEUE_QUEUE "kueue/queue" Warn Cluster
        "The LocalQueue and its ClusterQueue exist and are not stopped."
    KUEUE_UNCOVERED "kueue/uncovered-resource" Warn Cluster
        "The ClusterQueue has quota for every resource that the pods request."
    KUEUE_NEVER_FITS "kueue/never-fits" Warn Cluster
        "The JobSet needs no more than its queue could ever get, with every flavor and all that it may borrow."
    KUEUE_POD_SETS "kueue/pod-sets" Enforce Cluster
        "A queued JobSet has no more replicatedJobs than a Workload holds. Otherwise no Workload is ever made."
    KUEUE_QUEUE_REQUIRED "kueue/queue-required" Off Nothing
        "Every new JobSet names a queue."
}
