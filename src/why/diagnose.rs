//! The walk through one job, from its queue down to its containers.

use std::collections::BTreeMap;

use super::context::Context;
use super::diagnoser::Diagnoser;
use super::diagnosis::{Diagnosis, DoomedClaim, Evidence, Holdings, PodCounts, State};
use super::observation::Observation;
use super::patience;
use super::predictions::Predictions;
use super::stages::{
    crash, creation, dependency, device_claims, gates, lingering, node_failure, queue, scheduling, startup, volumes,
};
use crate::api::Quantity;
use crate::finding::{CauseKind, Stage};
use crate::workload::{Expansion, LiveSet, LiveWorkload, Outcome, Workload, progress};

/// An observation, and the position of the pod set that it is about.
type Seen = (Option<usize>, Observation);

pub fn diagnose(expansion: &Expansion<'_>, namespace: &str, context: &Context<'_>) -> Diagnosis {
    expansion.with_workload(|workload| diagnose_expanded(workload, expansion, namespace, context))
}

fn diagnose_expanded(
    workload: Workload<'_>,
    expansion: &Expansion<'_>,
    namespace: &str,
    context: &Context<'_>,
) -> Diagnosis {
    let job = LiveWorkload::find(workload, namespace, context.store, &context.facts);
    let diagnoser = Diagnoser { context, facts: &context.facts, namespace, job: &job };
    let lifecycle = workload.lifecycle();
    let pods = pod_counts(diagnoser);
    let (state, observations) = match lifecycle.outcome {
        Some(Outcome::Succeeded) => (State::Succeeded, Vec::new()),
        Some(Outcome::Failed) => (State::Failed, vec![crash::explain_failure(diagnoser)]),
        None => match expansion.gap.as_ref().filter(|_| !job.is_held_back()) {
            Some(gap) => creation::without_a_template(diagnoser, gap),
            None => unfinished(diagnoser, pods),
        },
    };
    Diagnosis {
        object: workload.title(),
        namespace: namespace.to_owned(),
        state,
        causes: observations.into_iter().map(|observation| observation.into_cause(&expansion.origins)).collect(),
        pods,
        holds: holdings(&job),
        restarts: lifecycle.restarts,
        attempts: diagnoser.attempts(),
        claims_deleted_with_it: claims_deleted_with(workload),
        created_at: job.created,
    }
}

