//! The nodes from which a claim's volume can be used, whether it exists, is picked or is made.

use std::collections::HashMap;
use std::sync::Arc;

use super::terms::Terms;
use crate::api::Quantity;
use crate::api::node_selector::{HOSTNAME, Requirement};
use crate::api::storage_drivers::NO_PROVISIONER;
use crate::document::{Edit, Field};
use crate::facts::Completeness;
use crate::facts::volume::Volume;
use crate::finding::{Blocker, CauseKind, Fix, Stage};
use crate::policy::disclosure::describes_hardware;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, all_or_none};
use crate::scheduling::node_class::NodeClass;
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::{Binding, ClaimedVolume};

/// A claim that more volumes would suit is taken to find one for any node.
const MAX_CANDIDATES: usize = 64;
const MAX_CLAIMS: usize = 32;

struct VolumeFilter<'a> {
    at: Field<'a>,
    claim: String,
    terms: Terms<'a>,
    source: Source<'a>,
}

enum Source<'a> {
    Bound,
    Provisioner {
        class: &'a str,
    },
    /// The volumes that suit the claim.
    Candidates,
    /// No volume suits it, and none will be made.
    Nothing {
        wanted: Quantity,
        largest: Option<Quantity>,
        waits_for_a_pod: bool,
        is_presumed: bool,
    },
}

/// The cluster's volumes by their class.
struct VolumesByClass(HashMap<Box<str>, Vec<Arc<Volume>>>);

impl VolumesByClass {
    fn new(all: Vec<Arc<Volume>>) -> Self {
        let mut by_class: HashMap<Box<str>, Vec<Arc<Volume>>> = HashMap::new();
        for volume in all {
            by_class.entry(volume.class.clone()).or_default().push(volume);
        }
        Self(by_class)
    }
}

pub fn add<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    if demand.has_another_scheduler {
        return;
    }
    for claimed in demand.pod.volumes.iter().take(MAX_CLAIMS) {
        if let Some((terms, source)) = usable_from(claimed, demand) {
            filters.push(Box::new(VolumeFilter { at: claimed.at, claim: claimed.name.to_string(), terms, source }));
        }
    }
}

/// `None` if any node may do.
fn usable_from<'a>(claimed: &ClaimedVolume<'a>, demand: PodDemand<'a>) -> Option<(Terms<'a>, Source<'a>)> {
    match claimed.binding {
        Binding::Volume(volume) if !volume.nodes.allows_every_node() => {
            Some((volume.nodes.terms(claimed.at).collect(), Source::Bound))
        }
        Binding::NoClass => among_existing(claimed, "", false, demand),
        Binding::Class(name, class) if &*class.provisioner == NO_PROVISIONER => {
            among_existing(claimed, name, class.waits_for_a_pod, demand)
        }
        Binding::Class(name, class) if class.waits_for_a_pod && !class.nodes.allows_every_node() => {
            // A free volume of the class is taken first, wherever it is.
            let is_free = |volume: &Volume| volume.claim.is_none() || is_kept_for(volume, claimed, demand);
            let has_a_free_volume = volumes_of(name, demand)?.iter().any(|volume| is_free(volume));
            (!has_a_free_volume).then(|| (class.nodes.terms(claimed.at).collect(), Source::Provisioner { class: name }))
        }
        Binding::Volume(_) | Binding::Class(..) | Binding::Unknown => None,
    }
}

fn volumes_of<'a>(class: &str, demand: PodDemand<'a>) -> Option<&'a [Arc<Volume>]> {
    let facts = demand.cluster.facts;
    if facts.completeness::<Volume>("") == Completeness::Unknown {
        return None;
    }
    let by_class = facts.summary::<Volume, VolumesByClass>(VolumesByClass::new);
    Some(by_class.and_then(|all| all.0.get(class)).map_or(&[], Vec::as_slice))
}

fn is_kept_for(volume: &Volume, claimed: &ClaimedVolume<'_>, demand: PodDemand<'_>) -> bool {
    let Some((namespace, name)) = &volume.claim else { return false };
    // The claim that each pod has of its own is named after the pod and then the volume.
    let is_its_name = if claimed.is_shared { **name == *claimed.name } else { name.ends_with(&*claimed.name) };
    **namespace == *demand.cluster.namespace && is_its_name
}

