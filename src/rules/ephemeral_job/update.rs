//! What an update may change.

use crate::api::ephemeral_job::{EphemeralJob, annotation, is_pod_default};
use crate::api::semantic_eq::{differences, is_same};
use crate::document::Field;
use crate::rules::Report;

rules! {
    /// The selector, template and targeting annotations cannot change, because added containers cannot change.
    EJOB_IMMUTABLE: "ephemeraljob/immutable", Enforce, needs Nothing, in Ejob {
        before: "spec: {paused: false}",
        fails: "spec: {selector: {matchLabels: {app: cart}}}",
        at: "matchLabels[app]",
        passes: "spec: {paused: true}",
    }
}

/// The parts that decide which pods get which containers.
fn fixed_parts(job: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let annotations = job.get("metadata").get("annotations");
    ["selector", "template"]
        .map(|key| job.get("spec").get(key))
        .into_iter()
        .chain(annotation::TARGETING.map(|key| annotations.get(key)))
        .chain(annotation::BY_NODE.map(|key| annotations.get(key)))
}

pub(super) fn check(report: &Report<'_>, new: Field<'_>, old: Field<'_>, is_trusted: bool) {
    let check = report.check(&EJOB_IMMUTABLE);
    for (now, before) in fixed_parts(new).zip(fixed_parts(old)) {
        // A reconciler's typed client drops the container fields that are newer than it is.
        let may_drop_fields = is_trusted && now.key() == "template";
        differences(now, before, is_pod_default, &mut |field, _| {
            if field.exists() || !may_drop_fields || field.key() == "ephemeralContainers" {
                check.fail(
                    field,
                    "cannot be changed",
                    "undo the change, or create a new job with other container names",
                );
            }
        });
    }
}

/// Whether an update lets the job enter more pods, sooner or for longer.
pub(super) fn widens(new: Field<'_>, old: Field<'_>) -> bool {
    fn is_raised<T: Ord>(now: Option<T>, before: Option<T>) -> bool {
        before.is_some_and(|before| now.is_none_or(|now| now > before))
    }
    let (now, before) = (EphemeralJob::read(new), EphemeralJob::read(old));
    is_raised(now.replicas, before.replicas)
        || is_raised(now.deadline, before.deadline)
        || now.parallelism > before.parallelism
        || (before.is_paused && !now.is_paused)
        // Possible only where the immutability rule is not enforced.
        || fixed_parts(new).zip(fixed_parts(old)).any(|(now, before)| !is_same(now, before, is_pod_default))
}
