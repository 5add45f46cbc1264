//! A replicatedJob that waits for another.

use crate::finding::{CauseKind, Stage};
use crate::why::diagnoser::Diagnoser;
use crate::why::diagnosis::{Cause, Evidence, State};
use crate::workload::{LiveSet, Milestone};

pub fn explain(diagnoser: &mut Diagnoser<'_>, group: &LiveSet<'_>) {
    let Some((awaited, at)) =
        group.awaits.and_then(|needed| Some((diagnoser.job.sets.get(needed.position)?, needed.field)))
    else {
        return;
    };
    if awaited.awaits.is_some() {
        return;
    }
    let is_for_the_end = group.awaits.is_some_and(|needed| needed.until == Milestone::Complete);
    let lead = format!(
        "{} waits for {} to {}",
        group.template.name,
        awaited.template.name,
        if is_for_the_end { "complete" } else { "be ready" }
    );
    let unready = awaited.live_pods().filter(|pod| pod.status.is_running() && !pod.status.is_ready && !is_for_the_end);
    let mut probes = unready.filter_map(|pod| {
        Some((pod, diagnoser.events_about(&pod.uid).into_iter().find(|event| event.reason == "Unhealthy")?))
    });

    let cause = if let Some((pod, event)) = probes.next() {
        let containers = awaited.template.pod.get("containers");
        let key = if event.message.starts_with("Startup") { "startupProbe" } else { "readinessProbe" };
        let probe = containers.each(key).next().unwrap_or(containers);
        let has_given_up = event.count > probe.get("failureThreshold").int().unwrap_or(3);
        let message = format!("{lead}, and {} keeps failing its {key}", pod.name);
        let fix = "make the probe pass; if it only needs longer, give it a startupProbe that allows for that";
        Cause::new(CauseKind::Dependency, if has_given_up { State::Stuck } else { State::Starting }, message, fix)
            .at(probe)
            .seen([Evidence::from_event(event)])
    } else {
        let state = if is_for_the_end { State::Running } else { State::Starting };
        Cause::new(
            CauseKind::Dependency,
            state,
            lead,
            format!("none is needed once {} gets there", awaited.template.name),
        )
        .at(at)
    };
    diagnoser.add(cause, Some(group), Stage::Running);
}
