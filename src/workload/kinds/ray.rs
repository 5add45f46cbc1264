//! KubeRay's kinds: a head, groups of workers and, for a RayJob, a submitter.

use serde_json::{Value, json};

use super::ray_additions::{self, INIT_CONTAINER};
use crate::api::Labels;
use crate::api::kinds::Kind;
use crate::document::Field;
use crate::facts::Facts;
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::OperatorNetworking;
use crate::workload::properties::{
    Count, Dependency, Label, Lifecycle, Milestone, NameLimit, Outcome, VariablePosition,
};

const CLUSTER_LABEL: &str = "ray.io/cluster";
const CLUSTER_API: Kind = Kind::namespaced("ray.io", "v1", "RayCluster", "rayclusters");
const MAX_GROUPS: usize = 256;

#[derive(PartialEq)]
pub enum RayKind {
    Cluster,
    Job,
    Service,
}

impl RayKind {
    fn cluster_spec<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        match self {
            Self::Cluster => workload.spec,
            Self::Job => workload.spec.get("rayClusterSpec"),
            Self::Service => workload.spec.get("rayClusterConfig"),
        }
    }

    /// The part of its status that has `rayClusterName` and `rayClusterStatus`.
    fn cluster_report<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        let (active, pending) =
            (workload.status().get("activeServiceStatus"), workload.status().get("pendingServiceStatus"));
        match self {
            Self::Service if active.get("rayClusterName").is_empty() => pending,
            Self::Service => active,
            Self::Cluster | Self::Job => workload.status(),
        }
    }

    fn submission_mode<'a>(&self, workload: Workload<'a>) -> &'a str {
        if *self == Self::Job { workload.spec.get("submissionMode").text_or("K8sJobMode") } else { "" }
    }
}

fn is_autoscaled(group: Field<'_>) -> bool {
    group.parent().parent().get("enableInTreeAutoscaling").is_true()
}

