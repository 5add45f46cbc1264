//! Several pod sets that each fit alone, and are wanted at once.
//!
//! The best packing is too costly to find. These bounds hold for every packing, so a job that breaks one cannot run.

use std::collections::{BTreeMap, BTreeSet};

use super::capacity::{host_ports, pods};
use super::hosts::{Site, describe, verb};
use super::terms::{Kin, anti_affinities, selects};
use crate::api::Quantity;
use crate::rules::downsizing;
use crate::text::words::{Plain, some_of};
use crate::workload::{DefaultedPod, Exclusive};

// The bounds compare every two sorts of pod, for each resource, port or key. Past these, only the first are counted.
const MAX_SORTS: usize = 16;
const MAX_RESOURCES: usize = 16;
const MAX_PORTS: usize = 16;
const MAX_REPELLING_SETS: usize = 32;
const MAX_TERMS: usize = 8;
const MAX_TOPOLOGY_KEYS: usize = 4;

/// A set, with how many of its pods one node of each of the site's hosts holds.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub pod: &'a DefaultedPod<'a>,
    pub per_node: &'a [i64],
    /// With those of the like sets that it stands for.
    pub count: i64,
}

/// What is wrong, and the fix.
type Excess = (String, String);

pub fn excess(members: &[Member<'_>], site: &Site<'_>, namespace: &str) -> Option<Excess> {
    let mut sorts = sorts(members);
    sorts.truncate(MAX_SORTS);
    let by_resources = || circles(&sorts, &sorts).into_iter().find_map(|circle| by_resources(&circle, site));
    let by_the_rest = |circle: Vec<Member<'_>>| {
        by_host_ports(&circle, site)
            .or_else(|| by_anti_affinity(&circle, site, namespace))
            .or_else(|| by_exclusive_placement(&circle, site))
    };
    by_resources().or_else(|| circles(members, &sorts).into_iter().find_map(by_the_rest))
}

/// The limit, if any, for which [`excess`] leaves something out.
pub fn limit_passed(members: &[Member<'_>]) -> Option<String> {
    let most = |count: fn(&Member<'_>) -> usize| members.iter().map(count).max().unwrap_or(0);
    let terms = most(|member| anti_affinities(member.pod.set).count());
    let counts = [
        (sorts(members).len(), MAX_SORTS, "sets that differ in their requests or their nodes"),
        (resources(members).len(), MAX_RESOURCES, "resources"),
        (most(|member| host_ports(member.pod.set.pod).count()), MAX_PORTS, "host ports in a pod"),
        (if terms > 0 { members.len() } else { 0 }, MAX_REPELLING_SETS, "sets, with anti-affinity"),
        (terms, MAX_TERMS, "anti-affinity terms in a pod"),
        (topology_keys(members).len(), MAX_TOPOLOGY_KEYS, "topology keys in its anti-affinity"),
    ];
    counts
        .into_iter()
        .find(|(count, limit, _)| count > limit)
        .map(|(_, limit, what)| format!("more than {limit} {what}"))
}

fn resources<'a>(members: &[Member<'a>]) -> BTreeSet<&'a str> {
    members.iter().flat_map(|member| member.pod.requests.keys().copied()).chain(["pods"]).collect()
}

fn topology_keys<'a>(members: &[Member<'a>]) -> BTreeSet<&'a str> {
    let terms = members.iter().flat_map(|member| anti_affinities(member.pod.set));
    terms.map(|term| term.get("topologyKey").text()).collect()
}

fn fewer_pods(members: &[Member<'_>]) -> &'static str {
    members.first().map_or("run fewer pods", |member| downsizing::fewer_pods(member.pod.set.workload))
}

/// Sets with the same requests and the same nodes count as one. It stops at one sort past the limit.
fn sorts<'a>(members: &[Member<'a>]) -> Vec<Member<'a>> {
    let mut sorts: Vec<Member<'_>> = Vec::new();
    for member in members {
        let is_alike =
            |sort: &&mut Member<'_>| sort.pod.requests == member.pod.requests && sort.per_node == member.per_node;
        if let Some(sort) = sorts.iter_mut().find(is_alike) {
            sort.count = sort.count.saturating_add(member.count);
        } else if sorts.len() <= MAX_SORTS {
            sorts.push(*member);
        }
    }
    sorts
}