fn among_existing<'a>(
    claimed: &ClaimedVolume<'a>,
    class: &str,
    waits_for_a_pod: bool,
    demand: PodDemand<'a>,
) -> Option<(Terms<'a>, Source<'a>)> {
    let request = &claimed.request;
    let of_its_sort = volumes_of(class, demand)?.iter().filter(|volume| {
        let can_be_had = volume.claim.is_none() || !volume.is_retained || is_kept_for(volume, claimed, demand);
        can_be_had && volume.is_block == request.is_block && volume.modes.includes(request.modes)
    });
    let suiting: Vec<&'a Arc<Volume>> =
        of_its_sort.clone().filter(|volume| volume.size >= request.size).take(MAX_CANDIDATES + 1).collect();
    if suiting.is_empty() {
        // A volume that is kept for a claim is bound to it whatever its class.
        if demand
            .cluster
            .facts
            .known::<Volume>("")
            .any(|(_, volume)| *volume.class != *class && is_kept_for(volume, claimed, demand))
        {
            return None;
        }
        let is_presumed = demand.cluster.facts.completeness::<Volume>("") == Completeness::Presumed;
        let largest = of_its_sort.map(|volume| volume.size).max();
        return Some((
            Terms::default(),
            Source::Nothing { wanted: request.size, largest, waits_for_a_pod, is_presumed },
        ));
    }
    if suiting.len() > MAX_CANDIDATES || suiting.iter().any(|volume| volume.nodes.allows_every_node()) {
        return None;
    }
    Some((suiting.into_iter().flat_map(|volume| volume.nodes.terms(claimed.at)).collect(), Source::Candidates))
}

impl<'a> NodeFilter<'a> for VolumeFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        // A pool does not list the labels that a storage driver will put on its nodes.
        if nodes.is_pool() && !self.is_bound_to_hosts() {
            return None;
        }
        all_or_none(self.terms.admit(nodes))
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let (claim, place, nodes) = (Quoted(&self.claim), self.describe_place(), rejection.describe_left());
        let problem = match self.source {
            Source::Nothing { wanted, largest, waits_for_a_pod, is_presumed } => {
                let mut obstacle = self.without_a_volume(wanted, largest);
                obstacle.caveat = if is_presumed { "unless a PersistentVolume is missing from the files" } else { "" };
                obstacle.blocks =
                    (!waits_for_a_pod).then_some(Blocker { cause: CauseKind::Volume, stage: Stage::Scheduling });
                return obstacle;
            }
            Source::Bound => format!("the volume of the claim {claim} is only {place}, out of reach of {nodes}"),
            Source::Candidates => {
                format!("the volumes that suit the claim {claim} are only {place}, out of reach of {nodes}")
            }
            Source::Provisioner { class } => format!(
                "the claim {claim} has the StorageClass {}, which makes volumes only {place}, out of reach of {nodes}",
                Quoted(class)
            ),
        };
        let selector = rejection.demand.spec().get("nodeSelector").filled().map(Edit::remove);
        let fix = Fix::from("select nodes that can reach the volume, or use another claim").with_edits(selector);
        let obstacle = Obstacle::new(self.at, problem, fix);
        Obstacle { outlasts_new_nodes: self.is_bound_to_hosts(), ..obstacle }
    }

    fn describe_passing(&self, _before: &str) -> String {
        format!(" that can reach the claim {}", Quoted(&self.claim))
    }

    fn requirements(&self) -> &[Requirement<'a>] {
        &self.terms.requirements
    }
}

impl<'a> VolumeFilter<'a> {
    fn is_bound_to_hosts(&self) -> bool {
        let names_a_host = |term: &[Requirement<'_>]| term.iter().any(|it| it.key == HOSTNAME && it.operator == "In");
        matches!(self.source, Source::Bound) && self.terms.iter().all(names_a_host)
    }

    fn describe_place(&self) -> String {
        let may_be_shown = |key: &str| key == HOSTNAME || key.starts_with("topology.") || describes_hardware(key);
        match self.terms.requirements.as_slice() {
            [only] if only.operator == "In" && may_be_shown(only.key) => {
                format!("on nodes with {}={}", Plain(only.key), some_of(only.values.iter().copied()))
            }
            _ => "on some nodes".to_owned(),
        }
    }

    fn without_a_volume(&self, wanted: Quantity, largest: Option<Quantity>) -> Obstacle<'a> {
        let claim = Quoted(&self.claim);
        let Some(largest) = largest else {
            let problem = format!(
                "the claim {claim} needs a PersistentVolume that an admin has made, and none has its class and access modes"
            );
            return Obstacle::new(
                self.at,
                problem,
                "use a StorageClass that makes volumes, or ask an admin for a volume",
            );
        };
        let problem = format!(
            "the claim {claim} requests {wanted}, and the largest PersistentVolume that it can have has {largest}"
        );
        // Only a template is a part of the job.
        let size = self.at.get("spec").get("resources").get("requests").get("storage").present();
        let fix = Fix::advice(format_args!("use a claim of {largest} or less, or ask an admin for a larger volume"));
        Obstacle::new(self.at, problem, fix.with_edits(size.map(|size| Edit::set(size, largest.to_string()))))
    }
}
