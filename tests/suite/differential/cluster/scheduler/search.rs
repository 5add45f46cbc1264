//! Whether any choice of nodes places a whole gang. It shares no code with jobgate.

use std::collections::{BTreeMap, HashSet};

use super::case::{Affinity, Among, Case, Key, Node, Pod, Set, Volume};

type Placed<'a> = (Pod<'a>, &'a Node);

pub fn has_a_placement(case: &Case) -> bool {
    let pods = case.pods();
    let fits = |pods: &[Pod<'_>]| extends(case, pods, &mut Vec::new(), &mut HashSet::new());
    // Each set alone is quick to rule out.
    pods.chunk_by(|one, next| one.set.name == next.set.name).all(fits) && fits(&pods)
}

fn extends<'a>(
    case: &'a Case,
    left: &[Pod<'a>],
    placed: &mut Vec<Placed<'a>>,
    tried: &mut HashSet<Vec<(&'a str, usize, &'a str)>>,
) -> bool {
    let Some((pod, rest)) = left.split_first() else { return true };
    let mut state: Vec<_> =
        placed.iter().map(|(pod, node)| (&*pod.set.name, job_if_it_matters(*pod), &*node.name)).collect();
    state.sort_unstable();
    if !tried.insert(state) {
        return false;
    }
    case.nodes.iter().any(|node| {
        if !takes(case, *pod, node, placed) {
            return false;
        }
        placed.push((*pod, node));
        let is_complete = extends(case, rest, placed, tried);
        placed.pop();
        is_complete
    })
}

fn job_if_it_matters(pod: Pod<'_>) -> usize {
    if pod.set.exclusive.is_some() || matches!(pod.set.apart, Some((_, Among::Job))) { pod.job } else { 0 }
}

fn takes(case: &Case, pod: Pod<'_>, node: &Node, placed: &[Placed<'_>]) -> bool {
    selects(case, pod.set, node)
        && tolerates(case, pod.set, node)
        && has_room(case, pod.set, node, placed)
        && pod.set.exclusive.is_none_or(|key| node.domain(key).is_some())
        && placed.iter().all(|other| allows((pod, node), *other) && allows(*other, (pod, node)))
        && is_even(case, pod.set, node, placed)
        && has_devices(pod.set, node, placed)
        && pod.set.near.is_none_or(|key| node.domain(key).is_some())
        && pod.set.volume.is_none_or(|volume| match volume {
            Volume::InZone(zone) => node.zone == Some(zone),
            Volume::OnTheFirstNode => node.name == case.nodes[0].name,
            Volume::ForOnePod => placed.iter().all(|(other, _)| other.set.name != pod.set.name),
        })
}

/// A socket has two devices, so pairs that are taken first always leave room for whatever else adds up.
fn has_devices(set: &Set, node: &Node, placed: &[Placed<'_>]) -> bool {
    let Some(own) = set.devices else { return true };
    let others = placed.iter().filter(|(_, on)| on.name == node.name).filter_map(|(pod, _)| pod.set.devices);
    own.model.is_none_or(|model| model == node.pool)
        && (!own.is_on_one_socket || own.count <= 2)
        && own.count + others.map(|devices| devices.count).sum::<usize>() <= node.devices
}

fn selects(case: &Case, set: &Set, node: &Node) -> bool {
    let pool = if set.has_the_class { case.class.pool } else { set.pool };
    pool.is_none_or(|pool| pool == node.pool)
        && set.affinity.is_none_or(|affinity| match affinity {
            Affinity::NewerThan(bound) => node.generation > bound,
            Affinity::NotInZone(zone) => node.zone != Some(zone),
            Affinity::PoolOrOlderThan(pool, bound) => node.pool == pool || node.generation < bound,
        })
}

fn tolerates(case: &Case, set: &Set, node: &Node) -> bool {
    let tolerates_all = set.tolerates == Some("") || (set.has_the_class && case.class.tolerates);
    let is_lifted = |effect| tolerates_all || effect == "PreferNoSchedule" || set.tolerates == Some(effect);
    !node.is_cordoned && node.taint.is_none_or(is_lifted)
}

fn has_room(case: &Case, set: &Set, node: &Node, placed: &[Placed<'_>]) -> bool {
    let others = placed.iter().filter(|(_, on)| on.name == node.name).map(|(pod, _)| pod.set);
    let sum = |of: &dyn Fn(&Set) -> u32| of(set) + others.clone().map(of).sum::<u32>();
    let millicores = |set: &Set| {
        let overhead = if set.has_the_class { case.class.millicores } else { 0 };
        set.main.millicores.max(set.init.unwrap_or(0)) + set.sidecar.unwrap_or(0) + overhead
    };
    others.clone().count() < node.slots
        && sum(&millicores) <= node.room.millicores
        && sum(&|set| set.main.gibibytes) <= node.room.gibibytes
        && sum(&|set| set.main.gpus) <= node.room.gpus
        && (set.host_port.is_none() || others.clone().all(|other| other.host_port != set.host_port))
}

/// Whether the first pod's terms put up with the second.
fn allows((pod, node): Placed<'_>, (other, other_node): Placed<'_>) -> bool {
    let shares = |key| match key {
        Key::Host => node.name == other_node.name,
        Key::Zone => node.zone.is_some() && node.zone == other_node.zone,
    };
    let is_same_set = pod.set.name == other.set.name;
    let is_same_job = is_same_set && pod.job == other.job;
    let is_repelled = pod.set.apart.is_some_and(|(key, among)| match among {
        Among::Job => is_same_job && shares(key),
        Among::Set => is_same_set && shares(key),
        Among::JobSet => shares(key),
    });
    let is_near_enough = !is_same_set || pod.set.near.is_none_or(shares);
    is_near_enough && !is_repelled && pod.set.exclusive.is_none_or(|key| shares(key) == is_same_job)
}

fn is_even(case: &Case, set: &Set, node: &Node, placed: &[Placed<'_>]) -> bool {
    let Some((key, skew)) = set.spread else { return true };
    let Some(own) = node.domain(key) else { return false };
    // A follower selects its leader's domain, and so counts no node outside it. That lets any exclusive Job through here.
    if set.exclusive.is_some() {
        return true;
    }
    let mut counts = BTreeMap::new();
    for counted in case.nodes.iter().filter(|node| selects(case, set, node)) {
        let Some(domain) = counted.domain(key) else { continue };
        let here = placed.iter().filter(|(pod, on)| pod.set.name == set.name && on.name == counted.name);
        *counts.entry(domain).or_insert(0) += here.count();
    }
    counts[&own] < counts.values().min().unwrap() + skew
}
