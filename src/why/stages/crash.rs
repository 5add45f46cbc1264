//! Containers that fail, pods that are killed, and JobSets that restart.

use std::collections::BTreeSet;

use crate::api::pod_status::{ContainerStatus, Phase, Termination};
use crate::api::{SignedDuration, Timestamp};
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::{Quoted, counted};
use crate::why::diagnoser::{Diagnoser, container_named};
use crate::why::diagnosis::{Cause, Evidence, LogSource, State};
use crate::workload::LiveSet;

/// This many failures are no accident.
const REPEATED: i64 = 3;
/// A run that lasts this long has got somewhere. It is also when the kubelet forgets a container's crashes.
const STEADY: SignedDuration = SignedDuration::from_mins(10);
/// A run this short says nothing of whether the fault is gone.
const BRIEF: SignedDuration = SignedDuration::from_mins(1);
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

struct Failure<'a, 'g> {
    group: &'g LiveSet<'a>,
    pod: &'a JobPod,
    ending: Option<Ending<'a>>,
}

/// A run of a container that went wrong.
#[derive(Clone, Copy)]
struct Ending<'a> {
    container: &'a ContainerStatus,
    run: &'a Termination,
}

pub fn explain(diagnoser: &mut Diagnoser<'_>, has_failed: bool) {
    let job = diagnoser.job;
    let mut failures: Vec<Failure<'_, '_>> = Vec::new();
    for group in &job.sets {
        // A pod that is deleted is killed, and that is no failure of its own.
        for pod in group.pods.iter().copied().filter(|pod| {
            pod.deleted.is_none()
                || pod.status.disruption.is_some()
                || pod.status.phase == Phase::Failed && job.restarts() > 0
        }) {
            let ending = pod
                .status
                .telling_containers()
                .filter_map(|container| Some(Ending { container, run: container.failure()? }))
                .min_by_key(|ending| ending.run.ended);
            if ending.is_some() || pod.status.phase == Phase::Failed {
                failures.push(Failure { group, pod, ending });
            }
        }
    }
    // Those killed with the rest of their gang in the same second come after the one that exited by itself.
    let first = failures.iter().min_by_key(|failure| {
        let is_killed =
            failure.ending.is_none_or(|ending| ending.run.exit_code > 128 && ending.run.reason != "OOMKilled");
        (failure.ending.and_then(|ending| ending.run.ended).or(failure.pod.created), is_killed)
    });
    let state = if has_failed { Some(State::Failed) } else { state_of(diagnoser, &failures) };
    let Some(state) = state else { return };
    let Some(mut cause) = first.map(|first| of_pod(first, state)).or_else(|| of_jobs(diagnoser, state)) else { return };

    if failures.len() > 1 {
        cause.message += &format!("; it is the first of {} that failed", counted(failures.len(), "pod"));
    }
    if job.restarts() > 0 && first.is_some() {
        cause.message += &format!("; the JobSet has restarted {}", times(job.restarts()));
    }
    if let Some(node) = only_node(diagnoser, &failures) {
        cause.message += &format!("; every failure was on {node}");
        cause.fix = format!("look at {node}, and cordon it if it is at fault; or {}", cause.fix);
    }
    diagnoser.add(cause, first.map(|first| first.group), Stage::Startup);
}

fn times(count: i64) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
}

fn count_of(failures: &[Failure<'_, '_>]) -> i64 {
    failures
        .iter()
        .map(|failure| failure.ending.map_or(1, |ending| ending.container.restarts.max(1)))
        .fold(0, i64::saturating_add)
}

/// Whether its attempts have all been short, and the one that began at `attempt` has not clearly outlasted them.
fn is_in_a_restart_loop(diagnoser: &Diagnoser<'_>, attempt: Option<Timestamp>) -> bool {
    let (restarts, now) = (diagnoser.job.restarts(), diagnoser.context.now);
    let Some(created) = diagnoser.job.created.filter(|_| restarts >= REPEATED) else { return false };
    let attempt = attempt.unwrap_or(now);
    let usual = attempt.duration_since(created).as_secs() / restarts;
    usual < STEADY.as_secs() && now.duration_since(attempt).as_secs() < 2 * usual + BRIEF.as_secs()
}

/// `None` if there is nothing to say: it never failed, or has run steadily since.
fn state_of(diagnoser: &Diagnoser<'_>, failures: &[Failure<'_, '_>]) -> Option<State> {
    let job = diagnoser.job;
    let is_recent =
        |time: Option<Timestamp>| time.is_some_and(|time| diagnoser.context.now.duration_since(time) < STEADY);
    let members = || job.sets.iter().flat_map(|group| &group.jobs);
    let attempt = members().filter_map(|member| member.job.created).max();
    if is_in_a_restart_loop(diagnoser, attempt) {
        return Some(State::Stuck);
    }

    let is_down = |failure: &&Failure<'_, '_>| {
        if failure.pod.is_live() { !failure.pod.status.is_running() } else { failure.group.stage() != Stage::Running }
    };
    let is_looping = |Failure { pod, ending, .. }: &Failure<'_, '_>| {
        let is_backing_off = pod
            .status
            .telling_containers()
            .filter_map(ContainerStatus::waiting)
            .any(|(reason, _)| reason == "CrashLoopBackOff");
        let has_just_ended =
            |ending: Ending<'_>| ending.run.ended.is_some_and(|at| diagnoser.context.now.duration_since(at) < BRIEF);
        let fails_again = ending.is_some_and(|ending| {
            ending.container.restarts >= 2 && (!pod.status.is_running() || has_just_ended(ending))
        });
        pod.is_live() && (is_backing_off || fails_again)
    };
    let has_failed_lately = failures
        .iter()
        .any(|failure| is_recent(failure.ending.and_then(|ending| ending.run.ended).or(failure.pod.created)));
    let has_no_pod_left_that_ran = !job.pods().any(|pod| pod.status.is_running());
    let is_down = failures.iter().any(|failure| is_down(&failure));
    if failures.iter().any(is_looping)
        || (is_down && has_failed_lately && has_no_pod_left_that_ran && count_of(failures) >= REPEATED)
    {
        Some(State::Stuck)
    } else if is_down {
        Some(State::Starting)
    } else {
        let has_lost_a_pod = members()
            .any(|member| member.job.failure.is_some() || (member.job.failed_pods > 0 && member.missing_pods() > 0));
        (has_failed_lately || has_lost_a_pod || (job.restarts() > 0 && is_recent(attempt))).then_some(State::Running)
    }
}

