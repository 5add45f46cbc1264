//! The annotations of topology-aware scheduling.

use std::collections::BTreeMap;

use super::boolean::boolean;
use crate::kueue::topology_request::{
    GROUP, Layer, PREFERRED, REQUIRED, SLICE_LAYERS, SLICE_LEVEL, SLICE_SIZE, UNCONSTRAINED, annotation,
};
use crate::rules::Check;
use crate::text::format::QUALIFIED_NAME;
use crate::text::words::{Quoted, counted};
use crate::workload::{PodSet, Workload};

rules! {
    /// Topology annotations name one mode, and slices and groups that fit the pod count, as Kueue's webhook demands.
    KUEUE_TOPOLOGY: "kueue/topology", Warn, needs Nothing, blocks Queue by Kueue, in Job {
        fails: "template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack, kueue.x-k8s.io/podset-preferred-topology: block}}}",
        at: "preferred-topology]",
        passes: "template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}}",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>) {
    let check = check.under(&KUEUE_TOPOLOGY);
    let mut groups: BTreeMap<&str, Vec<PodSet<'_>>> = BTreeMap::new();
    for job in workload.pod_sets().filter(|job| !job.pod_metadata.get("annotations").is_empty()) {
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
        check.fail(extra, "is a second topology mode", "keep one of required, preferred and unconstrained");
    }
    check.format(required, &QUALIFIED_NAME);
    check.format(preferred, &QUALIFIED_NAME);
    boolean(check, unconstrained);
}

fn slices(check: Check<'_>, job: PodSet<'_>) {
    let (level, size) = (annotation(job, SLICE_LEVEL), annotation(job, SLICE_SIZE));
    check.format(level, &QUALIFIED_NAME);
    match (level.exists(), size.exists()) {
        (true, false) => check.fail(level, "has no slice size beside it", format_args!("set {SLICE_SIZE}")),
        (false, true) => check.fail(size, "has no slice level beside it", format_args!("set {SLICE_LEVEL}")),
        _ => {}
    }
    if size.str().is_some_and(|text| !text.parse().is_ok_and(|size: i64| (1..=job.pod_count()).contains(&size))) {
        let problem = format_args!("{} is not a slice of this pod set's {} pods", Quoted(size.text()), job.pod_count());
        check.about(size.text()).fail(size, problem, "use a number from 1 to the pod count");
    }
    let (is_single, layers) = (level.exists() || size.exists(), annotation(job, SLICE_LAYERS));
    if is_single || layers.str().is_some() {
        check.forbidden(annotation(job, GROUP), "together with slices");
    }
    if is_single {
        check.forbidden(layers, "together with a single slice level or size");
    }
}

/// Slices within slices, the outermost first.
fn layered_slices(check: Check<'_>, job: PodSet<'_>) {
    let field = annotation(job, SLICE_LAYERS);
    let Some(text) = field.str() else { return };
    let layers = serde_json::from_str::<Vec<Layer>>(text).ok().filter(|layers| (1..=3).contains(&layers.len()));
    let Some(layers) = layers else {
        let fix = r#"write JSON such as [{"topology": "example.com/rack", "size": 4}]"#;
        return check.fail(field, "is not a list of one to three layers", fix);
    };
    for (depth, Layer { topology, size }) in layers.iter().enumerate() {
        let (outer, level) = (layers.get(..depth).unwrap_or_default(), Quoted(topology));
        check.text(field, topology, &QUALIFIED_NAME);
        if outer.iter().any(|layer| layer.topology == *topology) {
            check.fail(field, format_args!("has two layers for {level}"), "keep one of them");
        }
        if *size < 1 || (outer.is_empty() && i64::from(*size) > job.pod_count()) {
            let problem = format_args!("has slices of {size} for {level}, in a set of {} pods", job.pod_count());
            check.fail(field, problem, "use a size from 1 to the pod count");
        } else if let Some(around) = outer.last().filter(|around| around.size % size != 0) {
            let problem = format_args!("has slices of {size} for {level}, inside slices of {}", around.size);
            check.fail(field, problem, "use a size that divides the one before it");
        }
    }
}

/// A group is a leader and its workers, placed together.
fn group(check: Check<'_>, name: &str, members: &[PodSet<'_>]) {
    let levels = |job| [REQUIRED, PREFERRED].map(|key| annotation(job, key).str());
    let problem = match *members {
        _ if name.parse::<u64>().is_ok() => "is a number".to_owned(),
        [a, b] if a.pod_count() != 1 && b.pod_count() != 1 => "has no leader of a single pod".to_owned(),
        [a, b] if levels(a) != levels(b) || levels(a) == [None, None] => {
            "has no one required or preferred level".to_owned()
        }
        [_, _] => return,
        // Kueue's webhook does not pair a Job's only set.
        [only] if only.workload.queues_a_batch_job() => return,
        _ => format!("has {}", counted(members.len(), "replicatedJob")),
    };
    for member in members {
        let fix = "give one word to a leader of one pod and its workers, with the same topology level";
        check.fail(annotation(*member, GROUP), format_args!("the group {} {problem}", Quoted(name)), fix);
    }
}
