//! Why pods that have a node do not start.

use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, alike, container_named, pods_that};
use crate::why::diagnosis::{Cause, Evidence, State};
use crate::workload::LiveSet;

const BEFORE_THE_SANDBOX: [&str; 5] =
    ["FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "FailedPrepareDynamicResources"];

/// What a container's reason for waiting comes under. `None` if it is just getting there, or has crashed.
pub fn classify(reason: &str, message: &str) -> Option<CauseKind> {
    match reason {
        "ErrImagePull"
        | "ImagePullBackOff"
        | "ErrImageNeverPull"
        | "ImageInspectError"
        | "RegistryUnavailable"
        | "SignatureValidationFailed" => Some(CauseKind::Image),
        "CreateContainerConfigError" if is_about_a_missing_object(message) => Some(CauseKind::Reference),
        "InvalidImageName"
        | "CreateContainerConfigError"
        | "CreateContainerError"
        | "PreCreateHookError"
        | "Blocked" => Some(CauseKind::Kubelet),
        _ => None,
    }
}

fn is_about_a_missing_object(message: &str) -> bool {
    message.ends_with("\" not found")
        || message.contains("couldn't find key")
        || message.contains("references non-existent")
}

pub fn explain(diagnoser: &mut Diagnoser<'_>, group: &LiveSet<'_>) {
    let starting = group.live_pods().filter(|pod| pod.node.is_some() && !pod.status.is_running());
    for pods in alike(starting, |pod| fault_of(pod).map(|(kind, wait)| (kind, wait.container.to_owned()))) {
        let Some(first) = pods.first() else { continue };
        let cause = match fault_of(first) {
            Some((kind, wait)) => Some(refused(diagnoser, group, &pods, kind, wait)),
            None => without_a_sandbox(diagnoser, &pods),
        };
        if let Some(cause) = cause {
            diagnoser.add(cause, Some(group), Stage::Startup);
        }
    }
}

/// A container that has not started.
struct Wait<'a> {
    container: &'a str,
    reason: &'a str,
    message: &'a str,
}

fn fault_of(pod: &JobPod) -> Option<(CauseKind, Wait<'_>)> {
    pod.status.telling_containers().find_map(|container| {
        let (reason, message) = container.waiting()?;
        Some((classify(reason, message)?, Wait { container: &container.name, reason, message }))
    })
}

fn refused(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, pods: &[&JobPod], kind: CauseKind, wait: Wait<'_>) -> Cause {
    let container = container_named(group.template, wait.container);
    let (lead, name) = (pods_that(pods, "cannot", "cannot"), Quoted(wait.container));
    let (message, at, fix) = match kind {
        CauseKind::Image => {
            let image = container.get("image");
            (
                format!("{lead} get the image {}", Quoted(image.text())),
                image,
                "correct the name or tag, push the image, or add an imagePullSecret",
            )
        }
        CauseKind::Reference => (
            format!("{lead} start {name}, which needs something that is missing"),
            container,
            "create it, or correct the name",
        ),
        _ if wait.message.contains("runAsNonRoot") || wait.message.contains("non-root") => {
            let at = container.get("securityContext").get("runAsUser");
            (
                format!("{lead} start {name}, which would run as root under runAsNonRoot"),
                at,
                "set runAsUser to a number other than 0",
            )
        }
        _ => (
            format!("{lead} start {name}: the kubelet will not create it"),
            container,
            "change the container as the kubelet says",
        ),
    };
    let first = pods.first().map_or("", |pod| &pod.name);
    let mut evidence = vec![Evidence::new("Pod", first, &format!("{}: {}", wait.reason, wait.message))];
    // While it backs off, some kubelets leave the error itself to an Event.
    if kind == CauseKind::Image && !wait.message.contains("fail") {
        let events = pods.first().map(|pod| diagnoser.events_about(&pod.uid)).unwrap_or_default();
        evidence.extend(
            events
                .iter()
                .find(|event| event.message.starts_with("Failed to pull"))
                .map(|event| Evidence::from_event(event)),
        );
    }
    Cause::new(kind, State::Stuck, message, fix).at(at).seen(evidence)
}

/// Only Events tell of volumes and networks. Once a pod has its sandbox, they have been overcome.
fn without_a_sandbox(diagnoser: &Diagnoser<'_>, pods: &[&JobPod]) -> Option<Cause> {
    let complaint = |pod: &JobPod| {
        let events = diagnoser.events_about(&pod.uid).into_iter();
        events
            .filter(|event| !pod.status.has_sandbox && BEFORE_THE_SANDBOX.contains(&event.reason.as_str()))
            .min_by_key(|event| !is_about_a_missing_object(&event.message))
    };
    let troubled: Vec<&JobPod> = pods.iter().copied().filter(|pod| complaint(pod).is_some()).collect();
    let first = troubled.first()?;
    let (event, lead) = (complaint(first)?, pods_that(&troubled, "cannot", "cannot"));
    let cause = if is_about_a_missing_object(&event.message) {
        Cause::new(
            CauseKind::Reference,
            State::Stuck,
            format!("{lead} mount a volume"),
            "create what is missing, or correct the name",
        )
    } else {
        // One failure is common, and the kubelet tries again.
        let state =
            if event.count >= 3 || diagnoser.is_long_past(first.created) { State::Stuck } else { State::Starting };
        let message = format!("{lead} be set up on {}", first.node.as_deref().unwrap_or_default());
        Cause::new(CauseKind::Kubelet, state, message, "mend the volume, network or runtime that the kubelet names")
    };
    Some(cause.seen([Evidence::from_event(event)]))
}
