//! What `why` reads of a cluster. Lists, snapshots and dumps all go by this.

use crate::api::kinds::{self, Kind};
use crate::document::Field;
use crate::facts::job_pod::JobPod;
use crate::facts::node_readiness::NodeReadiness;
use crate::facts::pod::Pod;
use crate::facts::{FactId, Feed, Reader, Source, Store};
use crate::workload::{self, JobName, Workload, explainable_kinds};

/// One kind to list, and what to keep of each object.
pub struct Read {
    pub source: Source,
    pub facts: Vec<FactId>,
    /// Each may be a job to explain.
    pub keeps_jobs: bool,
    /// Each may stand between a job and its pods.
    pub keeps_links: bool,
}

/// For one job, or for all. Pods are kept a second time, as targets, only if there are EphemeralJobs to explain.
pub fn lists(job: Option<&JobName>, has_ephemeral_jobs: bool) -> Vec<Read> {
    let is_only_ephemeral = job.is_some_and(|job| job.kind == kinds::EPHEMERAL_JOB);
    let mut reads: Vec<Read> = Vec::new();
    for (fact, declaration) in FactId::all() {
        let is_wanted = match declaration.source.reader {
            Reader::Rules => {
                declaration.source.is_watched() || (has_ephemeral_jobs && fact == FactId::for_type::<Pod>())
            }
            Reader::Diagnosis => {
                !is_only_ephemeral
                    || [FactId::for_type::<JobPod>(), FactId::for_type::<NodeReadiness>()].contains(&fact)
            }
        };
        if is_wanted {
            read_for(&mut reads, declaration.source).facts.push(fact);
        }
    }
    for adapter in workload::kinds::ALL.iter().filter(|adapter| job.is_none_or(|job| job.kind == adapter.api())) {
        for kind in adapter.child_kinds() {
            read_for(&mut reads, whole_objects(*kind)).keeps_links = true;
        }
    }
    if job.is_none() {
        for kind in explainable_kinds().filter(|kind| *kind != kinds::EPHEMERAL_JOB) {
            read_for(&mut reads, whole_objects(kind)).keeps_jobs = true;
        }
    }
    reads
}

/// The jobs of one kind, and nothing else.
pub fn jobs(kind: Kind) -> Read {
    Read { source: whole_objects(kind), facts: Vec::new(), keeps_jobs: true, keeps_links: false }
}

fn whole_objects(kind: Kind) -> Source {
    Source::for_diagnosis(kind, "To explain each job")
}

/// Each kind is listed once, whole if any fact needs more than its metadata.
fn read_for(reads: &mut Vec<Read>, source: Source) -> &mut Read {
    let position = reads.iter().position(|read| read.source.kind == source.kind).unwrap_or(reads.len());
    if position == reads.len() {
        reads.push(Read { source, facts: Vec::new(), keeps_jobs: false, keeps_links: false });
    }
    let read = &mut reads[position];
    if read.source.feed == Feed::WatchMetadata {
        read.source = source;
    }
    read
}

impl Read {
    pub fn add_to(&self, store: &mut Store, object: Field<'_>) {
        for fact in &self.facts {
            store.read_into(*fact, object, "");
        }
        let kind = self.source.kind;
        if self.keeps_jobs && is_listed(kind, object) {
            store.add_job(kind, object, "");
        }
        if self.keeps_links {
            store.add_link(kind, object, "");
        }
    }
}

/// Whether a list of all jobs may show the object.
pub fn is_listed(kind: Kind, object: Field<'_>) -> bool {
    let adapter = workload::kinds::find_in_group(kind.group, kind.name);
    adapter.is_none_or(|adapter| workload::kinds::is_listed(Workload::new(adapter, object)))
}