fn unfinished(diagnoser: Diagnoser<'_>, pods: PodCounts) -> (State, Vec<Observation>) {
    let workload = diagnoser.job.workload;
    if diagnoser.job.sets.is_empty() && !workload.is_suspended() {
        let symptom = "it has no pods of its own, so jobgate cannot tell how it is doing";
        let unseen = Observation::new(CauseKind::Unknown, Stage::Creation, State::Starting, symptom);
        return (State::Starting, vec![unseen.fix("read its status with kubectl describe")]);
    }
    if diagnoser.job.sets.iter().all(|set| set.template.pod_count() == 0 && set.live_pods().next().is_none())
        && !workload.is_suspended()
    {
        let idle =
            Observation::new(CauseKind::Held, Stage::Creation, State::Waiting, "it is set to run no pods of its own");
        return (State::Waiting, vec![idle.fix("if it should run some, raise its number of pods")]);
    }
    let about_the_job = |observation: Option<Observation>| observation.map(|it| (None, it)).into_iter().collect();
    let (is_running, seen): (bool, Vec<Seen>) = if diagnoser.job.is_held_back() {
        (false, about_the_job(queue::explain(diagnoser)))
    } else if workload.runs_elsewhere() {
        (progress::is_active(&progress::by_set(workload)), about_the_job(creation::other_controller(diagnoser)))
    } else if !diagnoser.sees_pods() {
        let sets = progress::by_set(workload);
        let is_ready = sets.iter().all(|progress| progress.ready_or_done() >= progress.set.replicas.value);
        (is_ready, Vec::new())
    } else {
        (has_enough_running(diagnoser, pods), walk(diagnoser))
    };

    // Without the pods, nothing shows how far the job has got, so no prediction can be placed.
    let can_predict = workload.is_suspended() || diagnoser.sees_pods();
    let mut predictions = if can_predict { Predictions::new(diagnoser) } else { Predictions::default() };
    let mut observations: Vec<Observation> =
        seen.into_iter().map(|(set, it)| predictions.explain(it, set, diagnoser)).collect();
    // One refusal keeps an operator from going on to its other sets, so each of them quotes it.
    let placed: Vec<String> =
        observations.iter().filter(|it| it.field.is_some()).filter_map(Observation::quoted_object).collect();
    observations.retain(|it| {
        it.field.is_some()
            || it.stage != Stage::Creation
            || it.quoted_object().is_none_or(|object| !placed.contains(&object))
    });
    let foreseen = predictions.into_observations(&observations, diagnoser);
    // The training operator writes no status while its first pod is refused, and the Events expire.
    let creates_pods_itself = workload.is_custom_resource() && workload.pod_sets().all(|set| set.job_spec.is_none());
    if creates_pods_itself && foreseen.iter().any(|it| it.stage == Stage::Creation && it.state == State::Stuck) {
        observations.retain(|it| {
            it.stage != Stage::Creation || it.kind != CauseKind::Held || it.field.is_some() || !it.evidence.is_empty()
        });
    }
    observations.extend(foreseen);
    // The other stages have a patience of their own. A failure explains only the pause before the next try.
    let is_under_way =
        |it: &Observation| it.state == State::Starting && it.kind != CauseKind::Crash && !it.evidence.is_empty();
    let is_explained = observations.iter().any(|it| it.state <= State::Waiting || is_under_way(it));
    if !is_running && !is_explained {
        observations.extend(silence(diagnoser));
    }

    // What was seen comes before what is only foreseen, and an earlier stage before a later.
    observations.sort_by_key(|it| (it.state, it.evidence.is_empty() && it.stage > Stage::Queue, it.stage, it.kind));
    let at_best = if is_running { State::Running } else { State::Starting };
    // Pods that take turns wait for each other, and the job runs all the same.
    let counts = |state: &State| !is_running || *state == State::Stuck;
    let worst = observations.iter().map(|it| it.state).filter(counts).min();
    (worst.map_or(at_best, |worst| worst.min(at_best)), observations)
}

fn walk(diagnoser: Diagnoser<'_>) -> Vec<Seen> {
    if let Some(untouched) = creation::untouched(diagnoser) {
        return vec![(None, untouched)];
    }
    let mut seen = Vec::new();
    for (position, set) in diagnoser.job.sets.iter().enumerate() {
        let observations = match set.awaits {
            Some(_) => Vec::from_iter(dependency::explain(diagnoser, set)),
            None => walk_set(diagnoser, set),
        };
        seen.extend(observations.into_iter().map(|observation| (Some(position), observation)));
    }
    seen.extend(crash::explain(diagnoser).map(|observation| (None, observation)));
    seen
}

fn walk_set<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let stages = [
        creation::explain,
        gates::explain,
        volumes::explain,
        device_claims::explain,
        scheduling::explain,
        startup::explain,
        node_failure::explain,
        lingering::explain,
    ];
    let mut observations: Vec<Observation> = stages.into_iter().flat_map(|explain| explain(diagnoser, set)).collect();
    if set.has_its_minimum() {
        for lack_of_room in observations
            .iter_mut()
            .filter(|it| matches!(it.kind, CauseKind::Nodes | CauseKind::Deadlock | CauseKind::Quota))
        {
            lack_of_room.state = lack_of_room.state.max(State::Waiting);
        }
    }
    observations
}

/// A gang runs when all of its pods do. Other pods may take turns.
fn has_enough_running(diagnoser: Diagnoser<'_>, pods: PodCounts) -> bool {
    let job = diagnoser.job;
    let is_whole = |set: &LiveSet<'_>| {
        let counts = set_counts(diagnoser, set);
        counts.running == counts.wanted || set.takes_turns() || set.has_its_minimum()
    };
    pods.running > 0 && (!job.workload.is_gang() || job.due_sets().all(is_whole))
}

