//! Putting ownership markers into containers' environments.

use crate::api::jobset::{self, label};
use crate::api::{controller, ephemeral_job, marker, pod_spec};
use crate::field::{Kind, Node, Patch};
use crate::rules::debug::{Addition, Origin};

/// A variable's name and its value.
type Marker<'a> = (&'static str, &'a str);

const FROM_LABELS: [(&str, &str); 7] = [
    ("JOBSET_NAME", label::NAME),
    ("JOBSET_REPLICATED_JOB", label::REPLICATED_JOB),
    ("JOBSET_JOB_INDEX", label::JOB_INDEX),
    ("JOBSET_JOB_GLOBAL_INDEX", label::JOB_GLOBAL_INDEX),
    ("JOBSET_GLOBAL_REPLICAS", label::GLOBAL_REPLICAS),
    ("JOBSET_RESTART_ATTEMPT", label::RESTART_ATTEMPT),
    ("JOBSET_COORDINATOR", label::COORDINATOR),
];

pub(super) fn new_pod(patch: &mut Patch, pod: Node<'_>) {
    let metadata = pod.get("metadata");
    // A mirror pod only reflects a file on its node; the real one would not get the markers.
    if metadata.get("annotations").get("kubernetes.io/config.mirror").exists() {
        return;
    }
    let (labels, owner) = (metadata.get("labels"), controller(metadata));
    let is_jobsets = !labels.get(label::NAME).is_empty() && owner.is_none_or(|owner| owner.get("kind").text() == "Job");
    let [kind, name, uid] = match owner {
        _ if is_jobsets => [jobset::KIND, labels.get(label::NAME).text(), labels.get(label::UID).text()],
        Some(owner) => ["kind", "name", "uid"].map(|key| owner.get(key).text()),
        None => return,
    };
    let ours = [(marker::OWNER_KIND, kind), (marker::OWNER_NAME, name), (marker::OWNER_UID, uid)];
    let offered =
        FROM_LABELS.iter().filter(|_| is_jobsets).filter_map(|(name, key)| Some((*name, labels.get(key).str()?)));
    let offered: Vec<Marker<'_>> = offered.collect();
    pod_spec::containers(pod.get("spec")).for_each(|container| mark(patch, container, &offered, &ours));
}

pub(super) fn ephemeral(patch: &mut Patch, addition: &Addition<'_>, caller: &str) {
    let by_caller = (marker::REQUESTED_BY, caller);
    match addition.origin {
        Origin::Hand => mark(patch, addition.container, &[], &[by_caller]),
        Origin::Job(job) => {
            let requester = (marker::REQUESTED_BY, job.requested_by.as_deref().unwrap_or(caller));
            mark(patch, addition.container, &[], &[job.markers().as_slice(), &[requester]].concat());
        }
        Origin::UnknownJob(uid) => {
            mark(
                patch,
                addition.container,
                &[by_caller],
                &[(marker::OWNER_KIND, ephemeral_job::KIND), (marker::OWNER_UID, uid)],
            );
        }
    }
}

/// Adds the markers that are missing, first in the list so that `$(NAME)` can refer to them. A container's own
/// value wins over an `offered` one, and loses to `ours`.
fn mark(patch: &mut Patch, container: Node<'_>, offered: &[Marker<'_>], ours: &[Marker<'_>]) {
    let env = container.get("env");
    if container.kind() != Kind::Object {
        return;
    }
    for variable in env.items() {
        if let Some((name, value)) = ours.iter().find(|(name, _)| *name == variable.get("name").text())
            && (variable.get("value").text() != marker::escape(value) || variable.get("valueFrom").exists())
        {
            patch.replace(variable, marker::variable(name, value));
        }
    }
    let is_missing =
        |(name, value): &&Marker<'_>| !value.is_empty() && !env.each("name").any(|own| own.text() == *name);
    let missing = offered.iter().chain(ours).filter(is_missing);
    patch.prepend(env, missing.map(|(name, value)| marker::variable(name, value)).collect());
}
