//! Advice to make a job smaller. It names everything that must change together, or the smaller job would hang too.

use super::job_template::JobTemplate;
use super::model::{PodSet, Workload};
use super::properties::Count;
use crate::api::Quantity;
use crate::document::{Edit, Field};
use crate::finding::Fix;
use crate::text::words::Plain;

/// How to run fewer pods, where no one number can be given.
pub fn fewer_pods(workload: Workload<'_>) -> String {
    format!("run fewer pods (lower {})", workload.kind.count_fields())
}

/// How `jobs` Jobs of `per_job` pods each come down to `most` pods, and the count that is the easier to lower.
pub fn to_at_most<'a>(set: PodSet<'a>, jobs: i64, per_job: i64, most: i64) -> (Field<'a>, Fix) {
    let parallelism = set.replica_size.field;
    match (most.checked_div(per_job), most.checked_div(jobs)) {
        (Some(fitting @ 1..), _) if jobs > 1 => (set.replicas.field, lower_replicas(set, fitting)),
        (_, Some(size @ 1..))
            if let Some(job) = JobTemplate::for_set(set).filter(|job| per_job > job.parallelism()) =>
        {
            (parallelism, lower_completions(job, size))
        }
        (_, Some(size @ 1..)) => (parallelism, lower_job_size(set, size)),
        _ => (parallelism, fewer_pods(set.workload).into()),
    }
}

pub fn lower_replicas(set: PodSet<'_>, jobs: i64) -> Fix {
    let mut dependents = vec![PROGRAM];
    dependents.extend(set.workload.kind.fields_naming_lost_pods(set, jobs, i64::MAX));
    dependents.extend(has_slices(set).then_some(SLICES));
    lowering(
        format!("lower {} to {jobs}{}", set.replicas.field.key(), and_adjust(&dependents)),
        &[set.replicas.field],
        jobs,
    )
}

/// How each Job comes to run `size` pods at once.
pub fn lower_job_size(set: PodSet<'_>, size: i64) -> Fix {
    let Count { value, field } = set.replica_size;
    let Some(job) = JobTemplate::for_set(set).filter(|_| field.key() == "parallelism") else {
        // The field may also count a leader or a launcher.
        let others = field.int().unwrap_or(value).saturating_sub(value);
        let size = size.saturating_add(others);
        return lowering(format!("lower {} to {size}{}", field.key(), and_adjust(&[PROGRAM])), &[field], size);
    };
    // With more completions than that, the pods already take turns, and fewer completions would drop work.
    let all_run_at_once = job.completions().is_some_and(|completions| completions <= job.parallelism());
    match (all_run_at_once, set.is_indexed) {
        (true, true) => lower_completions(job, size),
        (true, false) => lowering(
            format!("lower parallelism to {size}, and completions too if the pods work together"),
            &[field],
            size,
        ),
        (false, _) => lowering(format!("lower parallelism to {size}"), &[field], size),
    }
}

fn lower_completions(job: JobTemplate<'_>, size: i64) -> Fix {
    let set = job.set;
    let mut dependents = vec![PROGRAM];
    dependents.extend(job.spec.get("successPolicy").exists().then_some("successPolicy"));
    dependents.extend((job.spec.get("maxFailedIndexes").int() > Some(size)).then_some("maxFailedIndexes"));
    dependents.extend(set.workload.kind.fields_naming_lost_pods(set, i64::MAX, size));
    dependents.extend(has_slices(set).then_some(SLICES));
    let fields = [job.spec.get("parallelism"), job.spec.get("completions")];
    let (counts, fields) = if job.parallelism() > size {
        ("parallelism and completions", &fields[..])
    } else {
        ("completions", &fields[1..])
    };
    lowering(format!("lower {counts} to {size}{}", and_adjust(&dependents)), fields, size)
}

/// A job keeps at least one pod.
fn lowering(advice: String, fields: &[Field<'_>], count: i64) -> Fix {
    Fix::from(advice).with_edits(fields.iter().filter(|_| count > 0).map(|field| Edit::set(*field, count)))
}

/// How the largest of the sets gives up enough pods to save `excess`. Each comes with what one of its pods takes.
pub fn saving<'a>(workload: Workload<'_>, sets: impl Iterator<Item = (PodSet<'a>, Quantity)>, excess: Quantity) -> Fix {
    let takers = sets.filter(|(_, each)| *each > Quantity::ZERO);
    let Some((set, each)) = takers.max_by_key(|(set, each)| (set.pod_count(), *each)) else {
        return fewer_pods(workload).into();
    };
    let most = each.times(set.pod_count()).less(excess).holds(each);
    let (_, fix) = to_at_most(set, set.replicas.value, set.replica_size.value, most);
    if fix.edits.is_empty() || workload.pod_sets().len() == 1 {
        fix
    } else {
        fix.between(&format!("in {}, ", Plain(set.name)), "")
    }
}

/// Sets a request or a limit, and the other of the two if it has to follow.
pub fn set_amount(field: Field<'_>, amount: Quantity) -> Vec<Edit> {
    let [request, limit] = ["requests", "limits"].map(|list| field.parent().parent().get(list).get(field.key()));
    let follows = match field.parent().key() {
        "limits" => Some(request).filter(|request| Quantity::read(*request) > Some(amount)),
        _ => has_equal_limit(field).then_some(limit),
    };
    let edit = |field: Field<'_>| match (field.int(), amount.to_string().parse::<i64>()) {
        (Some(_), Ok(whole)) => Edit::set(field, whole),
        _ => Edit::set(field, amount.to_string()),
    };
    [field].into_iter().chain(follows).map(edit).collect()
}

const PROGRAM: &str = "any pod count in the command or env";
const SLICES: &str = "Kueue's slice size";

fn and_adjust(dependents: &[&str]) -> String {
    format!(" (also change {})", dependents.join(", and "))
}

fn has_slices(set: PodSet<'_>) -> bool {
    set.pod_metadata.get("annotations").fields().any(|entry| entry.key().starts_with("kueue.x-k8s.io/podset-slice-"))
}

/// Whether this is a request with a limit of the same amount. A device's must stay equal, and others were meant to.
pub fn has_equal_limit(request: Field<'_>) -> bool {
    let limit = request.parent().parent().get("limits").get(request.key());
    request.parent().key() == "requests" && limit.exists() && Quantity::read(limit) == Quantity::read(request)
}

/// The amount, rounded down to one that a person would write for the resource.
pub fn rounded_down(resource: &str, amount: Quantity) -> Quantity {
    let steps: &[&str] = match resource {
        "cpu" => &["1", "100m", "1m"],
        "memory" | "storage" | "ephemeral-storage" => &["1Gi", "1Mi", "1"],
        // A whole number of pages.
        _ => &[resource.strip_prefix("hugepages-").unwrap_or("1")],
    };
    let steps = steps.iter().filter_map(|step| Quantity::parse(step));
    let step = steps.clone().find(|step| amount.holds(*step) >= 10).or(steps.min());
    step.map_or(amount, |step| step.times(amount.holds(step)))
}
