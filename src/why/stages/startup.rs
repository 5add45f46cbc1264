//! Why pods that have a node do not start.

use crate::api::pod_status::{ContainerStatus, Role};
use crate::document::Field;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, PodGroup, container_field, group_by, template_container};
use crate::why::diagnosis::{Evidence, LogSource, State};
use crate::why::observation::Observation;
use crate::why::patience::{self, Patience};
use crate::workload::LiveSet;

const SANDBOX_EVENTS: [&str; 2] = ["FailedCreatePodSandBox", "FailedPrepareDynamicResources"];

/// What a registry or a kubelet says when a later pull may work.
const BUSY_REGISTRY: [&str; 11] = [
    "qps exceeded",
    "toomanyrequests",
    "too many requests",
    "rate limit",
    "timeout",
    "deadline exceeded",
    "context canceled",
    "connection reset",
    "unexpected eof",
    "503 service",
    "502 bad gateway",
];
/// What they say when none will.
const NO_SUCH_IMAGE: [&str; 7] = [
    "not found",
    "manifest unknown",
    "unauthorized",
    "denied",
    "forbidden",
    "no match for platform",
    "pull policy of never",
];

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

/// `None` for a pull that will never work. `said` is the error in lower case.
pub fn pull_patience(reason: &str, said: &str) -> Option<Patience> {
    if is_busy(said) {
        return Some(patience::BUSY_REGISTRY);
    }
    let is_final = NO_SUCH_IMAGE.iter().any(|phrase| said.contains(phrase)) || reason == "ErrImageNeverPull";
    (!is_final).then_some(patience::PULL_ERROR)
}

fn is_busy(said: &str) -> bool {
    BUSY_REGISTRY.iter().any(|phrase| said.contains(phrase))
}

pub fn is_about_a_missing_object(message: &str) -> bool {
    message.ends_with("\" not found")
        || message.contains("couldn't find key")
        || message.contains("references non-existent")
}

/// A container that the kubelet will not create.
struct Refusal<'a> {
    kind: CauseKind,
    container: &'a str,
    reason: &'a str,
    message: &'a str,
}

fn refusal(pod: &JobPod) -> Option<Refusal<'_>> {
    pod.status.telling_containers().find_map(|container| {
        let (reason, message) = container.waiting()?;
        Some(Refusal { kind: classify(reason, message)?, container: &container.name, reason, message })
    })
}

/// An init container that has not ended, or any container whose startup probe has not passed.
fn slow_container(pod: &JobPod) -> Option<&ContainerStatus> {
    let is_slow = |it: &&ContainerStatus| (it.role == Role::Init && it.is_running()) || it.is_starting_up;
    pod.status.containers.iter().find(is_slow)
}

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let starting = set
        .live_pods()
        .filter(|pod| pod.node.is_some() && !pod.status.is_running() && diagnoser.dead_node(pod).is_none());
    let groups = group_by(starting, |pod| {
        let refused = refusal(pod).map(|refusal| (refusal.kind, refusal.container));
        (refused, slow_container(pod).map(|container| &container.name), pod.status.has_sandbox)
    });
    let explain = |pods: PodGroup<'a>| match (refusal(pods.first), slow_container(pods.first)) {
        (Some(refusal), _) if refusal.kind == CauseKind::Image => Some(no_image(diagnoser, set, pods, &refusal)),
        (Some(refusal), _) => Some(refused(diagnoser, set, pods, &refusal)),
        (None, Some(container)) => Some(slow(diagnoser, set, pods, container)),
        (None, None) => without_a_sandbox(diagnoser, pods),
    };
    groups.into_iter().filter_map(explain).collect()
}

fn quote(pod: &JobPod, refusal: &Refusal<'_>) -> Evidence {
    Evidence::new("Pod", &pod.name, &format!("{}: {}", refusal.reason, refusal.message))
}

fn no_image(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: PodGroup<'_>, refusal: &Refusal<'_>) -> Observation {
    let pod = pods.first;
    let own = template_container(set.template, refusal.container);
    let image = own.map_or(set.template.pod.get("containers"), |container| container.get("image"));
    // While it backs off, some kubelets leave the error itself to an Event.
    let events = diagnoser.events_about(&pod.uid);
    let error = events
        .into_iter()
        .find(|event| event.message.starts_with("Failed to pull") && event.is_about_container(refusal.container));
    let error = error.filter(|_| !refusal.message.contains("fail"));
    let said = format!("{} {}", refusal.message, error.map_or("", |event| &event.message)).to_lowercase();
    let since = pod.status.last_change().or(pod.created);

    let state = pull_patience(refusal.reason, &said)
        .map_or(State::Stuck, |patience| diagnoser.starting_or_stuck(patience, since));
    let fix = if is_busy(&said) {
        "wait, since the kubelet tries again; or pull from a mirror"
    } else {
        "correct the image's name or tag, push the image, or add an imagePullSecret"
    };
    let symptom = match image.str() {
        Some(name) => format!("{} cannot pull the image {}", pods.subject(), Quoted(name)),
        None => format!("{} cannot pull the image of the container {}", pods.subject(), Quoted(refusal.container)),
    };
    Observation::new(CauseKind::Image, Stage::Startup, state, symptom)
        .at(image)
        .fix(fix)
        .seen([quote(pod, refusal)])
        .seen(error.map(Evidence::from_event))
}

