//! The kinds of job. To add one, write its adapter and list it in [`ALL`].

pub mod cron_job;
pub mod job;
pub mod jobset;
mod jobset_children;

use super::model::{Workload, WorkloadKind};
use crate::api::{controller, group_of, kinds};
use crate::document::Field;
use crate::facts::job_pod::JobPod;

pub static ALL: &[&dyn WorkloadKind] = &[&jobset::JobSetKind, &job::JobKind, &cron_job::CronJobKind];

/// A file that is written for a test may leave out the apiVersion.
pub fn find(api_version: &str, kind: &str) -> Option<&'static dyn WorkloadKind> {
    ALL.iter().copied().find(|known| {
        let api = known.api();
        api.name == kind && (api_version.is_empty() || api.group == group_of(api_version))
    })
}

/// For an AdmissionReview, which gives the group by itself.
pub fn find_in_group(group: &str, kind: &str) -> Option<&'static dyn WorkloadKind> {
    ALL.iter().copied().find(|known| known.api().group == group && known.api().name == kind)
}

/// `None` for an object that is no job.
pub fn read(object: Field<'_>) -> Option<Workload<'_>> {
    let kind = find(object.get("apiVersion").text(), object.get("kind").text())?;
    Some(Workload::new(kind, object))
}

/// Whether it is a Job that another kind of job made, from a template that is judged there.
pub fn is_judged_with_its_owner(workload: Workload<'_>) -> bool {
    let Some(owner) = controller(workload.metadata) else { return false };
    let owner_kind = find(owner.get("apiVersion").text(), owner.get("kind").text());
    workload.is_kind(kinds::JOB) && owner_kind.is_some_and(|kind| kind.api() != kinds::JOB)
}

/// Where a pod stands, as far as the pod itself says.
pub struct Membership<'a> {
    /// Its job or other owner, as `Kind/name`.
    pub title: String,
    /// Its pod set, if it is a pod of a kind that labels them.
    pub set: Option<&'a str>,
}

pub fn membership(pod: &JobPod) -> Membership<'_> {
    for kind in ALL {
        let Some(keys) = kind.child_labels() else { continue };
        if let Some(name) = pod.labels.get(keys.workload) {
            let set = Some(pod.labels.get(keys.set).unwrap_or_default());
            return Membership { title: format!("{}/{name}", kind.api().name), set };
        }
    }
    let title = pod.owner.as_ref().map_or_else(|| format!("Pod/{}", pod.name), |owner| owner.title.clone());
    Membership { title, set: None }
}
