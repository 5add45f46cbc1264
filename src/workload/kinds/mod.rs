//! The kinds of job. To add one, write its adapter and list it in [`ALL`].

pub mod cron_job;
pub mod job;
pub mod jobset;
mod jobset_children;

use super::model::{Workload, WorkloadKind};
use crate::api::{Labels, controller, group_of, kinds};
use crate::document::Field;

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

/// The job that a Job or a pod with these labels belongs to, as `Kind/name`, if the labels say.
pub fn title_from_labels(labels: &Labels) -> Option<String> {
    ALL.iter().find_map(|kind| {
        let name = labels.get(kind.child_labels()?.workload)?;
        Some(format!("{}/{name}", kind.api().name))
    })
}