/// The operator keeps `replicas` between the group's bounds.
fn desired_replicas(group: Field<'_>) -> Count<'_> {
    let [written, least] = ["replicas", "minReplicas"].map(|key| Count::read(group.get(key), 0));
    let most = Count::read(group.get("maxReplicas"), i64::MAX);
    if group.get("suspend").is_true() {
        Count { value: 0, ..written }
    } else if written.value < least.value {
        least
    } else if written.value > most.value {
        most
    } else {
        written
    }
}

fn worker_group<'a>(workload: Workload<'a>, group: Field<'a>) -> PodSet<'a> {
    let mut set = PodSet::from_template(workload, group, group.get("groupName").text(), group.get("template"));
    set.replicas = desired_replicas(group);
    if is_autoscaled(group) && set.replicas.value > 0 {
        set.replicas = Count::read(group.get("minReplicas"), 0);
    }
    set.replica_size = Count::read(group.get("numOfHosts"), 1);
    set
}

impl WorkloadKind for RayKind {
    fn api(&self) -> Kind {
        match self {
            Self::Cluster => CLUSTER_API,
            Self::Job => Kind::namespaced("ray.io", "v1", "RayJob", "rayjobs"),
            Self::Service => Kind::namespaced("ray.io", "v1", "RayService", "rayservices"),
        }
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        self.cluster_spec(workload)
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let (cluster, submitter) = (workload.sets_field(), workload.spec.get("submitterPodTemplate"));
        let mut sets = Vec::new();
        // A RayJob with a clusterSelector borrows a cluster.
        if workload.spec.get("clusterSelector").is_empty() {
            let head = cluster.get("headGroupSpec").present();
            sets.extend(head.map(|head| PodSet::from_template(workload, head, "head", head.get("template"))));
            sets.extend(cluster.get("workerGroupSpecs").items().map(|group| worker_group(workload, group)));
        }
        if self.submission_mode(workload) == "K8sJobMode" && submitter.exists() {
            let job_spec = Some(workload.spec.get("submitterConfig"));
            sets.push(PodSet { job_spec, ..PodSet::from_template(workload, submitter, "submitter", submitter) });
        }
        sets
    }

    fn expand(
        &self,
        written: Workload<'_>,
        _namespace: &str,
        _facts: &Facts<'_>,
    ) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
        let groups = written.sets_field().get("workerGroupSpecs");
        if groups.len() > MAX_GROUPS {
            return Err(ExpansionFailure::TooMany { field: groups.path(), what: "worker groups" });
        }
        ray_additions::draft(written, self.submission_mode(written)).map(Some)
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let status = workload.status();
        let outcome = match (status.get("jobDeploymentStatus").text(), status.get("jobStatus").text()) {
            ("Failed" | "ValidationFailed", _) | ("Complete", "FAILED") => Some(Outcome::Failed),
            ("Complete", _) => Some(Outcome::Succeeded),
            _ => None,
        };
        let last_try = i64::from(outcome == Some(Outcome::Failed));
        Lifecycle { outcome, restarts: status.get("failed").int().unwrap_or(0).saturating_sub(last_try).max(0) }
    }

    /// Its status does not tell the groups apart.
    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        let report = self.cluster_report(workload);
        let cluster = if *self == Self::Cluster { report } else { report.get("rayClusterStatus") };
        let is_ready = cluster.get("state").text() == "ready";
        let ready = workload.pod_sets().map(|set| if is_ready { set.replicas.value } else { 0 });
        ready.map(|ready| ReportedCounts { active: ready, ready, succeeded: 0 }).collect()
    }

    fn set_name<'l>(&self, labels: &'l Labels) -> Option<&'l str> {
        if labels.get("ray.io/node-type") == Some("head") { Some("head") } else { labels.get("ray.io/group") }
    }

    fn child_kinds(&self) -> &'static [Kind] {
        if *self == Self::Cluster { &[] } else { &[CLUSTER_API] }
    }

    fn pod_selector(&self, workload: Workload<'_>) -> Option<Value> {
        let own_name = workload.metadata.get("name");
        let cluster =
            if *self == Self::Cluster { own_name } else { self.cluster_report(workload).get("rayClusterName") };
        Some(json!({"matchLabels": {CLUSTER_LABEL: cluster.filled()?}}))
    }

    fn usual_controller(&self) -> &'static str {
        "ray.io/kuberay-operator"
    }

    fn may_be_elastic(&self) -> bool {
        true
    }

    fn is_elastic(&self, set: PodSet<'_>) -> bool {
        set.origin.get("groupName").exists() && is_autoscaled(set.origin)
    }

    /// Kueue takes `replicas` as it is written, whatever the group's bounds.
    fn queued_count(&self, set: PodSet<'_>) -> i64 {
        let default = i64::from(!set.origin.get("groupName").exists());
        Count::read(set.origin.get("replicas"), default).value.saturating_mul(set.replica_size.value)
    }

    /// The operator admits a longer name, and then makes no pods. A cluster's name is six longer than its owner's.
    fn name_limit(&self, workload: Workload<'_>) -> Option<NameLimit> {
        let most = if *self == Self::Cluster { 53 } else { 47 };
        Some(NameLimit { name: workload.name().into_owned(), what: "KubeRay a name", most })
    }

    fn added_variable(&self, name: &str) -> Option<VariablePosition> {
        ray_additions::VARIABLES.contains(&name).then_some(VariablePosition::Last)
    }

    fn joins_command(&self, set: PodSet<'_>, container: Field<'_>) -> bool {
        ray_additions::wraps_command(set, container)
    }

    fn container_unseen_by_kueue(&self) -> Option<&'static str> {
        Some(INIT_CONTAINER)
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        let is_head = set.origin.key() == "headGroupSpec";
        match key.strip_prefix("ray.io/").filter(|_| set.job_spec.is_none())? {
            "group" => Some(Label::Is(if is_head { "headgroup" } else { set.name })),
            "node-type" => Some(Label::Is(if is_head { "head" } else { "worker" })),
            "cluster" | "identifier" | "is-ray-node" => Some(Label::OfTheSet),
            _ => None,
        }
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking { names_peers: true, mounts_shared_memory: true, ..OperatorNetworking::default() }
    }

    fn fields_naming_lost_pods(&self, set: PodSet<'_>, replicas: i64, _replica_size: i64) -> Vec<&'static str> {
        let is_below_its_minimum =
            set.replicas.field.key() == "replicas" && set.origin.get("minReplicas").int() > Some(replicas);
        if is_below_its_minimum { vec!["minReplicas"] } else { Vec::new() }
    }

    fn count_fields(&self) -> &'static str {
        "replicas"
    }

    /// The submitter starts once the whole cluster is ready.
    fn dependencies<'a>(&self, set: PodSet<'a>) -> Vec<Dependency<'a>> {
        if set.job_spec.is_none() {
            return Vec::new();
        }
        let cluster = set.workload.pod_sets().filter(|other| other.job_spec.is_none());
        cluster
            .map(|other| Dependency { set: Some(other.name), until: Milestone::Ready, field: other.origin })
            .collect()
    }
}
