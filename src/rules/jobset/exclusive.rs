//! Exclusive placement, which gives each Job a rack, or some other part of the cluster, to itself.

use crate::api::jobset::annotation;
use crate::document::Field;
use crate::rules::Check;
use crate::rules::jobset::names::JOBSET_GENERATED_NAME;
use crate::text::format::{MAX_LABEL, QUALIFIED_NAME};
use crate::text::words::{Quoted, clipped, counted};
use crate::workload::{Exclusive, JobSet, PodSet};

rules! {
    /// Exclusive placement needs an Indexed Job or the node-selector strategy. The other pods follow the pod with index
    /// 0.
    JOBSET_EXCLUSIVE: "jobset/exclusive-placement", Enforce, needs Nothing, in Replicated {
        fails: "template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {completionMode: NonIndexed}}",
        at: "completionMode",
        passes: "template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}}",
    }
}

pub(super) fn is_unchanged(new: JobSet<'_>, old: JobSet<'_>) -> bool {
    let (now, before) = (new.metadata.get("annotations"), old.metadata.get("annotations"));
    let is_same = |key: &'static str| now.get(key).is_identical_to(before.get(key));
    is_same(annotation::EXCLUSIVE_TOPOLOGY) && is_same(annotation::BY_NODE_SELECTOR)
}

pub fn check(check: Check<'_>, set: PodSet<'_>) {
    let check = if set.replicas.value == 0 { check.warning("no Job is made while replicas is 0") } else { check };
    match set.exclusive() {
        Exclusive::No => {}
        Exclusive::ByAffinity(topology) => by_affinity(check.under(&JOBSET_EXCLUSIVE), set, topology),
        Exclusive::ByNodeSelector => selector_fits(check.under(&JOBSET_GENERATED_NAME), set),
    }
}

fn by_affinity(check: Check<'_>, set: PodSet<'_>, topology: Field<'_>) {
    check.format(topology, &QUALIFIED_NAME);
    let Some(mode) = set.job_spec.map(|spec| spec.get("completionMode")) else { return };
    if mode.text() == "NonIndexed" {
        check.fail(mode, "is NonIndexed, but exclusive placement needs a pod with index 0", "use Indexed");
    }
}

fn selector_fits(check: Check<'_>, set: PodSet<'_>) {
    let value = format!("{}_{}", clipped(check.namespace(), MAX_LABEL), set.last_replica_name());
    if value.len() > MAX_LABEL {
        let excess = counted(value.len() - MAX_LABEL, "character");
        let kind = set.workload.kind.api().name;
        check.about(&value).fail(
            set.origin.get("name"),
            format_args!(
                "gives the node selector value {}, which has {} characters, but the limit is {MAX_LABEL}",
                Quoted(&value),
                value.len()
            ),
            format_args!(
                "remove {excess} from the {kind}'s name or the replicatedJob's, or use a namespace with a shorter name"
            ),
        );
    }
}