/// For each sort, the members that can use no node but its nodes; and then all of them.
fn circles<'a>(members: &[Member<'a>], sorts: &[Member<'a>]) -> Vec<Vec<Member<'a>>> {
    let is_within = |inner: &Member<'_>, outer: &Member<'_>| {
        inner.per_node.iter().zip(outer.per_node).all(|(inner, outer)| *inner == 0 || *outer > 0)
    };
    let mut circles: Vec<Vec<Member<'_>>> = vec![members.to_vec()];
    for outer in sorts {
        let circle: Vec<Member<'_>> = members.iter().copied().filter(|inner| is_within(inner, outer)).collect();
        if circle.len() < members.len() {
            circles.insert(0, circle);
        }
    }
    circles
}

/// 1 for each of the site's hosts that one of the members can use, and 0 for the others.
fn usable(members: &[Member<'_>], site: &Site<'_>) -> Vec<i64> {
    let is_usable = |position: usize| members.iter().any(|member| member.per_node.get(position) > Some(&0));
    (0..site.hosts.len()).map(|position| i64::from(is_usable(position))).collect()
}

fn names(members: &[Member<'_>]) -> String {
    some_of(members.iter().map(|member| member.pod.set.name))
}

fn count(members: &[Member<'_>]) -> i64 {
    members.iter().map(|member| member.count).fold(0, i64::saturating_add)
}

/// Cuts each node's room into pieces the size of one pod's request. A pod takes as many whole pieces as it covers.
fn by_resources(members: &[Member<'_>], site: &Site<'_>) -> Option<Excess> {
    let request = |member: &Member<'_>, resource: &str| match resource {
        "pods" => Quantity::ONE,
        _ => member.pod.requests.get(resource).copied().unwrap_or_default(),
    };
    for resource in resources(members).into_iter().take(MAX_RESOURCES) {
        let mut takers: Vec<Member<'_>> =
            members.iter().copied().filter(|member| request(member, resource) > Quantity::ZERO).collect();
        takers.sort_by_key(|member| request(member, resource));
        let used = site.used(&usable(&takers, site));
        let needed =
            takers.iter().fold(Quantity::ZERO, |sum, member| sum + request(member, resource).times(member.count));
        let there = used.iter().fold(Quantity::ZERO, |sum, hosts| sum + hosts.room(resource).times(hosts.count()));
        let (name, nodes) = (Plain(resource), describe(&used, " that can take them"));
        if needed > there {
            let problem =
                format!("the pods need {needed} {name} at once, and {nodes} {} {there}", verb(&used, "has", "have"));
            return Some((
                problem,
                format!("{}, ask for less in each, start some later with dependsOn, or add nodes", fewer_pods(members)),
            ));
        }
        for smallest in 0..takers.len() {
            let large = takers.get(smallest..)?;
            let piece = request(large.first()?, resource);
            let taken = large.iter().map(|member| request(member, resource).holds(piece).saturating_mul(member.count));
            let used = site.used(&usable(large, site));
            let pieces = used.iter().map(|hosts| hosts.room(resource).holds(piece).saturating_mul(hosts.count()));
            if taken.fold(0, i64::saturating_add) > pieces.fold(0, i64::saturating_add) {
                let nodes = describe(&used, " that can take them");
                let problem =
                    format!("{} of {piece} {name} or more each cannot be packed onto {nodes}", pods(count(large)));
                return Some((
                    problem,
                    format!("{}, size them to divide a node evenly, or add nodes", fewer_pods(members)),
                ));
            }
        }
    }
    None
}

fn by_host_ports(members: &[Member<'_>], site: &Site<'_>) -> Option<Excess> {
    let mut takers: BTreeMap<(i64, &str, &str), Vec<Member<'_>>> = BTreeMap::new();
    for member in members {
        let mut own: Vec<_> = host_ports(member.pod.set.pod)
            .map(|(number, protocol, at)| (number, protocol, at.parent().get("hostIP").text()))
            .collect();
        own.sort_unstable();
        own.dedup();
        own.into_iter().take(MAX_PORTS).for_each(|port| takers.entry(port).or_default().push(*member));
    }
    takers.into_iter().find_map(|((number, ..), takers)| {
        let nodes = site.total(&usable(&takers, site));
        let problem = || {
            format!(
                "the {} of {} each take port {number} on their node, and {nodes} nodes can take them",
                pods(count(&takers)),
                names(&takers)
            )
        };
        (nodes < count(&takers))
            .then(|| (problem(), format!("give the sets different host ports, or {}", fewer_pods(members))))
    })
}

/// Sets of which every two pods repel each other need a domain for each pod.
fn by_anti_affinity(members: &[Member<'_>], site: &Site<'_>, namespace: &str) -> Option<Excess> {
    let repels = |own: &Member<'_>, other: &Member<'_>, key: &str, kin: Kin| {
        let mut terms =
            anti_affinities(own.pod.set).take(MAX_TERMS).filter(|term| term.get("topologyKey").text() == key);
        terms.any(|term| selects(term, own.pod.set, other.pod.set, kin, namespace) == Some(true))
    };
    let members = members.get(..MAX_REPELLING_SETS).unwrap_or(members);
    topology_keys(members).into_iter().take(MAX_TOPOLOGY_KEYS).find_map(|key| {
        let mut apart: Vec<Member<'_>> = Vec::new();
        for member in members.iter().filter(|member| member.pod.set.pod.get("nodeName").is_empty()) {
            let shuns = |other: &Member<'_>| {
                repels(member, other, key, Kin::OtherSet) || repels(other, member, key, Kin::OtherSet)
            };
            if apart.iter().all(shuns) {
                let shuns_itself =
                    repels(member, member, key, Kin::SameJob) && repels(member, member, key, Kin::SameSet);
                apart.push(Member { count: if shuns_itself { member.count } else { 1 }, ..*member });
            }
        }
        let usable = usable(&apart, site);
        let domains = site.domains(key, |position| usable.get(position).filter(|used| **used > 0).map(|_| i64::MAX))?;
        let most = domains.total(|_| 1).saturating_add(domains.outside);
        let problem = || {
            format!(
                "anti-affinity keeps {} of {} apart by {}, and the nodes then hold only {most}",
                pods(count(&apart)),
                names(&apart),
                Plain(key)
            )
        };
        (most < count(&apart)).then(|| (problem(), format!("make the terms preferred, or {}", fewer_pods(members))))
    })
}

/// JobSet keeps Jobs apart only if their pods have the same priority.
fn by_exclusive_placement(members: &[Member<'_>], site: &Site<'_>) -> Option<Excess> {
    let mut rivals: BTreeMap<(&str, &str), Vec<Member<'_>>> = BTreeMap::new();
    for member in members {
        let set = member.pod.set;
        if let Exclusive::ByAffinity(topology) = member.pod.exclusive {
            let priority = set.pod.get("priorityClassName").text();
            rivals
                .entry((topology.text(), priority))
                .or_default()
                .push(Member { count: set.replicas.value, ..*member });
        }
    }
    rivals.into_iter().find_map(|((key, _), rivals)| {
        let usable = usable(&rivals, site);
        let most = site.domains(key, |position| usable.get(position).copied().filter(|used| *used > 0))?.total(|_| 1);
        let problem = || {
            format!(
                "exclusive placement gives each of {} Jobs its own {}, and the nodes are in {most}",
                count(&rivals),
                Plain(key)
            )
        };
        (most < count(&rivals)).then(|| {
            (problem(), "lower replicas, or set the annotation only on the replicatedJobs that need it".to_owned())
        })
    })
}
