//! Pods whose work has ended, and that a helper container keeps alive.

use crate::api::helpers::has_a_helpers_name;
use crate::api::pod_status::{ContainerStatus, Role};
use crate::api::requests;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, group_by, template_container};
use crate::why::diagnosis::Evidence;
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::{LiveSet, PodSet};

fn is_helper(set: PodSet<'_>, name: &str, ended: &str) -> bool {
    let has_devices = |name: &str| {
        let container = template_container(set, name);
        container.is_some_and(|container| requests::requests(container).keys().any(|resource| resource.contains('/')))
    };
    let is_injected = template_container(set, name).is_none();
    !has_devices(name) && (is_injected || has_devices(ended) || has_a_helpers_name(name))
}

/// The container that did the work, and one that outlives it.
fn ended_work<'p>(set: PodSet<'_>, pod: &'p JobPod) -> Option<(&'p ContainerStatus, &'p ContainerStatus)> {
    let regular = || pod.status.containers.iter().filter(|container| container.role == Role::Regular);
    // Under these policies the kubelet starts the container again.
    let is_final =
        |exit_code: i64| set.restart_policy == "Never" || (set.restart_policy == "OnFailure" && exit_code == 0);
    let mut ended = regular().filter(|it| it.termination().is_some_and(|end| is_final(end.exit_code)));
    let work = ended.find(|it| !is_helper(set, &it.name, ""))?;
    let mut alive = regular().filter(|container| container.termination().is_none()).peekable();
    let first = *alive.peek()?;
    alive.all(|container| is_helper(set, &container.name, &work.name)).then_some((work, first))
}

pub fn has_only_helpers_left(set: PodSet<'_>, pod: &JobPod) -> bool {
    ended_work(set, pod).is_some()
}

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let lingering = set.live_pods().filter(|pod| has_only_helpers_left(set.template, pod));
    let mut observations = Vec::new();
    for pods in group_by(lingering, |_| ()) {
        let Some((work, helper)) = ended_work(set.template, pods.first) else { continue };
        let (since, name) = (work.state.ended(), Quoted(&helper.name));
        let exit_code = work.termination().map_or(0, |end| end.exit_code);
        let (field, fix) = match template_container(set.template, &helper.name) {
            Some(container) => (
                container,
                format!("move {name} to initContainers with restartPolicy: Always, so that it stops with the work"),
            ),
            None => (
                set.template.pod_metadata.get("annotations"),
                format!(
                    "a webhook added {name}; turn that injection off for this job, or have it added as a native sidecar"
                ),
            ),
        };
        let state = diagnoser.starting_or_stuck(patience::LINGERING, since);
        let observation =
            Observation::new(CauseKind::Lingering, Stage::Running, state, format!("{} cannot finish", pods.subject()))
                .because(format!(
                    "the container {} has ended, and {name} has run on{}",
                    Quoted(&work.name),
                    diagnoser.for_how_long(since)
                ))
                .at(field)
                .fix(fix)
                .seen([Evidence::new("Pod", &pods.first.name, &format!("{} exited with {exit_code}", work.name))]);
        observations.push(observation);
    }
    observations
}
