//! Pods with the same host port need a node each.

use std::collections::{BTreeMap, BTreeSet};

use super::gang::Gang;
use super::phase::{Member, Phase, Size};
use crate::api::pod_spec::host_ports;
use crate::scheduling::node_class::count_nodes;
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{counted, pods};

const MAX_PORTS: usize = 16;

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    let port = host_ports(gang.set.pod).next()?;
    let most = count_nodes(&gang.nodes.usable(gang.per_node));
    if most >= gang.wanted() {
        return None;
    }
    let (pods, nodes) = (pods(gang.wanted()), counted(most.try_into().unwrap_or(0), "node"));
    let problem =
        format!("{pods} use host port {} and so need one node each, and only {nodes} can run them", port.number);
    Some(Obstacle::new(port.at, problem, gang.lower_to(most).1.between("remove the host port, or ", "")))
}

pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    let mut by_port: BTreeMap<(i64, &str, &str), Vec<Member<'_>>> = BTreeMap::new();
    for member in &phase.members {
        let own: BTreeSet<_> =
            host_ports(member.pod.set.pod).map(|port| (port.number, port.protocol, port.ip)).collect();
        for port in own.into_iter().take(MAX_PORTS) {
            by_port.entry(port).or_default().push(*member);
        }
    }
    for ((number, ..), members) in by_port {
        let takers = phase.with_members(members);
        let nodes = takers.node_count();
        if nodes < takers.pod_count() {
            let (pods, names) = (pods(takers.pod_count()), takers.names());
            let problem = format!(
                "the {pods} of {names} use host port {number} and so need one node each, and only {nodes} can run them"
            );
            return Some(
                phase.obstacle(problem, format!("give the sets different host ports, or {}", phase.fewer_pods())),
            );
        }
    }
    None
}

pub(super) fn size(phase: &Phase<'_, '_>) -> Size {
    let count = phase.members.iter().map(|member| host_ports(member.pod.set.pod).count()).max().unwrap_or(0);
    Size { count, limit: MAX_PORTS, noun: "host ports in a pod" }
}
