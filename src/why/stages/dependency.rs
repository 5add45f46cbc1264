//! A set of pods that waits for another.

use crate::api::pod_spec::ALWAYS_FAILS;
use crate::document::Field;
use crate::finding::{CauseKind, Stage};
use crate::why::diagnoser::{Diagnoser, container_field};
use crate::why::diagnosis::{Evidence, State};
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::{LiveSet, Milestone};

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Option<Observation> {
    let needed = set.awaits?;
    let awaited = diagnoser.job.sets.get(needed.position).filter(|awaited| awaited.awaits.is_none())?;
    let (name, other) = (set.template.name, awaited.template.name);
    let observe = |state, goal: &str| {
        Observation::new(CauseKind::Dependency, Stage::Running, state, format!("{name} waits for {other} to {goal}"))
    };
    let wait = format!("wait; {name} starts by itself after {other}");
    if needed.until == Milestone::Complete {
        return Some(observe(State::Running, "complete").at(needed.field).fix(wait));
    }
    let Some(pod) = awaited.live_pods().find(|pod| pod.status.is_running() && !pod.status.is_ready) else {
        return Some(observe(State::Starting, "be ready").at(needed.field).fix(wait));
    };
    let failure = diagnoser.events_about(&pod.uid).into_iter().find(|event| event.reason == "Unhealthy");
    let is_probed = |name: &&str| failure.is_none_or(|event| event.is_about_container(name));
    let containers = pod.status.containers.iter().map(|container| container.name.as_str()).filter(is_probed);
    let mut probes = containers.map(|name| container_field(awaited.template, name).get("readinessProbe"));
    let probe = probes.find(|probe| probe.exists()).unwrap_or(needed.field);
    let since = pod.status.last_change();
    let state =
        if can_never_pass(probe) { State::Stuck } else { diagnoser.starting_or_stuck(patience::SLOW_START, since) };
    let observation = observe(state, "be ready").because(format!(
        "the pod {} has not been ready{}",
        pod.name,
        diagnoser.for_how_long(since)
    ));
    Some(
        observation
            .at(probe)
            .fix("if it should be ready by now, correct its readinessProbe")
            .seen(failure.map(Evidence::from_event)),
    )
}

/// A readiness probe never gives up, so only its command can prove that it will not pass.
fn can_never_pass(probe: Field<'_>) -> bool {
    let program = probe.get("exec").get("command").items().next().map_or("", Field::text);
    ALWAYS_FAILS.contains(&program)
}
