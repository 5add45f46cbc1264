//! Containers that fail, pods that are killed, and jobs that restart.

use std::collections::BTreeSet;

use super::disruptions;
use super::pod_failures::{self, Failure};
use crate::api::pod_status::{ContainerStatus, Termination};
use crate::api::{SignedDuration, Timestamp};
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::{Quoted, counted, times};
use crate::why::attempt::{self, Attempt};
use crate::why::diagnoser::{Diagnoser, container_field, template_container};
use crate::why::diagnosis::{Evidence, LogSource, State};
use crate::why::observation::Observation;
use crate::why::{error_line, patience};

/// This many failures in a row are no accident.
const REPEATED: i64 = 3;
/// A run that lasts this long has got somewhere. It is also when the kubelet forgets a container's crashes.
const STEADY: SignedDuration = SignedDuration::from_mins(10);
/// A run this short says nothing of whether the fault is gone.
const BRIEF: SignedDuration = SignedDuration::from_mins(1);
const MAX_PEER_LOGS: usize = 16;
/// Why a kubelet turns a pod away before it starts anything. Most end in a resource's name.
const TURNED_AWAY: [&str; 9] = [
    "OutOf",
    "NodeAffinity",
    "NodePorts",
    "NodeName",
    "UnexpectedAdmissionError",
    "Sysctl",
    "AppArmor",
    "TopologyAffinityError",
    "PodOS",
];

fn observe(state: State, symptom: impl Into<String>) -> Observation {
    Observation::new(CauseKind::Crash, Stage::Running, state, symptom)
}

/// For a job that has failed for good.
pub fn explain_failure(diagnoser: Diagnoser<'_>) -> Observation {
    describe(diagnoser, &pod_failures::all(diagnoser.job), State::Failed).unwrap_or_else(|| {
        let gone =
            Observation::new(CauseKind::Unknown, Stage::Running, State::Failed, "it failed, and its pods are gone");
        gone.fix("run it again, and run jobgate why while it runs")
            .seen(diagnoser.newest_warning(diagnoser.job.uid).map(Evidence::from_event))
    })
}

/// For a job that goes on. `None` if it never failed, or has run steadily since.
pub fn explain(diagnoser: Diagnoser<'_>) -> Option<Observation> {
    let failures = pod_failures::all(diagnoser.job);
    describe(diagnoser, &failures, state(diagnoser, &failures)?)
}

fn state(diagnoser: Diagnoser<'_>, failures: &[Failure<'_, '_>]) -> Option<State> {
    let job = diagnoser.job;
    let is_recent = |time: Option<Timestamp>| time.is_some_and(|time| diagnoser.context.clock.elapsed(time) < STEADY);
    let attempt = job.jobs().filter_map(|live| live.job.created).max();
    let is_down = |failure: &Failure<'_, '_>| match failure.pod.is_live() {
        true => !failure.pod.status.is_running(),
        false => failure.set.stage() != Stage::Running,
    };
    let has_failed_lately = failures.iter().any(|failure| is_recent(failure.time()));
    // The next try is about to come, or has only just begun.
    let has_no_steady_pod = !job.pods().any(|pod| {
        let since = pod.status.last_change();
        pod.is_live()
            && pod.status.is_running()
            && since.is_none_or(|since| diagnoser.context.clock.elapsed(since) >= BRIEF)
    });
    let has_no_success =
        !job.sets.iter().any(|set| set.takes_turns() && set.missing_pods() + set.live_pods().count() as i64 > 0);
    let keeps_failing =
        has_failed_lately && has_no_steady_pod && has_no_success && pod_failures::tries(job, failures) >= REPEATED;

    // The kubelet's own back-off makes three restarts of a container take at least as long.
    let is_looping = (keeps_failing || restarts_again_and_again(diagnoser, failures, attempt))
        && diagnoser.has_run_out(patience::CRASH_LOOP, job.created);
    // A launcher or a rank often fails until its peers are there.
    let has_not_begun = |pod: &JobPod| {
        pod.is_live() && pod.status.containers.iter().all(|it| it.state.started().is_none() && it.previous.is_none())
    };
    let lacks_peers = job.workload.is_gang() && job.pods().any(has_not_begun);
    if is_looping || (!lacks_peers && failures.iter().any(|failure| is_in_a_crash_loop(diagnoser, failure))) {
        return Some(State::Stuck);
    }
    if failures.iter().any(is_down) {
        return Some(State::Starting);
    }
    let has_lost_a_pod =
        job.jobs().any(|live| live.job.failure.is_some() || (live.job.failed_pods > 0 && live.missing_pods() > 0));
    (has_failed_lately || has_lost_a_pod || (job.restarts() > 0 && is_recent(attempt))).then_some(State::Running)
}

