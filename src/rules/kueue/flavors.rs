//! The flavors that a pod set's selector, tolerations and topology rule out.

use super::needs::Needs;
use super::topology::TopologyRequest;
use crate::api::node_selector::{self, NodeLabel, Requirement};
use crate::api::taints::Toleration;
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;
use crate::rules::Check;
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::{DefaultedPod, PodSet};

rules! {
    /// For each resource, the queue has a flavor that the pods' node selector, tolerations and topology allow.
    KUEUE_FLAVOR: "kueue/flavor", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: pods, nominalQuota: 8}]}]}]}}, {kind: ResourceFlavor, metadata: {name: f}, spec: {nodeLabels: {pool: cpu}}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {nodeSelector: {pool: spot}, containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "nodeSelector[pool]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {nodeSelector: {pool: cpu}, containers: [{name: main, image: busybox}]}}}}}]}}",
    }
}

/// Why one flavor is ruled out. The problem completes "the flavor ...".
struct Mismatch<'a> {
    at: Field<'a>,
    problem: String,
    fix: String,
}

/// For each resource group that the set draws on, the flavors that suit it. `None` if one is unknown, or a group has none.
pub(super) fn usable<'f>(
    check: Check<'_>,
    pod: &DefaultedPod<'_>,
    needs: &Needs<'_>,
    queue: &ClusterQueue,
    facts: &Facts<'f>,
) -> Option<Vec<Vec<&'f ResourceFlavor>>> {
    let flavor = |name: &String| facts.get::<ResourceFlavor>("", name).present();
    let is_all_topology = queue.flavor_names().all(|name| flavor(name).is_none_or(|flavor| flavor.topology.is_some()));
    let (request, terms) = (TopologyRequest::of(pod.set), node_selector::terms(pod.set.pod));
    let mut groups = Vec::new();
    for group in queue.groups.iter().filter(|group| group.resources.iter().any(|resource| needs.has(resource))) {
        let (mut suited, mut mismatches) = (Vec::new(), Vec::new());
        for name in &group.flavors {
            let flavor = flavor(name)?;
            let mismatch = by_topology(flavor, pod.set, &request, is_all_topology, facts)
                .or_else(|| by_taints(flavor, pod.set))
                .or_else(|| by_labels(flavor, pod.set, &terms));
            match mismatch {
                Some(mismatch) => mismatches.push((name, mismatch)),
                None => suited.push(flavor),
            }
        }
        if suited.is_empty() {
            let (name, Mismatch { at, problem, fix }) = mismatches.first()?;
            let others = if mismatches.len() > 1 { ", and the others are ruled out too" } else { "" };
            let (queue, name) = (Quoted(&queue.holder.name), Quoted(name));
            check.fail(
                *at,
                format_args!("no flavor of the ClusterQueue {queue} suits these pods: {name} {problem}{others}"),
                fix,
            );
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
        (None, Some(_)) if !is_all_topology => Some(Mismatch {
            at: set.pod_metadata.get("annotations"),
            problem: "takes only pods that ask for a topology".to_owned(),
            fix: r#"add the annotation kueue.x-k8s.io/podset-unconstrained-topology: "true""#.to_owned(),
        }),
        (Some(at), None) => Some(Mismatch {
            at,
            problem: "has no topology".to_owned(),
            fix: "remove the topology annotations, or use another queue".to_owned(),
        }),
        (Some(_), Some(name)) => {
            let levels = &facts.get::<Topology>("", name).present()?.levels;
            let (at, level) = request.levels().find(|(_, level)| !levels.iter().any(|known| known == level))?;
            let fix = format!("use one of {}", some_of(levels.iter().map(String::as_str)));
            Some(Mismatch { at, problem: format!("has no topology level {}", Plain(level)), fix })
        }
        (None, _) => None,
    }
}

fn by_taints<'a>(flavor: &ResourceFlavor, set: PodSet<'a>) -> Option<Mismatch<'a>> {
    let at = set.pod.get("tolerations");
    let tolerations = || at.items().map(Toleration::read).chain(flavor.tolerations.iter().map(Toleration::borrowed));
    let taint = flavor.node_taints.iter().find(|taint| !tolerations().any(|toleration| toleration.lifts(taint)))?;
    Some(Mismatch { at, problem: format!("has the taint {taint}"), fix: "add a toleration for it".to_owned() })
}

/// Kueue looks only at the keys that the flavor has.
fn by_labels<'a>(flavor: &ResourceFlavor, set: PodSet<'a>, terms: &[Vec<Requirement<'a>>]) -> Option<Mismatch<'a>> {
    let unmet = |requirement: &Requirement<'a>| {
        let value =
            flavor.node_labels.get(requirement.key).filter(|value| !requirement.may_be_met_by(NodeLabel::Is(value)))?;
        let problem = format!("is for nodes with {}={}", Plain(requirement.key), Plain(value));
        Some(Mismatch {
            at: requirement.at,
            problem,
            fix: "select those nodes, remove this, or use another queue".to_owned(),
        })
    };
    let selector = set.pod.get("nodeSelector").fields();
    let of_selector =
        selector.map(|entry| Requirement::equals(entry, entry.key(), entry.text())).find_map(|own| unmet(&own));
    let of_every_term =
        || terms.iter().map(|term| term.iter().find_map(unmet)).collect::<Option<Vec<_>>>()?.into_iter().next();
    of_selector.or_else(of_every_term)
}
