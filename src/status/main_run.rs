//! The container of a pod whose log says most, and how far it has got.

use crate::api::ephemeral_job_status::{Run, RunState};
use crate::api::pod_status::{ContainerState, ContainerStatus, PodStatus, Role};
use crate::document::Field;
use crate::ephemeral::request::default_container;

pub struct MainRun {
    pub container: String,
    pub run: Run,
    /// How far each container has got, for a user who names one.
    by_container: Vec<(String, Run)>,
}

impl MainRun {
    /// The one that is down after a failure, or else an init container that runs, or else the default or first one.
    pub fn read(pod: Field<'_>, status: &PodStatus) -> Self {
        let first = pod.get("spec").get("containers").each("name").next().map(Field::text);
        let usual = default_container(pod).or(first).unwrap_or_default();
        let failed = status.telling_containers().find(|it| !it.is_running() && it.failure().is_some());
        let initializing = || status.containers.iter().find(|it| it.role == Role::Init && it.is_running());
        let chosen = failed.or_else(initializing).or_else(|| status.containers.iter().find(|it| it.name == usual));
        let run = Run {
            pod: pod.get("metadata").get("name").text().to_owned(),
            node: pod.get("spec").get("nodeName").text().to_owned(),
            ..chosen.map(progress).unwrap_or_default()
        };
        let by_container = status.containers.iter().map(|it| (it.name.clone(), progress(it))).collect();
        Self { container: chosen.map_or(usual, |it| &it.name).to_owned(), run, by_container }
    }

    /// For a name that the pod lacks it is the main container's, so that the API server gets to say so.
    pub fn of_container(&self, name: &str) -> Run {
        let own = self.by_container.iter().find(|(known, _)| known == name).map_or(&self.run, |(_, run)| run);
        Run { pod: self.run.pod.clone(), node: self.run.node.clone(), ..own.clone() }
    }
}

fn progress(container: &ContainerStatus) -> Run {
    if matches!(container.state, ContainerState::Running { .. }) {
        return Run { state: RunState::Running, ..Run::default() };
    }
    match container.termination().or(container.previous.as_ref()) {
        Some(end) => Run {
            state: if end.exit_code == 0 { RunState::Succeeded } else { RunState::Failed },
            exit_code: Some(end.exit_code),
            reason: Some(end.reason.clone()).filter(|reason| !reason.is_empty()),
            ..Run::default()
        },
        None => Run::default(),
    }
}