/// Whether its attempts have all been short, and the one that began at `attempt` has not clearly outlasted them.
fn restarts_again_and_again(
    diagnoser: Diagnoser<'_>,
    failures: &[Failure<'_, '_>],
    attempt: Option<Timestamp>,
) -> bool {
    let (restarts, now) = (diagnoser.job.restarts(), diagnoser.context.clock.now);
    let is_repeated =
        restarts >= REPEATED && restarts - disruptions::disrupted_attempts(diagnoser, failures) >= REPEATED;
    let Some(created) = diagnoser.job.created.filter(|_| is_repeated) else { return false };
    let attempt = attempt.unwrap_or(now);
    let usual = attempt.duration_since(created).as_secs() / restarts;
    usual < STEADY.as_secs() && now.duration_since(attempt).as_secs() < 2 * usual + BRIEF.as_secs()
}

fn is_in_a_crash_loop(diagnoser: Diagnoser<'_>, failure: &Failure<'_, '_>) -> bool {
    let Some((container, run)) = failure.container.filter(|_| failure.pod.is_live()) else { return false };
    let ran_for = run.ended.zip(run.started).map_or(SignedDuration::ZERO, |(end, start)| end.duration_since(start));
    if container.is_running() {
        // From its own start, because the kubelet may have waited minutes before this try.
        let started = container.state.started();
        let has_outlasted_it = started.is_some_and(|start| diagnoser.context.clock.elapsed(start) >= BRIEF + ran_for);
        return container.restarts >= REPEATED && ran_for < STEADY && !has_outlasted_it;
    }
    // The kubelet never waits this long between two tries.
    let is_overdue = container.waiting().is_some() && diagnoser.has_run_out(patience::SILENCE, run.ended);
    (container.restarts >= REPEATED && ran_for < STEADY) || is_overdue
}

fn describe(diagnoser: Diagnoser<'_>, failures: &[Failure<'_, '_>], state: State) -> Option<Observation> {
    let job = diagnoser.job;
    let failed_job =
        pod_failures::first_failed_job(job).and_then(|live| Some((&live.job.name, live.job.failure.as_ref()?)));
    if let Some((name, failure)) = failed_job.filter(|(_, failure)| failure.reason == "DeadlineExceeded") {
        let late = observe(state, format!("the Job {name} ran out of time, and its pods were stopped"));
        return Some(
            late.fix("raise activeDeadlineSeconds, or find what held it up")
                .seen([Evidence::from_condition("Job", name, failure)]),
        );
    }
    let attempts = diagnoser.attempts();
    // The pods that a restart kills say less than the record of the one that failed.
    let root = pod_failures::root(job, failures).filter(|root| root.pod.deleted.is_none() || attempts.is_empty());
    let mut observation = match (root, attempts.last()) {
        (Some(root), _) => failed_pod(diagnoser, root, state),
        (None, Some(last)) => recorded_failure(diagnoser, last, state),
        (None, None) => return without_pods(diagnoser, state),
    };
    if let Some(root) = root.filter(|_| !observation.log_sources.is_empty()) {
        observation.log_sources.extend(logs_of_peers(root, failures));
    }
    let mut remarks = Vec::new();
    if root.is_some() && failures.len() > 1 {
        remarks.push(format!("{} failed in all", counted(failures.len(), "pod")));
    }
    if job.restarts() > 0 {
        remarks.push(format!("the job has restarted {}", times(job.restarts())));
    }
    let suspect = match attempt::shared_node(&attempts) {
        Some((node, count)) => {
            remarks.push(format!("{count} of {} failed attempts were on the same node, {node}", attempts.len()));
            Some(node).filter(|node| has_pods_elsewhere(diagnoser, node))
        }
        None => only_node(diagnoser, failures).inspect(|node| remarks.push(format!("every failure was on {node}"))),
    };
    if let Some(node) = suspect {
        observation.fix = format!("ask an admin to check the node {node}; or {}", observation.fix);
    }
    Some(Observation { remark: remarks.join("; "), ..observation })
}

