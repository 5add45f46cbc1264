//! The failures of a job's pods, and which of them came first.

use std::collections::BTreeMap;

use crate::api::Timestamp;
use crate::api::pod_status::{ContainerStatus, Phase, Termination};
use crate::facts::job_pod::JobPod;
use crate::workload::{LiveJob, LiveSet, LiveWorkload};

const INDEX_LABEL: &str = "batch.kubernetes.io/job-completion-index";

pub struct Failure<'a, 's> {
    pub set: &'s LiveSet<'a>,
    pub pod: &'a JobPod,
    /// The container that failed first, and that run of it. `None` if the pod failed as a whole.
    pub container: Option<(&'a ContainerStatus, &'a Termination)>,
}

impl Failure<'_, '_> {
    pub fn time(&self) -> Option<Timestamp> {
        self.container.and_then(|(_, run)| run.ended).or(self.pod.created)
    }

    pub fn restarts(&self) -> i64 {
        self.container.map_or(0, |(container, _)| container.restarts)
    }

    /// Its pod was preempted or evicted, which says nothing of the job.
    pub fn is_disruption(&self) -> bool {
        self.pod.status.disruption.as_ref().is_some_and(|disruption| disruption.since.is_some())
    }

    fn was_killed(&self) -> bool {
        self.container.is_none_or(|(_, run)| run.exit_code > 128 && run.reason != "OOMKilled")
    }

    /// Whether the first rule of the Job's podFailurePolicy that matches its exit code ignores it.
    fn is_ignored(&self) -> bool {
        let (Some(job), Some((container, run))) = (self.set.template.job_spec, self.container) else { return false };
        let rule = job.get("podFailurePolicy").get("rules").items().find(|rule| {
            let codes = rule.get("onExitCodes");
            let is_listed = codes.get("values").items().any(|value| value.int() == Some(run.exit_code));
            let is_its_container = codes.get("containerName").str().is_none_or(|name| name == container.name);
            let is_disruption_rule =
                rule.get("onPodConditions").each("type").any(|kind| kind.text() == "DisruptionTarget");
            let matches_code =
                codes.exists() && is_its_container && is_listed == (codes.get("operator").text() == "In");
            matches_code || (is_disruption_rule && self.is_disruption())
        });
        rule.is_some_and(|rule| rule.get("action").text() == "Ignore")
    }
}

/// A container that a probe stops may exit with 0, and is started again all the same.
fn failed_run(container: &ContainerStatus) -> Option<&Termination> {
    let is_backing_off = container.waiting().is_some_and(|(reason, _)| reason == "CrashLoopBackOff");
    container.failure().or(container.previous.as_ref().filter(|_| is_backing_off))
}

pub fn all<'a, 's>(job: &'s LiveWorkload<'a>) -> Vec<Failure<'a, 's>> {
    let mut failures = Vec::new();
    for set in &job.sets {
        for pod in set.pods.iter().copied() {
            let has_failed = pod.status.phase == Phase::Failed;
            // A pod that is deleted is killed, and that is no failure of its own.
            let is_only_deleted =
                pod.deleted.is_some() && pod.status.disruption.is_none() && !(has_failed && job.restarts() > 0);
            let runs =
                pod.status.telling_containers().filter_map(|container| Some((container, failed_run(container)?)));
            let container = runs.min_by_key(|(_, run)| run.ended);
            if !is_only_deleted && pod.status.phase != Phase::Succeeded && (container.is_some() || has_failed) {
                failures.push(Failure { set, pod, container });
            }
        }
    }
    failures
}

pub fn first_failed_job<'a, 's>(job: &'s LiveWorkload<'a>) -> Option<&'s LiveJob<'a>> {
    let failed = job.jobs().filter(|live| live.job.failure.is_some());
    failed.min_by_key(|live| live.job.failure.as_ref().and_then(|failure| failure.since))
}

/// The one to blame: that which the Job's own condition names, or else the earliest that counted.
pub fn root<'f, 'a, 's>(job: &LiveWorkload<'a>, failures: &'f [Failure<'a, 's>]) -> Option<&'f Failure<'a, 's>> {
    let failed_job = first_failed_job(job).map(|live| live.job);
    let said = failed_job.and_then(|job| job.failure.as_ref()).map_or("", |failure| &failure.message);
    failures.iter().min_by_key(|failure| {
        let is_named = said.split([' ', '/']).any(|word| word == failure.pod.name);
        let is_in_another_job =
            failed_job.zip(failure.pod.owner.as_ref()).is_some_and(|(job, owner)| job.uid != owner.uid);
        // Those killed with the rest of their gang in the same second come after the one that exited by itself.
        (!is_named, failure.is_ignored(), is_in_another_job, failure.time(), failure.was_killed())
    })
}

/// The most times in a row that one piece of the work was tried and failed. Each index of each Job is a piece.
pub fn tries(job: &LiveWorkload<'_>, failures: &[Failure<'_, '_>]) -> i64 {
    // A suspension ends a series, because it deletes pods that might have succeeded.
    let resumed: BTreeMap<_, _> = job.jobs().map(|live| (&live.job.uid, live.job.resumed)).collect();
    let is_in_this_series = |pod: &JobPod| {
        let since = pod.owner.as_ref().and_then(|owner| resumed.get(&owner.uid));
        since.is_none_or(|since| pod.created >= *since)
    };
    let mut by_piece: BTreeMap<_, Vec<&Failure<'_, '_>>> = BTreeMap::new();
    for failure in failures.iter().filter(|it| !it.pod.is_live() && !it.is_disruption() && is_in_this_series(it.pod)) {
        let owner = failure.pod.owner.as_ref().map(|owner| &owner.title);
        by_piece.entry((owner, failure.pod.labels.get(INDEX_LABEL))).or_default().push(failure);
    }
    let mut most = 0;
    for ((_, index), ended) in by_piece {
        // Without an index, nothing says which pod replaced which. Each of those that run at once gets an equal share.
        let at_once = if index.is_some() { 1 } else { ended[0].set.template.replica_size.value };
        let share = ended.len().div_ceil(usize::try_from(at_once).unwrap_or(1).max(1));
        most = most.max(rounds(ended).min(share));
    }
    i64::try_from(most).unwrap_or(i64::MAX)
}

/// Pods that failed together are one round.
fn rounds(mut ended: Vec<&Failure<'_, '_>>) -> usize {
    ended.sort_by_key(|failure| failure.pod.created);
    let (mut rounds, mut end_of_round) = (0, None);
    for failure in ended {
        if rounds == 0 || (failure.pod.created.is_some() && failure.pod.created >= end_of_round) {
            rounds += 1;
        }
        end_of_round = end_of_round.max(failure.time());
    }
    rounds
}
