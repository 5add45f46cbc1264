//! All that a job has made, found by following the owner references down.

use std::collections::HashSet;

use super::model::Workload;
use crate::facts::batch_job::BatchJob;
use crate::facts::job_pod::JobPod;
use crate::facts::{Facts, Store};

pub struct Descendants<'a> {
    /// The uids of the job and of the objects between it and its Jobs or pods.
    pub creators: Vec<&'a str>,
    pub jobs: Vec<&'a BatchJob>,
    /// Those that are not a Job's.
    pub pods: Vec<&'a JobPod>,
}

impl<'a> Descendants<'a> {
    pub fn find(workload: Workload<'a>, namespace: &str, store: &'a Store, facts: &Facts<'a>) -> Self {
        let (uid, name) = (workload.metadata.get("uid").text(), workload.name());
        // A Job is its own only Job, and a pod its own only pod.
        let mut found = Self {
            creators: vec![uid],
            jobs: Vec::from_iter(facts.get::<BatchJob>(namespace, &name).present().filter(|job| job.uid == uid)),
            pods: Vec::from_iter(facts.get::<JobPod>(namespace, &name).present().filter(|pod| pod.uid == uid)),
        };
        let (mut owners, mut seen) = (vec![uid], HashSet::from([uid]));
        while let Some(owner) = owners.pop() {
            found.jobs.extend(facts.children::<BatchJob>(namespace, owner));
            for link in store.links(namespace, owner).filter(|link| seen.insert(&link.uid)) {
                found.creators.push(&link.uid);
                owners.push(&link.uid);
            }
            for pod in facts.children::<JobPod>(namespace, owner) {
                found.pods.push(pod);
                // A leader pod owns the StatefulSet of its workers.
                owners.extend(seen.insert(&pod.uid).then_some(pod.uid.as_str()));
            }
        }
        found
    }
}
