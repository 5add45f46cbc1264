//! From any object up to the job that a user made.

use crate::api::Owner;
use crate::facts::batch_job::BatchJob;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::kueue_workload::KueueWorkload;
use crate::facts::owner_link::OwnerLink;
use crate::facts::stored_job::StoredJob;
use crate::facts::{Fact, FactId, Store, Stored};
use crate::workload::kinds::membership;

/// Owner references can form a loop.
const MAX_DEPTH: usize = 8;

/// The object itself need not be in the store any more.
pub fn find<'s>(store: &'s Store, namespace: &str, object: &Stored) -> Option<&'s StoredJob> {
    first_steps(object).iter().find_map(|title| climb(store, namespace, title))
}

/// Each is a `Kind/name` from which to climb.
fn first_steps(object: &Stored) -> Vec<String> {
    let title_of = |owner: &Owner| owner.title.clone();
    if let Some(pod) = object.downcast_ref::<JobPod>() {
        // Its labels still name its job when the Job between them has been deleted.
        pod.owner.iter().map(title_of).chain([membership(pod).title]).collect()
    } else if let Some(job) = object.downcast_ref::<BatchJob>() {
        job.owner.iter().map(title_of).chain([format!("Job/{}", job.name)]).collect()
    } else if let Some(job) = object.downcast_ref::<StoredJob>() {
        vec![format!("{}/{}", job.kind.name, job.name)]
    } else if let Some(link) = object.downcast_ref::<OwnerLink>() {
        vec![title_of(&link.owner)]
    } else if let Some(entry) = object.downcast_ref::<KueueWorkload>() {
        vec![entry.job_title()]
    } else {
        Vec::from_iter(object.downcast_ref::<Event>().map(|event| event.regarding_title.clone()))
    }
}

fn climb<'s>(store: &'s Store, namespace: &str, start: &str) -> Option<&'s StoredJob> {
    let mut title = start;
    for _ in 0..MAX_DEPTH {
        let (kind, name) = title.split_once('/')?;
        if let Some(job) = store.job(namespace, kind, name) {
            return Some(job);
        }
        let owner = stored::<JobPod>(store, namespace, kind, name)
            .map(|pod| &pod.owner)
            .or_else(|| stored::<BatchJob>(store, namespace, kind, name).map(|job| &job.owner))
            .or_else(|| stored::<KueueWorkload>(store, namespace, kind, name).map(|entry| &entry.owner));
        title = match owner {
            Some(owner) => &owner.as_ref()?.title,
            None => &store.link(namespace, kind, name)?.owner.title,
        };
    }
    None
}

fn stored<'s, T: Fact>(store: &'s Store, namespace: &str, kind: &str, name: &str) -> Option<&'s T> {
    if kind != T::SOURCE.kind.name {
        return None;
    }
    store.get(FactId::for_type::<T>().into(), namespace, name)?.downcast_ref()
}
