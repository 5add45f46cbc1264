//! Reports what would keep Kueue from admitting a job.

use crate::facts::Facts;
use crate::finding::Rule;
use crate::kueue::{self, Reason};
use crate::rules::{Check, not_judged};
use crate::scheduling::Assignment;
use crate::workload::{DefaultedPod, Workload};

rules! {
    /// The LocalQueue and its ClusterQueue exist and are not stopped, and the ClusterQueue's flavors, topologies and
    /// admission checks exist.
    KUEUE_QUEUE: "kueue/queue", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: teem}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }

    /// The ClusterQueue's namespaceSelector selects the job's namespace. A queue that has none selects no namespace.
    KUEUE_NAMESPACE: "kueue/namespace", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: Namespace, metadata: {name: ns}}, {kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: LocalQueue, metadata: {name: open}, spec: {clusterQueue: all}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {namespaceSelector: {matchLabels: {team: vision}}}}, {kind: ClusterQueue, metadata: {name: all}, spec: {namespaceSelector: {}}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: open}}",
    }

    /// The WorkloadPriorityClass that a queued job names exists. Without it, Kueue creates no Workload.
    KUEUE_PRIORITY_CLASS: "kueue/priority-class", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: WorkloadPriorityClass, metadata: {name: high}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/priority-class: hihg}}",
        at: "priority-class]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/priority-class: high}}",
    }

    /// A container with a limit below the LimitRange's default request sets its own request. Kueue fills in the default, and
    /// never admits a job whose request is above its limit.
    KUEUE_LIMIT_RANGE: "kueue/limit-range", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}, {kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, defaultRequest: {cpu: 500m}}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {limits: {cpu: 200m}}}]}}}}}]}}",
        at: "limits[cpu]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {limits: {cpu: 200m}, requests: {cpu: 200m}}}]}}}}}]}}",
    }

    /// For each resource, the queue has a flavor that the pods' node selector, tolerations and topology allow.
    KUEUE_FLAVOR: "kueue/flavor", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: pods, nominalQuota: 8}]}]}]}}, {kind: ResourceFlavor, metadata: {name: f}, spec: {nodeLabels: {pool: cpu}}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {nodeSelector: {pool: spot}, containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "nodeSelector[pool]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {nodeSelector: {pool: cpu}, containers: [{name: main, image: busybox}]}}}}}]}}",
    }

    /// The ClusterQueue has quota for every resource that the pods request.
    KUEUE_UNCOVERED: "kueue/uncovered-resource", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {memory: 1Gi}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}}}}]}}",
    }

    /// The job fits in the most quota that its queue can ever get, from all its flavors and by borrowing.
    KUEUE_NEVER_FITS: "kueue/never-fits", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 3, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
    }

    /// With topology-aware scheduling, the flavor's nodes have room for each pod set in the domain and the slices that it requires.
    KUEUE_TOPOLOGY_FIT: "kueue/topology-fit", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: pods, nominalQuota: 9}]}]}]}}, {kind: ResourceFlavor, metadata: {name: f}, spec: {topologyName: t}}, {kind: Topology, metadata: {name: t}, spec: {levels: [{nodeLabel: rack}]}}, {kind: Node, metadata: {name: n1, labels: {rack: a}}, status: {allocatable: {pods: 1}}}, {kind: Node, metadata: {name: n2, labels: {rack: b}}, status: {allocatable: {pods: 1}}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}, spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "required-topology]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-preferred-topology: rack}}, spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }
}

/// Returns what Kueue would add to the pods.
pub fn check<'f>(
    check: Check<'_>,
    workload: Workload<'f>,
    pods: &[DefaultedPod<'f>],
    facts: &Facts<'f>,
) -> Assignment<'f> {
    let admission = kueue::admit(workload, pods, check.namespace(), facts);
    for (reason, obstacle) in &admission.obstacles {
        check.under(rule_for(*reason)).report(obstacle);
    }
    for (reason, left_out) in &admission.not_judged {
        not_judged::report(check.under(rule_for(*reason)), left_out.at, &left_out.problem, &left_out.fix);
    }
    admission.assignment
}

fn rule_for(reason: Reason) -> &'static Rule {
    match reason {
        Reason::Queue => &KUEUE_QUEUE,
        Reason::Namespace => &KUEUE_NAMESPACE,
        Reason::PriorityClass => &KUEUE_PRIORITY_CLASS,
        Reason::LimitRange => &KUEUE_LIMIT_RANGE,
        Reason::Flavor => &KUEUE_FLAVOR,
        Reason::UncoveredResource => &KUEUE_UNCOVERED,
        Reason::NeverFits => &KUEUE_NEVER_FITS,
    }
}
