//! Kueue's labels and annotations, on a level where it does not read them.

use crate::document::Field;
use crate::rules::Check;
use crate::text::words::Plain;
use crate::workload::{PodSet, Workload};

const PREFIX: &str = "kueue.x-k8s.io/";

#[derive(Clone, Copy, PartialEq)]
enum Place {
    QueuedLabels,
    QueuedAnnotations,
    PodAnnotations,
    Elsewhere,
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, sets: &[PodSet<'_>]) {
    let inspect = |metadata: Field<'_>, of_labels: Place, of_annotations: Place| {
        metadata.get("labels").fields().for_each(|label| entry(check, workload, label, of_labels));
        metadata.get("annotations").fields().for_each(|annotation| entry(check, workload, annotation, of_annotations));
    };
    // A bare pod is its own template.
    let is_a_pod = sets.iter().any(|set| set.pod.exists() && set.pod.anchor() == workload.spec.anchor());
    let of_annotations = if is_a_pod { Place::PodAnnotations } else { Place::QueuedAnnotations };
    inspect(workload.queued_metadata(), Place::QueuedLabels, of_annotations);
    let inspect_unless_queued = |metadata: Field<'_>| {
        if metadata.exists() && metadata.anchor() != workload.queued_metadata().anchor() {
            inspect(metadata, Place::Elsewhere, Place::Elsewhere);
        }
    };
    inspect_unless_queued(workload.metadata);
    for job in sets {
        job.job_metadata().into_iter().for_each(inspect_unless_queued);
        inspect(job.pod_metadata, Place::Elsewhere, Place::PodAnnotations);
    }
}

fn entry<'a>(check: Check<'_>, workload: Workload<'a>, entry: Field<'a>, place: Place) {
    let key = entry.key();
    let Some(name) = key.strip_prefix(PREFIX) else { return };
    let holder = workload.queued_metadata().parent();
    let queued = match holder.path() {
        path if path.0.is_empty() => format!("the {}'s own metadata", workload.kind.api().name),
        path => format!("{path}.metadata"),
    };
    let queued = queued.as_str();
    let (home, level, map, at_home) = match name {
        "queue-name" | "priority-class" | "max-exec-time-seconds" => {
            (Place::QueuedLabels, queued, "labels", workload.queued_label(key).str())
        }
        "job-min-parallelism" | "job-completions-equal-parallelism" if workload.queues_a_batch_job() => {
            let at_home = workload.queued_metadata().get("annotations").get(key).str();
            (Place::QueuedAnnotations, queued, "annotations", at_home)
        }
        _ if name.starts_with("podset-") => (Place::PodAnnotations, "the pod template's metadata", "annotations", None),
        _ => return,
    };
    // Tools copy a job's labels to its other levels, which does no harm.
    let is_copy = home != Place::PodAnnotations && at_home == entry.str();
    if place != home && !is_copy {
        check.fail(
            entry,
            format_args!("the key {} has no effect here", Plain(key)),
            format_args!("move it to {level}.{map}"),
        );
    }
}
