//! Sets that claim devices from the same templates draw on the same devices.

use super::phase::{Member, Phase};
use crate::scheduling::node_class::{describe, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::pods;

pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    let (first, served) = phase.members.iter().find_map(|member| Some((member, member.served_by_devices?)))?;
    let claims_the_same = |member: &Member<'_>| member.served_by_devices.is_some_and(|own| std::ptr::eq(own, served));
    let rivals = phase.with_members(phase.members.iter().copied().filter(claims_the_same).collect());
    let usable = phase.nodes.usable(&rivals.usable());
    let per_class = usable.iter().map(|nodes| nodes.count_in(served).saturating_mul(nodes.count()));
    let most = per_class.fold(0, i64::saturating_add);
    if most >= rivals.pod_count() || !first.pod.set.runs_as_one() {
        return None;
    }
    let (nodes, have) = (describe(&usable, " that can run them"), verb(&usable, "has", "have"));
    let problem = format!(
        "{} claim devices at the same time, and {nodes} {have} devices for only {most}",
        pods(rivals.pod_count())
    );
    Some(phase.obstacle(problem, format!("{}, or add nodes", phase.fewer_pods())))
}
