//! The annotations of topology-aware scheduling.

use std::collections::BTreeMap;

use super::boolean::boolean;
use crate::document::Field;
use crate::kueue::topology_request::{
    GROUP, Layer, PREFERRED, REQUIRED, SLICE_LAYERS, SLICE_LEVEL, SLICE_SIZE, UNCONSTRAINED, annotation,
};
use crate::rules::Check;
use crate::text::format::QUALIFIED_NAME;
use crate::text::words::{Quoted, counted};
use crate::workload::PodSet;

rules! {
    /// Topology annotations name one mode, and slices and groups that fit the pod count, as Kueue's webhook demands.
    KUEUE_TOPOLOGY: "kueue/topology", Warn, needs Nothing, blocks Queue by Kueue, in Job {
        fails: "template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack, kueue.x-k8s.io/podset-preferred-topology: block}}}",
        at: "preferred-topology]",
        passes: "template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}}",
    }
}

pub(super) fn check(check: Check<'_>, sets: &[PodSet<'_>]) {
    let check = check.under(&KUEUE_TOPOLOGY);
    let mut groups: BTreeMap<&str, Vec<PodSet<'_>>> = BTreeMap::new();
    for job in sets.iter().copied().filter(|job| !job.pod_metadata.get("annotations").is_empty()) {
        mode(check, job);
        slices(check, job);
        layered_slices(check, job);
        if let Some(name) = annotation(job, GROUP).str() {
            groups.entry(name).or_default().push(job);
        }
    }
    groups.iter().for_each(|(name, members)| group(check, name, members));
}

fn mode(check: Check<'_>, job: PodSet<'_>) {
    let modes @ [required, preferred, unconstrained] =
        [REQUIRED, PREFERRED, UNCONSTRAINED].map(|key| annotation(job, key));
    for extra in modes.into_iter().filter(|mode| mode.exists()).skip(1) {
        check.fail(
            extra,
            "the pods have more than one topology mode",
            "keep one of required, preferred and unconstrained",
        );
    }
    check.format(required, &QUALIFIED_NAME);
    check.format(preferred, &QUALIFIED_NAME);
    boolean(check, unconstrained);
}

fn slices(check: Check<'_>, job: PodSet<'_>) {
    let (level, size) = (annotation(job, SLICE_LEVEL), annotation(job, SLICE_SIZE));
    check.format(level, &QUALIFIED_NAME);
    match (level.exists(), size.exists()) {
        (true, false) => {
            check.fail(level, "the pods have a slice level but no slice size", format_args!("set {SLICE_SIZE}"))
        }
        (false, true) => {
            check.fail(size, "the pods have a slice size but no slice level", format_args!("set {SLICE_LEVEL}"))
        }
        _ => {}
    }
    if size.str().is_some_and(|text| !text.parse().is_ok_and(|size: i64| (1..=most_queued(job)).contains(&size))) {
        let problem =
            format_args!("the slice size {} is not valid for a set of {} pods", Quoted(size.text()), most_queued(job));
        check.about(size.text()).fail(size, problem, "use a number from 1 to the pod count");
    }
    let (is_single, layers) = (level.exists() || size.exists(), annotation(job, SLICE_LAYERS));
    if is_single || layers.str().is_some() {
        forbid(check, annotation(job, GROUP), "a pod set with slices cannot be in a group");
    }
    if is_single {
        forbid(check, layers, "slice constraints cannot be used together with a slice level or a slice size");
    }
}

/// The set's size in Kueue's Workload, before any partial admission.
fn most_queued(set: PodSet<'_>) -> i64 {
    if set.fewest_admitted() < set.pod_count() { set.pod_count() } else { set.queued_count() }
}

fn forbid(check: Check<'_>, annotation: Field<'_>, problem: &str) {
    if annotation.exists() {
        check.fail(annotation, problem, "remove it");
    }
}

/// Slices within slices, the outermost first.
fn layered_slices(check: Check<'_>, job: PodSet<'_>) {
    let field = annotation(job, SLICE_LAYERS);
    let Some(text) = field.str() else { return };
    let layers = serde_json::from_str::<Vec<Layer>>(text).ok().filter(|layers| (1..=3).contains(&layers.len()));
    let Some(layers) = layers else {
        let fix = r#"write JSON such as [{"topology": "example.com/rack", "size": 4}]"#;
        return check.fail(field, "the slice constraints are not a list of one to three layers", fix);
    };
    for (depth, Layer { topology, size }) in layers.iter().enumerate() {
        let (outer, level) = (layers.get(..depth).unwrap_or_default(), Quoted(topology));
        check.text(field, topology, &QUALIFIED_NAME);
        if outer.iter().any(|layer| layer.topology == *topology) {
            check.fail(field, format_args!("the slice constraints have two layers for {level}"), "keep one of them");
        }
        if *size < 1 || (outer.is_empty() && i64::from(*size) > most_queued(job)) {
            let problem = format_args!(
                "the slice constraints have slices of {size} for {level}, in a set of {} pods",
                most_queued(job)
            );
            check.fail(field, problem, "use a size from 1 to the pod count");
        } else if let Some(around) = outer.last().filter(|around| around.size % size != 0) {
            let problem = format_args!(
                "the slice constraints have slices of {size} for {level}, inside slices of {}",
                around.size
            );
            check.fail(field, problem, "use a size that divides the one before it");
        }
    }
}

/// A group is a leader and its workers, placed together.
fn group(check: Check<'_>, name: &str, members: &[PodSet<'_>]) {
    let levels = |job| [REQUIRED, PREFERRED].map(|key| annotation(job, key).str());
    let problem = match *members {
        _ if name.parse::<u64>().is_ok() => "is a number".to_owned(),
        [a, b] if most_queued(a) != 1 && most_queued(b) != 1 => "has no leader of a single pod".to_owned(),
        [a, b] if levels(a) != levels(b) || levels(a) == [None, None] => {
            "does not have the same required or preferred level on both sets".to_owned()
        }
        [_, _] => return,
        // Kueue's webhook does not pair a Job's only set.
        [only] if only.workload.queues_a_batch_job() => return,
        _ => format!("has {}", counted(members.len(), "pod set")),
    };
    for member in members {
        let fix = "use one group name and one topology level for two sets: a leader with one pod, and its workers";
        check.fail(annotation(*member, GROUP), format_args!("the group {} {problem}", Quoted(name)), fix);
    }
}