/// Nothing has moved for a long time, and nothing says why.
fn silence(diagnoser: Diagnoser<'_>) -> Option<Observation> {
    let job = diagnoser.job;
    let last_move = job.last_change();
    if !diagnoser.has_run_out(patience::SILENCE, last_move) {
        return None;
    }
    // A large image may take long to pull, so pods that have a node get more time.
    let has_nodes = job.due_sets().all(|set| set.stage() >= Stage::Startup) && job.pods().any(|pod| pod.is_live());
    let awaits_a_placer = job.pods().any(|pod| pod.is_live() && gates::awaits_a_placer(pod));
    let state = if !diagnoser.sees_pods() || job.workload.runs_elsewhere() {
        State::Starting
    } else if has_nodes || awaits_a_placer {
        diagnoser.starting_or_stuck(patience::SLOW_START, last_move)
    } else {
        State::Stuck
    };
    let mut uids = job.pods().map(|pod| pod.uid.as_str()).chain([job.uid]);
    let complaint = uids.find_map(|uid| diagnoser.newest_warning(uid)).map(Evidence::from_event);
    let symptom = format!("not all of its pods run, and nothing has changed{}", diagnoser.for_how_long(last_move));
    let fix = "ask an admin to read the logs of the job's controller, and of the kubelet on the pods' nodes";
    Some(Observation::new(CauseKind::Unknown, Stage::Running, state, symptom).fix(fix).seen(complaint))
}

fn set_counts(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>) -> PodCounts {
    let count = |pods: usize| i64::try_from(pods).unwrap_or(i64::MAX);
    let does_work =
        |pod: &_| diagnoser.dead_node(pod).is_none() && !lingering::has_only_helpers_left(set.template, pod);
    // A Job that has failed wants no pod, but a job that will create it again does.
    let is_over = diagnoser.job.workload.lifecycle().outcome.is_some();
    let failed_jobs = set
        .jobs
        .iter()
        .filter(|live| live.job.failure.is_some() && live.job.uid != diagnoser.job.uid && !live.job.is_deleted);
    let to_replace =
        if is_over { 0 } else { count(failed_jobs.count()).saturating_mul(set.template.replica_size.value) };
    PodCounts {
        wanted: set.missing_pods().saturating_add(count(set.live_pods().count())).max(to_replace),
        running: count(set.live_pods().filter(|pod| pod.status.is_running() && does_work(pod)).count()),
    }
}

fn pod_counts(diagnoser: Diagnoser<'_>) -> PodCounts {
    let mut total = PodCounts::default();
    for counts in diagnoser.job.due_sets().map(|set| set_counts(diagnoser, set)) {
        total.wanted = total.wanted.saturating_add(counts.wanted);
        total.running = total.running.saturating_add(counts.running);
    }
    total
}

fn holdings(job: &LiveWorkload<'_>) -> Holdings {
    let mut accelerators: BTreeMap<&str, Quantity> = BTreeMap::new();
    let requests = job.pods().filter(|pod| pod.holds_a_node()).flat_map(|pod| pod.requests.iter());
    for (resource, amount) in requests.filter(|(resource, _)| resource.contains('/')) {
        let sum = accelerators.entry(resource).or_default();
        *sum = *sum + amount;
    }
    let quota = job.queue_entry.into_iter().flat_map(|entry| &entry.quota);
    Holdings {
        accelerators: accelerators.into_iter().map(|(resource, sum)| (resource.to_owned(), sum.to_string())).collect(),
        kueue_quota: quota.map(|(resource, sum)| (resource.clone(), sum.to_string())).collect(),
    }
}

fn claims_deleted_with(workload: Workload<'_>) -> Vec<DoomedClaim> {
    let claims = workload.claims().into_iter();
    claims.filter_map(|claim| Some(DoomedClaim { field: claim.retention_path?, name: claim.name })).collect()
}
