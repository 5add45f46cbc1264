//! A TrainJob, as the JobSet that Kubeflow Trainer builds from it and its runtime.
//!
//! Its expansion has the JobSet's fields in its spec, beside its own, so most answers are those of a JobSet.

use super::jobset::{self, JobSet, JobSetKind};
use super::train_job_merge::{self, FLUX_CONTAINER, IS_SIZED_BY_NUM_NODES, JOBSET_METADATA};
use crate::api::Labels;
use crate::api::condition::Condition;
use crate::api::kinds::{self, Kind};
use crate::document::Field;
use crate::facts::Facts;
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::{HostNames, OperatorNetworking};
use crate::workload::properties::{Dependency, Exclusive, Label, Lifecycle, Outcome, OwnClaim, VariablePosition};

pub struct TrainJobKind;

impl WorkloadKind for TrainJobKind {
    fn api(&self) -> Kind {
        kinds::TRAIN_JOB
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec.get("trainer")
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let mut sets = Vec::new();
        for job in JobSet::new(workload.metadata.parent()).replicated_jobs() {
            let mut set = PodSet { workload, ..job.set };
            if set.origin.get(IS_SIZED_BY_NUM_NODES).is_true() {
                set.replica_size.field = workload.spec.get("trainer").get("numNodes");
            }
            sets.push(set);
        }
        sets
    }

    fn expand(
        &self,
        written: Workload<'_>,
        namespace: &str,
        facts: &Facts<'_>,
    ) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
        train_job_merge::draft(written, namespace, facts)
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let holds = |condition: &str| Condition::holding(workload.status(), condition).is_some();
        let outcome =
            if holds("Failed") { Some(Outcome::Failed) } else { holds("Complete").then_some(Outcome::Succeeded) };
        Lifecycle { outcome, restarts: 0 }
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        jobset::counts_by_name(workload, workload.status().get("jobsStatus"))
    }

    fn name_label(&self) -> Option<&'static str> {
        JobSetKind.name_label()
    }

    fn set_name<'l>(&self, labels: &'l Labels) -> Option<&'l str> {
        JobSetKind.set_name(labels)
    }

    fn child_kinds(&self) -> &'static [Kind] {
        &[kinds::JOBSET]
    }

    fn usual_controller(&self) -> &'static str {
        "trainer.kubeflow.org/trainjob-controller"
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        JobSetKind.added_label(set, key)
    }

    fn exclusive<'a>(&self, set: PodSet<'a>) -> Exclusive<'a> {
        let workload = Workload { metadata: set.workload.spec.get(JOBSET_METADATA), ..set.workload };
        JobSetKind.exclusive(PodSet { workload, ..set })
    }

    fn added_variable(&self, name: &str) -> Option<VariablePosition> {
        let starts = ["PET_", "JAX_", "DMLC_", "OMPI_MCA_", "STORAGE_URI"];
        starts.iter().any(|start| name.starts_with(start)).then_some(VariablePosition::Last)
    }

    fn joins_command(&self, set: PodSet<'_>, container: Field<'_>) -> bool {
        let runs_under_flux = set.pod.get("initContainers").each("name").any(|name| name.text() == FLUX_CONTAINER);
        runs_under_flux && container.get("name").text() == "node"
    }

    fn count_fields(&self) -> &'static str {
        "trainer.numNodes"
    }

    fn needs_every_set(&self, workload: Workload<'_>) -> bool {
        JobSetKind.needs_every_set(workload)
    }

    fn dependencies<'a>(&self, set: PodSet<'a>) -> Vec<Dependency<'a>> {
        JobSetKind.dependencies(set)
    }

    fn claims<'a>(&self, workload: Workload<'a>) -> Vec<OwnClaim<'a>> {
        JobSetKind.claims(workload)
    }

    fn headless_service<'a>(&self, workload: Workload<'a>) -> Option<Field<'a>> {
        JobSetKind.headless_service(workload)
    }

    fn host_names<'a>(&self, set: PodSet<'a>) -> Option<HostNames<'a>> {
        JobSetKind.host_names(set)
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking { names_peers: true, ..JobSetKind.networking() }
    }

    fn processes_per_node<'a>(&self, workload: Workload<'a>) -> Option<Field<'a>> {
        workload.spec.get("trainer").get("numProcPerNode").present()
    }

    fn last_replica_name(&self, set: PodSet<'_>) -> String {
        JobSetKind.last_replica_name(set)
    }
}
