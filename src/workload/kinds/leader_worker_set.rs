//! A LeaderWorkerSet: groups of `size` pods, of which one is the leader.

use crate::api::kinds::{self, Kind};
use crate::api::{Labels, kueue};
use crate::document::Field;
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::OperatorNetworking;
use crate::workload::properties::{Count, Dependency, Exclusive, Label, Milestone, NameLimit, VariablePosition};

const PREFIX: &str = "leaderworkerset.sigs.k8s.io/";

pub struct LeaderWorkerSetKind;

fn group(workload: Workload<'_>) -> Field<'_> {
    workload.spec.get("leaderWorkerTemplate")
}

fn is_leader(set: PodSet<'_>) -> bool {
    set.origin.key() == "leaderTemplate"
}

impl WorkloadKind for LeaderWorkerSetKind {
    fn api(&self) -> Kind {
        Kind::namespaced("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "leaderworkersets").or_short("lws")
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        group(workload).get("size")
    }

    /// With no template of its own, the leader is one more worker.
    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let replicas = Count::read(workload.spec.get("replicas"), 1);
        let set = |name, template| PodSet { replicas, ..PodSet::from_template(workload, template, name, template) };
        let leader = group(workload).get("leaderTemplate").present().map(|template| set("leader", template));
        let mut workers = set("worker", group(workload).get("workerTemplate"));
        workers.replica_size = Count::read(workload.sets_field(), 1);
        workers.replica_size.value = (workers.replica_size.value - i64::from(leader.is_some())).max(0);
        leader.into_iter().chain([workers]).collect()
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        let groups = |key: &'static str| workload.status().get(key).int().unwrap_or(0).max(0);
        let counts = ReportedCounts { active: groups("replicas"), ready: groups("readyReplicas"), succeeded: 0 };
        vec![counts; workload.pod_sets().len()]
    }

    fn name_label(&self) -> Option<&'static str> {
        Some("leaderworkerset.sigs.k8s.io/name")
    }

    fn set_name<'l>(&self, labels: &'l Labels) -> Option<&'l str> {
        Some(if labels.get("leaderworkerset.sigs.k8s.io/worker-index")? == "0" { "leader" } else { "worker" })
    }

    fn child_kinds(&self) -> &'static [Kind] {
        &[kinds::STATEFUL_SET]
    }

    /// Kueue also queues pods that name a queue themselves.
    fn queued_labels<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        let of_pods = group(workload).get("workerTemplate").get("metadata").get("labels");
        if of_pods.get(kueue::QUEUE_LABEL).exists() { of_pods } else { workload.metadata.get("labels") }
    }

    /// Kueue admits each group by itself.
    fn queued_count(&self, set: PodSet<'_>) -> i64 {
        set.replica_size.value.min(set.pod_count())
    }

    fn claim_volumes<'a>(&self, workload: Workload<'a>) -> Vec<&'a str> {
        group(workload)
            .get("volumeClaimTemplates")
            .each("metadata")
            .map(|metadata| metadata.get("name").text())
            .collect()
    }

    /// One StatefulSet runs the leaders, and one more the workers of each group.
    fn name_limit(&self, workload: Workload<'_>) -> Option<NameLimit> {
        let last_group = Count::read(workload.spec.get("replicas"), 1).value.max(1) - 1;
        let has_workers = workload.sets_field().int() > Some(1);
        let name = if has_workers { format!("{}-{last_group}", workload.name()) } else { workload.name().into_owned() };
        Some(NameLimit::for_stateful_set(name))
    }

    fn keeps_pods_running(&self) -> bool {
        true
    }

    fn added_variable(&self, name: &str) -> Option<VariablePosition> {
        matches!(name, "LWS_LEADER_ADDRESS" | "LWS_GROUP_SIZE" | "LWS_WORKER_INDEX").then_some(VariablePosition::First)
    }

    fn replica_noun(&self) -> &'static str {
        "group"
    }

    fn leader_set<'a>(&self, set: PodSet<'a>) -> Option<PodSet<'a>> {
        set.workload.pod_sets().find(|other| is_leader(*other))
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        Some(match key.strip_prefix(PREFIX)? {
            "name" => set.workload.metadata.get("name").str().map_or(Label::OfTheSet, Label::Is),
            "group-index" | "group-key" => Label::OfEachJob,
            "worker-index" if is_leader(set) => Label::Is("0"),
            "template-revision-hash" => Label::OfTheSet,
            _ => Label::OfEachPod,
        })
    }

    /// The leader is in the same domain as its workers, and needs none of its own.
    fn exclusive<'a>(&self, set: PodSet<'a>) -> Exclusive<'a> {
        let topology = set.workload.metadata.get("annotations").get("leaderworkerset.sigs.k8s.io/exclusive-topology");
        topology.filled().filter(|_| !is_leader(set)).map_or(Exclusive::No, Exclusive::ByAffinity)
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking {
            replicas_work_apart: true,
            peer_names: &["LWS_LEADER_ADDRESS"],
            ..OperatorNetworking::default()
        }
    }

    fn count_fields(&self) -> &'static str {
        "replicas or size"
    }

    fn dependencies<'a>(&self, set: PodSet<'a>) -> Vec<Dependency<'a>> {
        let policy = set.workload.spec.get("startupPolicy");
        let waits = policy.text() == "LeaderReady" && !is_leader(set);
        Vec::from_iter(waits.then_some(Dependency { set: Some("leader"), until: Milestone::Ready, field: policy }))
    }
}
