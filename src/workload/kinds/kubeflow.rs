//! The jobs of Kubeflow's training operator and of its MPI operator: one set of pods for each replica type.

use super::kubeflow_additions::{self, Additions, INIT_CONTAINER, JAX, MPI, PADDLE, PYTORCH, TENSORFLOW, XGBOOST};
use crate::api::Labels;
use crate::api::condition::Condition;
use crate::api::kinds::Kind;
use crate::document::Field;
use crate::facts::Facts;
use crate::text::format::MAX_LABEL;
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::{HostNames, OperatorNetworking};
use crate::workload::properties::{
    Count, Dependency, Label, Lifecycle, Milestone, NameLimit, Outcome, VariablePosition,
};

const LABEL_PREFIX: &str = "training.kubeflow.org/";
/// No kind has more replica types than this.
const MAX_TYPES: usize = 8;

pub struct KubeflowKind {
    api: Kind,
    /// The field of the spec that maps each replica type to its template.
    replica_specs: &'static str,
    default_restart_policy: &'static str,
    additions: Additions,
}

pub static PYTORCH_JOB: KubeflowKind =
    training("PyTorchJob", "pytorchjobs", "pytorchReplicaSpecs", "OnFailure", PYTORCH);
pub static TF_JOB: KubeflowKind = training("TFJob", "tfjobs", "tfReplicaSpecs", "Never", TENSORFLOW);
pub static JAX_JOB: KubeflowKind = training("JAXJob", "jaxjobs", "jaxReplicaSpecs", "Never", JAX);
pub static XGBOOST_JOB: KubeflowKind = training("XGBoostJob", "xgboostjobs", "xgbReplicaSpecs", "Never", XGBOOST);
pub static PADDLE_JOB: KubeflowKind = training("PaddleJob", "paddlejobs", "paddleReplicaSpecs", "OnFailure", PADDLE);
pub static MPI_JOB: KubeflowKind = KubeflowKind {
    api: Kind::namespaced("kubeflow.org", "v2beta1", "MPIJob", "mpijobs"),
    replica_specs: "mpiReplicaSpecs",
    default_restart_policy: "Never",
    additions: MPI,
};

const fn training(
    name: &'static str,
    plural: &'static str,
    replica_specs: &'static str,
    default_restart_policy: &'static str,
    additions: Additions,
) -> KubeflowKind {
    let api = Kind::namespaced("kubeflow.org", "v1", name, plural);
    KubeflowKind { api, replica_specs, default_restart_policy, additions }
}

/// The operators accept a replica type in any case.
fn is_type(set: PodSet<'_>, replica_type: &str) -> bool {
    set.name.eq_ignore_ascii_case(replica_type)
}

impl KubeflowKind {
    fn is_mpi(&self) -> bool {
        self.api == MPI_JOB.api
    }

    fn pod_set<'a>(&self, workload: Workload<'a>, entry: Field<'a>) -> PodSet<'a> {
        let mut set = PodSet::from_template(workload, entry, entry.key(), entry.get("template"));
        let is_launcher = self.is_mpi() && is_type(set, "Launcher");
        let default_policy = if is_launcher { "OnFailure" } else { self.default_restart_policy };
        // Under ExitCode the operator restarts the pod itself.
        set.restart_policy = Some(entry.get("restartPolicy").text_or(default_policy))
            .filter(|policy| *policy != "ExitCode")
            .unwrap_or("Never");
        if is_launcher {
            set.job_spec = Some(entry);
        } else if self.is_elastic(set) {
            set.replica_size = Count::read(fewest_workers(workload), 1);
        } else {
            set.replica_size = Count::read(entry.get("replicas"), if self.is_mpi() { 0 } else { 1 });
        }
        set
    }
}

