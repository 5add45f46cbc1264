//! The annotations that let Kueue admit a Job with fewer pods than it asks for.

use super::boolean::boolean;
use crate::api::kueue::MIN_PARALLELISM;
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::JobTemplate;

const COMPLETIONS_FOLLOW: &str = "kueue.x-k8s.io/job-completions-equal-parallelism";

pub(super) fn check(check: Check<'_>, job: JobTemplate<'_>) {
    min_parallelism(check, job);
    completions_follow(check, job);
}

fn min_parallelism(check: Check<'_>, job: JobTemplate<'_>) {
    let field = job.metadata().get("annotations").get(MIN_PARALLELISM);
    let Some(text) = field.str() else { return };
    // Kueue lowers a stored Job's parallelism to what it has admitted.
    let is_stored = !job.metadata().get("resourceVersion").is_empty();
    let pods = job.set.pod_count();
    if !text.parse().is_ok_and(|least: i64| least > 0 && (least < pods || is_stored)) {
        let problem = format_args!(
            "the minimum parallelism {} is not a number above 0 and below the Job's {pods} pods",
            Quoted(text)
        );
        check.about(text).fail(
            field,
            problem,
            "use the smallest number of pods that the job can run with, or remove it",
        );
    }
}

fn completions_follow(check: Check<'_>, job: JobTemplate<'_>) {
    let field = job.metadata().get("annotations").get(COMPLETIONS_FOLLOW);
    if boolean(check, field) != Some(true) {
        return;
    }
    if !job.set.is_indexed {
        check.fail(
            field,
            format_args!("the annotation {COMPLETIONS_FOLLOW} is only for an Indexed Job"),
            "set completionMode: Indexed, or remove it",
        );
    } else if job.completions().is_some_and(|completions| completions != job.parallelism()) {
        let problem = format_args!("completions must equal parallelism with {COMPLETIONS_FOLLOW}");
        check.fail(job.spec.get("completions"), problem, "make them equal, or remove that annotation");
    }
}