fn of_pod(failure: &Failure<'_, '_>, state: State) -> Cause {
    let Failure { group, pod, ending } = failure;
    let place = format!("{} on {}", pod.name, pod.node.as_deref().unwrap_or("no node"));
    if let Some(disruption) = &pod.status.disruption {
        let is_turned_away = TURNED_AWAY.iter().any(|reason| disruption.reason.starts_with(reason));
        let (kind, what, fix) = if is_turned_away {
            (
                CauseKind::Kubelet,
                "was turned away by the kubelet",
                "change the pod as the kubelet says, or keep it off that node",
            )
        } else {
            (CauseKind::Crash, "was killed", "mend what the reason names, or let the job retry")
        };
        return Cause::new(kind, state, format!("{place} {what}"), fix)
            .seen([Evidence::from_condition("Pod", &pod.name, disruption)]);
    }
    let Some(ending) = ending else {
        return Cause::new(CauseKind::Crash, state, format!("{place} failed"), "see the pod's Events");
    };
    let container = container_named(group.template, &ending.container.name);
    let has_started = !matches!(ending.run.reason.as_str(), "StartError" | "ContainerCannotRun");
    let (what, at, fix) = if ending.run.reason == "OOMKilled" {
        let limit = container.get("resources").get("limits").get("memory");
        ("was killed for want of memory".to_owned(), limit, "raise its memory limit, or make it use less")
    } else if !has_started {
        (
            "could not be started".to_owned(),
            container.get("command"),
            "correct the command, or use an image that has it",
        )
    } else {
        (format!("exited with {}", ending.run.exit_code), container, "mend what its log shows")
    };
    let restarts = if ending.container.restarts > 0 {
        format!(", and has restarted {}", times(ending.container.restarts))
    } else {
        String::new()
    };
    let message = format!("the container {} of {place} {what}{restarts}", Quoted(&ending.container.name));
    let said = format!("{}, exit code {}: {}", ending.run.reason, ending.run.exit_code, ending.run.message);
    let mut cause = Cause::new(CauseKind::Crash, state, message, fix).at(at).seen([Evidence::new(
        "Pod",
        &pod.name,
        said.trim_end_matches([':', ' ']),
    )]);
    cause.log_source = has_started.then(|| LogSource {
        pod: pod.name.clone(),
        container: ending.container.name.clone(),
        is_previous: ending.container.termination().is_none(),
    });
    cause
}

/// The failed pods are gone, as they are after each restart of a JobSet.
fn of_jobs(diagnoser: &Diagnoser<'_>, state: State) -> Option<Cause> {
    let (job, restarts) = (diagnoser.job, diagnoser.job.restarts());
    let failed = job
        .sets
        .iter()
        .flat_map(|group| &group.jobs)
        .find_map(|member| Some((member.job, member.job.failure.as_ref()?)));
    let of_event = diagnoser
        .events_about(job.uid)
        .into_iter()
        .find(|event| event.message.contains("failed job"))
        .map(|event| Evidence::from_event(event));
    let evidence = failed.map(|(job, failure)| Evidence::from_condition("Job", &job.name, failure)).or(of_event);
    let (kind, message, fix) = match failed {
        Some((job, failure)) if failure.reason == "DeadlineExceeded" => (
            CauseKind::Crash,
            format!("{} ran out of time, and its pods were killed", job.name),
            "raise activeDeadlineSeconds, or find what held it up",
        ),
        _ if restarts > 0 => (
            CauseKind::Crash,
            format!("a pod fails and the JobSet restarts, {} so far", times(restarts)),
            "follow the pods' logs, since each restart deletes them",
        ),
        Some((job, _)) => (
            CauseKind::Crash,
            format!("{} failed, and its pods are gone", job.name),
            "run it again with restartPolicy: Never, which keeps failed pods",
        ),
        None if state == State::Failed => {
            (CauseKind::Unknown, "it failed, and its pods are gone".to_owned(), "run it again, and ask while it runs")
        }
        None => return None,
    };
    Some(Cause::new(kind, state, message, fix).seen(evidence))
}

/// The node of every failure, if there are several, and the job also has pods elsewhere.
fn only_node<'a>(diagnoser: &Diagnoser<'_>, failures: &[Failure<'a, '_>]) -> Option<&'a str> {
    let nodes: BTreeSet<&str> = failures.iter().filter_map(|failure| failure.pod.node.as_deref()).collect();
    let node = *nodes.first().filter(|_| nodes.len() == 1 && count_of(failures) > 1)?;
    diagnoser.job.pods().any(|pod| pod.node.as_deref().is_some_and(|other| other != node)).then_some(node)
}
