//! The flavors that a pod set's selector, tolerations and topology rule out.

use super::needs::Needs;
use super::obstacles::{Obstacles, Reason};
use super::topology_request::TopologyRequest;
use crate::api::node_selector::{self, NodeLabel, Requirement, SelectorTerm};
use crate::api::taints::Toleration;
use crate::document::Edit;
use crate::facts::Facts;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;
use crate::finding::Fix;
use crate::scheduling::Obstacle;
use crate::text::spelling::nearest;
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::PodSet;

/// For each resource group that a set draws on, the flavors that it could be given, in the queue's order.
pub(super) type FlavorGroups<'f> = Vec<Vec<&'f ResourceFlavor>>;

/// Why one flavor is ruled out. Its problem completes "the flavor ...".
type Mismatch<'a> = Obstacle<'a>;

/// `None` if a flavor is unknown, or a group has none that suits the set.
pub(super) fn suited<'a>(
    needs: &Needs<'a>,
    queue: &ClusterQueue,
    facts: &Facts<'a>,
    obstacles: &mut Obstacles<'a>,
) -> Option<FlavorGroups<'a>> {
    let set = needs.set;
    let find = |name: &String| facts.get::<ResourceFlavor>("", name).present();
    let is_all_topology = queue.flavor_names().filter_map(find).all(|flavor| flavor.topology.is_some());
    let (request, terms) = (TopologyRequest::read(set), node_selector::terms(set.pod));
    let mut groups = Vec::new();
    for group in &queue.groups {
        if !group.resources.iter().any(|resource| needs.totals.contains_key(resource.as_str())) {
            continue;
        }
        let (mut suited, mut first_mismatch) = (Vec::new(), None);
        for name in &group.flavors {
            let flavor = find(name)?;
            let mismatch = by_topology(flavor, set, &request, is_all_topology, facts)
                .or_else(|| by_taints(flavor, set))
                .or_else(|| by_labels(flavor, needs, &terms));
            match mismatch {
                Some(mismatch) => first_mismatch = first_mismatch.or(Some((name, mismatch))),
                None => suited.push(flavor),
            }
        }
        if suited.is_empty() {
            let (name, mismatch) = first_mismatch?;
            let others = if group.flavors.len() > 1 { ", and the others do not match either" } else { "" };
            let (queue, name) = (Quoted(&queue.holder.name), Quoted(name));
            let problem = format!(
                "no flavor of the ClusterQueue {queue} matches these pods: {name} {}{others}",
                mismatch.problem
            );
            obstacles.push((Reason::Flavor, Obstacle { problem, ..mismatch }));
            return None;
        }
        groups.push(suited);
    }
    Some(groups)
}

fn by_topology<'a>(
    flavor: &ResourceFlavor,
    set: PodSet<'a>,
    request: &TopologyRequest<'a>,
    is_all_topology: bool,
    facts: &Facts<'_>,
) -> Option<Mismatch<'a>> {
    match (request.any, &flavor.topology) {
        (None, Some(_)) if !is_all_topology => {
            let fix = r#"add the annotation kueue.x-k8s.io/podset-unconstrained-topology: "true""#;
            let fix = Fix::from(fix).with_edits([Edit::set_below(
                set.pod_metadata,
                &["annotations", "kueue.x-k8s.io/podset-unconstrained-topology"],
                "true",
            )]);
            Some(Mismatch::new(set.pod_metadata.get("annotations"), "accepts only pods that ask for a topology", fix))
        }
        (None, _) => None,
        (Some(at), None) => Some(Mismatch::new(
            at,
            "has no topology",
            Fix::from("remove the topology annotations, or use another queue").with_edits([Edit::remove(at)]),
        )),
        (Some(_), Some(name)) => {
            let levels = &facts.get::<Topology>("", name).present()?.levels;
            let (at, level) = request.levels().find(|(_, level)| !levels.iter().any(|known| known == level))?;
            let known = levels.iter().map(String::as_str);
            let nearest =
                nearest(level, known.clone()).filter(|_| at.text() == level).map(|(meant, _)| Edit::set(at, meant));
            let fix = Fix::from(format!("use one of {}", some_of(known))).with_edits(nearest);
            Some(Mismatch::new(at, format!("has no topology level {}", Plain(level)), fix))
        }
    }
}

fn by_taints<'a>(flavor: &ResourceFlavor, set: PodSet<'a>) -> Option<Mismatch<'a>> {
    let at = set.pod.get("tolerations");
    let tolerations = || at.items().map(Toleration::read).chain(flavor.tolerations.iter().map(Toleration::borrowed));
    let taint = flavor.node_taints.iter().find(|taint| !tolerations().any(|toleration| toleration.lifts(taint)))?;
    Some(Mismatch::new(
        at,
        format!("has the taint {taint}"),
        Fix::from("add a toleration for it").with_edits([taint.tolerating(set.pod)]),
    ))
}

/// Kueue looks only at the keys that the flavor has.
fn by_labels<'a>(flavor: &ResourceFlavor, needs: &Needs<'a>, terms: &[SelectorTerm<'a>]) -> Option<Mismatch<'a>> {
    let unmet = |requirement: &Requirement<'a>| {
        let value = flavor.node_labels.get(requirement.key)?;
        if requirement.may_be_met_by(NodeLabel::Is(value)) {
            return None;
        }
        let problem = format!("is for nodes with {}={}", Plain(requirement.key), Plain(value));
        let fix = Fix::from("select those nodes, remove this, or use another queue");
        Some(Mismatch::new(requirement.at, problem, fix.with_edits([Edit::remove(requirement.at)])))
    };
    let is_the_users = |entry: &Requirement<'_>| needs.added_labels.iter().all(|added| added.key() != entry.key);
    let mut selector = Requirement::from_node_selector(needs.set.pod).filter(is_the_users);
    if let Some(mismatch) = selector.find_map(|requirement| unmet(&requirement)) {
        return Some(mismatch);
    }
    // One term that is met is enough.
    let by_term: Option<Vec<_>> = terms.iter().map(|term| term.iter().find_map(unmet)).collect();
    by_term?.into_iter().next()
}
