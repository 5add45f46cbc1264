//! The restarts of a job that a preemption or an eviction caused, and that so say nothing of the job.

use super::pod_failures::Failure;
use crate::api::{SignedDuration, Timestamp};
use crate::facts::event::{Event, PREEMPTED};
use crate::why::diagnoser::Diagnoser;

/// Pods that are preempted this close together were lost by one attempt.
const SAME_ATTEMPT: SignedDuration = SignedDuration::from_secs(5);

/// The watcher and the scheduler may both have recorded the same attempt, so their counts are not added.
pub fn attempts_ended(diagnoser: Diagnoser<'_>, failures: &[Failure<'_, '_>]) -> i64 {
    by_the_watcher(diagnoser, failures).max(by_the_scheduler(diagnoser))
}

/// The latest may not be recorded yet.
fn by_the_watcher(diagnoser: Diagnoser<'_>, failures: &[Failure<'_, '_>]) -> i64 {
    let attempts = diagnoser.attempts();
    let recorded = attempts.iter().filter(|attempt| attempt.was_disrupted()).count() as i64;
    let lacks_a_record = (attempts.len() as i64) < diagnoser.job.restarts();
    recorded + i64::from(lacks_a_record && failures.iter().any(Failure::is_disruption))
}

/// Its Events outlive the pods. Only their names, which begin with the pod's, still lead to the job.
fn by_the_scheduler(diagnoser: Diagnoser<'_>) -> i64 {
    let Diagnoser { facts, namespace, job, .. } = diagnoser;
    let mut times: Vec<Timestamp> = Vec::new();
    for set in &job.sets {
        let prefix = format!("{}-{}-", job.workload.name(), set.template.name);
        let events = facts.known_with_prefix::<Event>(namespace, &prefix);
        times.extend(events.iter().filter(|event| event.reason == PREEMPTED).filter_map(|event| event.first_seen));
    }
    // An earlier job may have had the same name.
    times.retain(|time| Some(*time) >= job.created);
    times.sort();
    times.chunk_by(|earlier, later| later.duration_since(*earlier) <= SAME_ATTEMPT).count() as i64
}
