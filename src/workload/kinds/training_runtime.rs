//! A runtime of Kubeflow Trainer, taken as the templates that its TrainJobs start from.

use super::jobset::JobSet;
use super::train_job_merge::MPI_VOLUMES;
use crate::api::kinds::Kind;
use crate::document::Field;
use crate::facts::Facts;
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::properties::VariablePosition;

pub struct RuntimeKind(pub Kind);

fn jobset(workload: Workload<'_>) -> JobSet<'_> {
    JobSet { metadata: workload.metadata, spec: workload.spec.get("template").get("spec") }
}

impl WorkloadKind for RuntimeKind {
    fn api(&self) -> Kind {
        self.0
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        jobset(workload).spec.get("replicatedJobs")
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        jobset(workload).replicated_jobs().map(|job| PodSet { workload, ..job.set }).collect()
    }

    fn expand(
        &self,
        written: Workload<'_>,
        _namespace: &str,
        _facts: &Facts<'_>,
    ) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
        let mut draft = ExpansionDraft::new(written.metadata.parent())?;
        for set in written.pod_sets().filter(|set| set.pod.exists()) {
            // Each TrainJob may bring its own image.
            let trainer = set.pod.get("containers").items().find(|container| container.get("name").text() == "node");
            if let Some(container) = trainer.filter(|container| container.get("image").is_empty()) {
                draft.set(&container.path().join("image"), "trainer");
            }
            if written.spec.get("mlPolicy").get("mpi").exists() {
                MPI_VOLUMES.iter().for_each(|name| draft.provide_volume(&set.pod.path(), name));
            }
        }
        Ok(Some(draft))
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        vec![ReportedCounts::default(); workload.sets_field().len()]
    }

    /// Each TrainJob may bring any variable.
    fn added_variable(&self, _name: &str) -> Option<VariablePosition> {
        Some(VariablePosition::First)
    }

    fn runs_pods(&self) -> bool {
        false
    }

    fn claim_volumes<'a>(&self, workload: Workload<'a>) -> Vec<&'a str> {
        let as_jobset = jobset(workload).workload();
        as_jobset.kind.claim_volumes(as_jobset)
    }
}