fn refused(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: PodGroup<'_>, refusal: &Refusal<'_>) -> Observation {
    let container = container_field(set.template, refusal.container);
    let symptom = format!("{} cannot start the container {}", pods.subject(), Quoted(refusal.container));
    let since = pods.first.status.last_change().or(pods.first.created);
    let observe = |state| {
        Observation::new(refusal.kind, Stage::Startup, state, symptom).at(container).seen([quote(pods.first, refusal)])
    };
    if refusal.kind == CauseKind::Reference {
        let state = diagnoser.starting_or_stuck(patience::MISSING_OBJECT, since);
        return observe(state)
            .because("it needs something that does not exist")
            .at(quoted_reference(container, refusal.message).unwrap_or(container))
            .fix("create what is missing, or correct its name");
    }
    if refusal.message.contains("runAsNonRoot") || refusal.message.contains("non-root") {
        let user = container.get("securityContext").get("runAsUser");
        return observe(State::Stuck)
            .because("it would run as root, and runAsNonRoot forbids that")
            .at(user)
            .fix("set runAsUser to a number other than 0");
    }
    // The runtime's own errors, and a kubelet that has yet to fetch a Secret, often pass.
    let may_pass = refusal.reason == "CreateContainerError" || refusal.message.contains("timed out");
    let state = if may_pass { diagnoser.starting_or_stuck(patience::API_ERROR, since) } else { State::Stuck };
    observe(state).fix("change the container as the kubelet says")
}

/// The name or the key that the kubelet misses. This needs no right to read Secrets or ConfigMaps.
fn quoted_reference<'a>(container: Field<'a>, message: &str) -> Option<Field<'a>> {
    for (kind, key_ref, whole_ref) in
        [("Secret", "secretKeyRef", "secretRef"), ("ConfigMap", "configMapKeyRef", "configMapRef")]
    {
        let of_keys = container.get("env").each("valueFrom").map(|source| source.get(key_ref));
        for reference in of_keys.chain(container.get("envFrom").each(whole_ref)).filter_map(Field::present) {
            let (name, key) = (reference.get("name"), reference.get("key"));
            if message.contains(&format!("{} \"{}\" not found", kind.to_lowercase(), name.text())) {
                return Some(name);
            }
            if message.contains(&format!("key {} in {kind} ", key.text()))
                && message.ends_with(&format!("/{}", name.text()))
            {
                return Some(key);
            }
        }
    }
    None
}

fn slow(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: PodGroup<'_>, container: &ContainerStatus) -> Observation {
    let (name, since) = (Quoted(&container.name), container.state.started());
    let field = container_field(set.template, &container.name);
    let (reason, field) = match container.role {
        Role::Init => (format!("the init container {name} has been running{}", diagnoser.for_how_long(since)), field),
        _ => (
            format!("the container {name} has not passed its startupProbe{}", diagnoser.for_how_long(since)),
            field.get("startupProbe"),
        ),
    };
    let log = LogSource { pod: pods.first.name.clone(), container: container.name.clone(), is_previous: false };
    let symptom = format!("{} not started", pods.with_verb("has", "have"));
    let observation = Observation::new(
        CauseKind::Startup,
        Stage::Startup,
        diagnoser.starting_or_stuck(patience::SLOW_START, since),
        symptom,
    )
    .because(reason)
    .at(field)
    .fix(format!("read the log to see what it waits for: {}", log.command(diagnoser.namespace)))
    .seen([Evidence::new("Pod", &pods.first.name, &format!("{} is running", container.name))]);
    Observation { log_sources: vec![log], ..observation }
}

/// Only Events tell of a pod's network and devices. Once it has its sandbox, they have been overcome.
fn without_a_sandbox(diagnoser: Diagnoser<'_>, pods: PodGroup<'_>) -> Option<Observation> {
    let pod = Some(pods.first).filter(|pod| !pod.status.has_sandbox)?;
    let event =
        diagnoser.events_about(&pod.uid).into_iter().find(|event| SANDBOX_EVENTS.contains(&event.reason.as_str()))?;
    let state = diagnoser.starting_or_stuck(patience::POD_SETUP, pod.status.scheduled_at.or(pod.created));
    let symptom =
        format!("{} cannot be set up on the node {}", pods.subject(), pod.node.as_deref().unwrap_or_default());
    let observation = Observation::new(CauseKind::Kubelet, Stage::Startup, state, symptom);
    Some(observation.fix("show the kubelet's error to an admin").seen([Evidence::from_event(event)]))
}
