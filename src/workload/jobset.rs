//! What only a JobSet has.

use super::{PodSet, Workload, WorkloadKind};
use crate::api::jobset::annotation;
use crate::document::Field;

#[derive(Clone, Copy)]
pub struct JobSet<'a> {
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
    pub status: Field<'a>,
}

impl<'a> JobSet<'a> {
    pub fn new(object: Field<'a>) -> Self {
        Self { metadata: object.get("metadata"), spec: object.get("spec"), status: object.get("status") }
    }

    pub fn workload(self) -> Workload<'a> {
        Workload { kind: WorkloadKind::JobSet, metadata: self.metadata, spec: self.spec }
    }

    pub fn replicated_jobs(self) -> impl Iterator<Item = PodSet<'a>> + Clone + use<'a> {
        self.workload().pod_sets()
    }

    /// `Completed` or `Failed`, once it is over.
    pub fn outcome(self) -> Option<&'a str> {
        let holding =
            self.status.get("conditions").items().filter(|condition| condition.get("status").text() == "True");
        holding.map(|condition| condition.get("type").text()).find(|kind| matches!(*kind, "Completed" | "Failed"))
    }
}

/// How a replicatedJob's Jobs each get a part of the cluster to themselves.
#[derive(Clone, Copy)]
pub enum Exclusive<'a> {
    No,
    /// JobSet's pod webhook adds affinity on the node label that this annotation names.
    ByAffinity(Field<'a>),
    /// The pods select the nodes that are labelled `<namespace>_<job name>`.
    ByNodeSelector,
}

/// What the annotations of one level ask for.
struct Asked<'a> {
    topology: Option<Field<'a>>,
    by_selector: bool,
}

impl<'a> Asked<'a> {
    fn of(metadata: Field<'a>) -> Self {
        let annotations = metadata.get("annotations");
        let topology = annotations.get(annotation::EXCLUSIVE_TOPOLOGY).present();
        Self { topology, by_selector: annotations.get(annotation::BY_NODE_SELECTOR).exists() }
    }
}

impl<'a> PodSet<'a> {
    pub fn exclusive(self) -> Exclusive<'a> {
        let [jobset, job, pod] = [self.workload.metadata, self.job_metadata, self.pod_metadata].map(Asked::of);
        let of_the_job = job.topology.or(jobset.topology);
        // The JobSet's strategy is copied to its Jobs only together with its topology.
        let job_is_by_selector = job.by_selector || (jobset.by_selector && jobset.topology.is_some());
        match of_the_job.or(pod.topology) {
            _ if !self.is_of_a_jobset() => Exclusive::No,
            _ if of_the_job.is_some() && job_is_by_selector => Exclusive::ByNodeSelector,
            Some(topology) if !pod.by_selector => Exclusive::ByAffinity(topology),
            _ => Exclusive::No,
        }
    }
}
