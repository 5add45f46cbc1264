//! A replicatedJob that waits for another.

use super::answer::{Cause, CauseKind, State};
use super::case::Case;
use super::gang::{Group, Stage};

pub fn explain(case: &mut Case<'_>, group: &Group<'_>) {
    let Some((awaited, at)) = group.awaits.and_then(|(position, at)| Some((case.gang.groups.get(position)?, at)))
    else {
        return;
    };
    if awaited.awaits.is_some() {
        return;
    }
    let is_for_the_end = at.get("status").text() == "Complete";
    let lead = format!(
        "{} waits for {} to {}",
        group.set.name,
        awaited.set.name,
        if is_for_the_end { "complete" } else { "be ready" }
    );
    let unready = awaited.live_pods().filter(|pod| pod.is_running && !pod.is_ready && !is_for_the_end);
    let mut probes = unready.filter_map(|pod| {
        Some((pod, case.gang.namespace.events_of(&pod.uid).into_iter().find(|event| event.reason == "Unhealthy")?))
    });

    let cause = if let Some((pod, event)) = probes.next() {
        let containers = awaited.set.pod.get("containers");
        let key = if event.message.starts_with("Startup") { "startupProbe" } else { "readinessProbe" };
        let probe = containers.each(key).next().unwrap_or(containers);
        let has_given_up = event.count > probe.get("failureThreshold").int().unwrap_or(3);
        let message = format!("{lead}, and {} keeps failing its {key}", pod.name);
        let fix = "make the probe pass; if it only needs longer, give it a startupProbe that allows for that";
        Cause::new(CauseKind::Dependency, if has_given_up { State::Stuck } else { State::Starting }, message, fix)
            .at(probe)
            .seen([event.evidence()])
    } else {
        let state = if is_for_the_end { State::Running } else { State::Starting };
        Cause::new(CauseKind::Dependency, state, lead, format!("none is needed once {} gets there", awaited.set.name))
            .at(at)
    };
    case.add(cause, Some(group), Stage::Nothing);
}