fn failed_pod(diagnoser: Diagnoser<'_>, failure: &Failure<'_, '_>, state: State) -> Observation {
    let pod = failure.pod;
    let place = format!("the pod {} on {}", pod.name, pod.node.as_deref().unwrap_or("no node"));
    if let Some(disruption) = &pod.status.disruption {
        let said = Evidence::from_condition("Pod", &pod.name, disruption);
        if TURNED_AWAY.iter().any(|reason| disruption.reason.starts_with(reason)) {
            let refused =
                Observation::new(CauseKind::Kubelet, Stage::Startup, state, format!("the kubelet refused {place}"));
            return refused.fix("change the pod as the kubelet says, or keep it off that node").seen([said]);
        }
        return observe(state, format!("{place} was evicted"))
            .fix("fix what the reason names, or let the job retry")
            .seen([said]);
    }
    match failure.container {
        Some((container, run)) => failed_container(diagnoser, failure, container, run, state, &place),
        None => observe(state, format!("{place} failed"))
            .fix(format!("read its Events: kubectl describe pod -n {} {}", diagnoser.namespace, pod.name)),
    }
}

fn failed_container(
    diagnoser: Diagnoser<'_>,
    failure: &Failure<'_, '_>,
    container: &ContainerStatus,
    run: &Termination,
    state: State,
    place: &str,
) -> Observation {
    let pod = failure.pod;
    let field = container_field(failure.set.template, &container.name);
    let restarts = if container.restarts > 0 {
        format!(", and has restarted {}", times(container.restarts))
    } else {
        String::new()
    };
    let said = format!("{}, exit code {}: {}", run.reason, run.exit_code, run.message);
    let failed = |what: &str| {
        let symptom = format!("the container {} of {place} {what}{restarts}", Quoted(&container.name));
        observe(state, symptom).seen([Evidence::new("Pod", &pod.name, said.trim_end_matches([':', ' ']))])
    };
    if matches!(run.reason.as_str(), "StartError" | "ContainerCannotRun") {
        let not_started = failed("could not be started")
            .at(field.get("command"))
            .fix("correct the command, or use an image that has it");
        return explained_by(not_started, &run.message);
    }
    let log = LogSource::of_last_failure(pod, container);
    let observation = if run.reason == "OOMKilled" {
        failed("ran out of memory")
            .at(field.get("resources").get("limits").get("memory"))
            .fix("raise its memory limit, or make it use less")
    } else if let Some((probe, event)) = fatal_probe(diagnoser, failure, &container.name, run) {
        let fix = match probe {
            "startupProbe" => "raise the startupProbe's failureThreshold, or correct the probe",
            _ => "if it starts slowly, add a startupProbe that allows for that; otherwise correct the livenessProbe",
        };
        let killed = failed(&format!("was killed by its {probe}"))
            .at(field.get(probe))
            .fix(fix)
            .seen([Evidence::from_event(event)]);
        Observation { kind: CauseKind::Startup, ..killed }
    } else {
        let exited = failed(&format!("exited with {}", run.exit_code))
            .at(field)
            .fix(format!("read the log: {}", log.command(diagnoser.namespace)));
        // Under `FallbackToLogsOnError`, the message is the end of the log.
        explained_by(exited, &run.message)
    };
    Observation { log_sources: vec![log], ..observation }
}

/// The logs of the first few other pods that failed. One of them has the error if the root only lost a peer.
fn logs_of_peers(root: &Failure<'_, '_>, failures: &[Failure<'_, '_>]) -> Vec<LogSource> {
    let mut peers: Vec<&Failure<'_, '_>> = failures.iter().filter(|other| other.pod.name != root.pod.name).collect();
    let gap = |peer: &Failure<'_, '_>| peer.time().zip(root.time()).map(|(a, b)| a.duration_since(b).abs());
    peers.sort_by_key(|peer| gap(peer));
    peers
        .iter()
        .filter_map(|peer| Some(LogSource::of_last_failure(peer.pod, peer.container?.0)))
        .take(MAX_PEER_LOGS)
        .collect()
}

/// Adds what a line from the log means, if jobgate knows it.
fn explained_by(observation: Observation, log: &str) -> Observation {
    match error_line::find(log).and_then(|line| line.known) {
        Some(known) => observation.because(known.meaning).fix(known.fix),
        None => observation,
    }
}

