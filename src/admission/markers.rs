//! Putting ownership markers into containers' environments.

use crate::api::jobset::{self, label};
use crate::api::marker::{self, Variable};
use crate::api::{controller, ephemeral_job, pod_spec};
use crate::document::{Field, JsonType, Patch};
use crate::rules::debug::{Addition, Origin};
use crate::workload::COMPLETION_INDEX;

/// A variable's name and its value.
type Marker<'a> = (&'static str, &'a str);

/// That of a name. Mutation comes before validation, so the pod's labels can be of any length.
const LONGEST_POD_MARKER: usize = 253;

pub(super) fn new_pod(patch: &mut Patch, pod: Field<'_>) {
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
    let offered = marker::FROM_LABELS
        .iter()
        .filter(|_| is_jobsets)
        .filter_map(|(name, key)| Some((*name, labels.get(key).str()?)));
    let offered: Vec<Marker<'_>> = offered.collect();
    if offered.iter().chain(&ours).any(|(_, value)| value.len() > LONGEST_POD_MARKER) {
        return;
    }
    let markers = Markers::new(&offered, &ours);
    for container in pod_spec::containers(pod.get("spec")) {
        markers.add_to(container, patch);
    }
}

/// What tells a debug container which rank of a JobSet it has joined.
fn rank_of(pod: Field<'_>) -> Vec<Marker<'_>> {
    let metadata = pod.get("metadata");
    let labels = metadata.get("labels");
    if labels.get(label::NAME).is_empty() {
        return Vec::new();
    }
    let index = [metadata.get("annotations"), labels].into_iter().find_map(|map| map.get(COMPLETION_INDEX).str());
    let of_labels = marker::FROM_LABELS.iter().filter_map(|(name, key)| Some((*name, labels.get(key).str()?)));
    let all = of_labels.chain(index.map(|index| ("JOB_COMPLETION_INDEX", index)));
    all.filter(|(_, value)| value.len() <= LONGEST_POD_MARKER).collect()
}

pub(super) fn ephemeral(patch: &mut Patch, pod: Field<'_>, additions: &[Addition<'_>], caller: &str) {
    let rank = rank_of(pod);
    let by_caller = (marker::REQUESTED_BY, caller);
    let by_hand = Markers::new(&rank, &[by_caller]);
    for Addition { container, origin } in additions {
        if patch.is_cut_short() {
            return;
        }
        match *origin {
            Origin::Hand => by_hand.add_to(*container, patch),
            Origin::Job(job) => {
                let requester = (marker::REQUESTED_BY, job.requested_by.as_deref().unwrap_or(caller));
                Markers::new(&rank, &[job.markers().as_slice(), &[requester]].concat()).add_to(*container, patch);
            }
            Origin::UnknownJob(uid) => {
                let ours = [(marker::OWNER_KIND, ephemeral_job::KIND), (marker::OWNER_UID, uid)];
                Markers::new(&[rank.as_slice(), &[by_caller]].concat(), &ours).add_to(*container, patch);
            }
        }
    }
}

/// A container's own value wins over an `offered` one, and loses to `ours`.
struct Markers {
    offered: Vec<Variable>,
    ours: Vec<Variable>,
}

impl Markers {
    fn new(offered: &[Marker<'_>], ours: &[Marker<'_>]) -> Self {
        let variables =
            |markers: &[Marker<'_>]| markers.iter().map(|(name, value)| Variable::new(name, value)).collect();
        Self { offered: variables(offered), ours: variables(ours) }
    }

    /// Adds those that are missing, first in the list so that `$(NAME)` can refer to them.
    fn add_to(&self, container: Field<'_>, patch: &mut Patch) {
        if container.json_type() != JsonType::Object || patch.is_cut_short() {
            return;
        }
        let env = container.get("env");
        let mut missing: Vec<&Variable> =
            self.offered.iter().chain(&self.ours).filter(|marker| !marker.value.is_empty()).collect();
        for own in env.items() {
            let name = own.get("name").text();
            missing.retain(|marker| marker.name != name);
            if let Some(ours) = self.ours.iter().find(|marker| marker.name == name)
                && (own.get("value").text() != ours.value || own.get("valueFrom").exists())
            {
                patch.replace(own, ours);
            }
        }
        patch.prepend(env, &missing);
    }
}