/// With only a maximum, that is the minimum too.
fn fewest_workers(workload: Workload<'_>) -> Field<'_> {
    let policy = workload.spec.get("elasticPolicy");
    policy.get("minReplicas").present().unwrap_or(policy.get("maxReplicas"))
}

impl WorkloadKind for KubeflowKind {
    fn api(&self) -> Kind {
        self.api
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec.get(self.replica_specs)
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let mut sets: Vec<PodSet<'a>> =
            workload.sets_field().fields().map(|entry| self.pod_set(workload, entry)).collect();
        // A launcher may wait for the workers, and so comes after them.
        sets.sort_by_key(|set| (set.job_spec.is_some(), set.name));
        sets
    }

    fn expand(
        &self,
        written: Workload<'_>,
        _namespace: &str,
        _facts: &Facts<'_>,
    ) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
        if written.sets_field().len() > MAX_TYPES {
            return Err(ExpansionFailure::TooMany { field: written.sets_field().path(), what: "replica types" });
        }
        let mut draft = ExpansionDraft::new(written.metadata.parent())?;
        let has_a_master = self.api == PYTORCH_JOB.api && written.pod_sets().any(|set| is_type(set, "Master"));
        for set in written.pod_sets().filter(|set| set.pod.exists()) {
            self.additions.write(&mut draft, set);
            if self.is_mpi() {
                kubeflow_additions::add_mpi_volumes(&mut draft, set);
            }
            if has_a_master && is_type(set, "Worker") {
                kubeflow_additions::add_init_container(&mut draft, set);
            }
        }
        Ok(Some(draft))
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let holds = |condition: &str| Condition::holding(workload.status(), condition).is_some();
        let outcome =
            if holds("Failed") { Some(Outcome::Failed) } else { holds("Succeeded").then_some(Outcome::Succeeded) };
        Lifecycle { outcome, restarts: 0 }
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        let counts = |set: PodSet<'_>| {
            let status = workload.status().get("replicaStatuses").get(set.name);
            ReportedCounts::from_pods(set, [status.get("active"), status.get("active"), status.get("succeeded")])
        };
        workload.pod_sets().map(counts).collect()
    }

    fn name_label(&self) -> Option<&'static str> {
        Some("training.kubeflow.org/job-name")
    }

    fn set_name<'l>(&self, labels: &'l Labels) -> Option<&'l str> {
        labels.get(if self.is_mpi() { "training.kubeflow.org/job-role" } else { "training.kubeflow.org/replica-type" })
    }

    fn usual_controller(&self) -> &'static str {
        if self.is_mpi() { "kubeflow.org/mpi-operator" } else { "kubeflow.org/training-operator" }
    }

    fn may_be_elastic(&self) -> bool {
        [PYTORCH_JOB.api, PADDLE_JOB.api].contains(&self.api)
    }

    fn is_elastic(&self, set: PodSet<'_>) -> bool {
        let fewest = fewest_workers(set.workload).int();
        is_type(set, "Worker") && fewest.is_some() && fewest < set.origin.get("replicas").int()
    }

    fn queued_object<'a>(&self, workload: Workload<'a>) -> (Field<'a>, Field<'a>) {
        (workload.metadata, workload.spec.get("runPolicy"))
    }

    fn queued_count(&self, set: PodSet<'_>) -> i64 {
        set.origin.get("replicas").int().unwrap_or(set.pod_count())
    }

    fn container_unseen_by_kueue(&self) -> Option<&'static str> {
        Some(INIT_CONTAINER)
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        Some(match key.strip_prefix(LABEL_PREFIX)? {
            "job-name" => set.workload.metadata.get("name").str().map_or(Label::OfTheSet, Label::Is),
            "replica-index" => Label::OfEachPod,
            _ => Label::OfTheSet,
        })
    }

    fn added_variable(&self, name: &str) -> Option<VariablePosition> {
        self.additions.has_variable(name).then_some(VariablePosition::Last)
    }

    /// Each pod but a launcher has its name as a Service or as its host name.
    fn name_limit(&self, workload: Workload<'_>) -> Option<NameLimit> {
        let host_name = |set: PodSet<'_>| match set.job_spec {
            Some(_) => format!("{}-launcher", workload.name()),
            None => format!("{}-{}-{}", workload.name(), set.name.to_lowercase(), self.queued_count(set).max(1) - 1),
        };
        let name = workload.pod_sets().map(host_name).max_by_key(String::len)?;
        Some(NameLimit { name, what: "a host name", most: MAX_LABEL })
    }

    fn host_names<'a>(&self, set: PodSet<'a>) -> Option<HostNames<'a>> {
        set.job_spec.is_none().then(|| HostNames {
            infix: format!("-{}", set.name.to_lowercase()),
            indexes: vec![self.queued_count(set)],
            subdomain: self.is_mpi().then(|| set.workload.name().into_owned()),
            switched_off: None,
        })
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking { names_peers: true, sets_dns_policy: self.is_mpi(), ..OperatorNetworking::default() }
    }

    /// With metrics, an autoscaler raises the workers to that number.
    fn awaited_nodes<'a>(&self, workload: Workload<'a>) -> Option<Count<'a>> {
        let policy = workload.spec.get("elasticPolicy");
        let count = Count { value: fewest_workers(workload).int()?, field: policy.get("minReplicas") };
        (self.api == PYTORCH_JOB.api && !policy.get("metrics").exists()).then_some(count)
    }

    fn processes_per_node<'a>(&self, workload: Workload<'a>) -> Option<Field<'a>> {
        workload.spec.get("nprocPerNode").present()
    }

    fn count_fields(&self) -> &'static str {
        "replicas"
    }

    fn dependencies<'a>(&self, set: PodSet<'a>) -> Vec<Dependency<'a>> {
        let policy = set.workload.spec.get("launcherCreationPolicy");
        let waits = set.job_spec.is_some() && policy.text() == "WaitForWorkersReady";
        Vec::from_iter(waits.then_some(Dependency { set: None, until: Milestone::Ready, field: policy }))
    }
}