/// The probe for whose failure the kubelet stopped this run.
fn fatal_probe<'a>(
    diagnoser: Diagnoser<'a>,
    failure: &Failure<'_, '_>,
    container: &str,
    run: &Termination,
) -> Option<(&'static str, &'a Event)> {
    let was_signalled = matches!(run.exit_code, 0 | 137 | 143);
    let events =
        diagnoser.events_about(&failure.pod.uid).into_iter().filter(|event| event.is_about_container(container));
    // The kubelet drops repeated Events, so one from an earlier run of a loop counts too.
    let mut events = events.filter(|event| failure.restarts() > 0 || event.last_seen >= run.started);
    events.find_map(|event| {
        let said = event.message.to_lowercase();
        let is_fatal = event.reason == "Killing" || (event.reason == "Unhealthy" && was_signalled);
        let probes = [("liveness probe", "livenessProbe"), ("startup probe", "startupProbe")];
        probes.into_iter().find(|(words, _)| is_fatal && said.contains(words)).map(|(_, probe)| (probe, event))
    })
}

fn recorded_failure(diagnoser: Diagnoser<'_>, attempt: &Attempt, state: State) -> Observation {
    let mut observation = observe(state, attempt.describe());
    let name = attempt.container.as_deref().unwrap_or_default();
    let container = diagnoser.job.sets.iter().filter_map(|set| template_container(set.template, name));
    // Several sets may have a container of that name, and the record does not say whose it was.
    let container = Some(container.collect::<Vec<_>>()).filter(|all| all.len() == 1).and_then(|mut all| all.pop());
    if attempt.reason == "OOMKilled" {
        observation.field = container.map(|it| it.get("resources").get("limits").get("memory").path());
        return observation.fix("raise its memory limit, or make it use less");
    }
    observation.field = container.map(|container| container.path());
    match &attempt.log {
        Some(line) => explained_by(observation.fix("fix the error that the last attempt's log shows"), line),
        None => observation.fix(
            "follow the pods' logs while they run, because the failed pod is gone; an admin can have the error recorded with watcher.logs",
        ),
    }
}

/// The failed pods are gone, as they are after each restart of a JobSet.
fn without_pods(diagnoser: Diagnoser<'_>, state: State) -> Option<Observation> {
    let job = diagnoser.job;
    let failed_job =
        pod_failures::first_failed_job(job).and_then(|live| Some((&live.job.name, live.job.failure.as_ref()?)));
    let of_event = || {
        diagnoser
            .events_about(job.uid)
            .into_iter()
            .find(|event| event.message.contains("failed job"))
            .map(Evidence::from_event)
    };
    let evidence = failed_job.map(|(name, failure)| Evidence::from_condition("Job", name, failure)).or_else(of_event);
    let observation = match failed_job {
        _ if job.restarts() > 0 => unrecorded_restarts(diagnoser, state),
        Some((name, _)) if state == State::Failed => {
            let fix = if job.sets.iter().all(|set| set.template.restart_policy == "Never") {
                "run it again, and read the logs before something deletes the pods"
            } else {
                "run it again with restartPolicy: Never, which keeps failed pods and their logs"
            };
            observe(state, format!("the Job {name} failed, and its pods are gone")).fix(fix)
        }
        Some((name, _)) => {
            observe(state, format!("the Job {name} failed")).fix("wait for its controller to restart or end the job")
        }
        None => return None,
    };
    Some(observation.seen(evidence))
}

fn unrecorded_restarts(diagnoser: Diagnoser<'_>, state: State) -> Observation {
    let (restarts, preempted) = (diagnoser.job.restarts(), disruptions::preempted_attempts(diagnoser));
    if preempted == restarts {
        return observe(state, format!("a pod was preempted, and the job has restarted {}", times(restarts)))
            .fix("let it retry, or ask an admin for a higher priority");
    }
    let failed = observe(state, format!("a pod failed, and the job has restarted {}", times(restarts)))
        .fix("follow the pods' logs while they run, because each restart deletes them");
    let remark = if preempted > 0 { format!("a preemption caused {preempted} of the restarts") } else { String::new() };
    Observation { remark, ..failed }
}

/// The node of every failure, if there are several, and the job also has pods elsewhere.
fn only_node<'a>(diagnoser: Diagnoser<'_>, failures: &[Failure<'a, '_>]) -> Option<&'a str> {
    let nodes: BTreeSet<&str> = failures.iter().filter_map(|failure| failure.pod.node.as_deref()).collect();
    let is_repeated = failures.len() > 1 || failures.iter().any(|failure| failure.restarts() > 1);
    let node = *nodes.first().filter(|_| nodes.len() == 1 && is_repeated)?;
    has_pods_elsewhere(diagnoser, node).then_some(node)
}

fn has_pods_elsewhere(diagnoser: Diagnoser<'_>, node: &str) -> bool {
    diagnoser.job.pods().any(|pod| pod.node.as_deref().is_some_and(|other| other != node))
}
