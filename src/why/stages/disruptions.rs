//! The restarts of a job that a preemption or an eviction caused, and that so say nothing of the job.

use super::pod_failures::Failure;
use crate::api::{SignedDuration, Timestamp};
use crate::facts::event::{Event, PREEMPTED};
use crate::why::diagnoser::Diagnoser;

/// Pods that are preempted this close together were lost by one attempt.
const SAME_ATTEMPT: SignedDuration = SignedDuration::from_secs(5);
const DEFAULT_BACKOFF_LIMIT: i64 = 6;

struct Preemption {
    time: Timestamp,
    /// How many pods its Job can lose without failing.
    backoff_limit: i64,
}

/// The latest may not be recorded yet.
pub fn disrupted_attempts(diagnoser: Diagnoser<'_>, failures: &[Failure<'_, '_>]) -> i64 {
    let attempts = diagnoser.attempts();
    let recorded = attempts.iter().filter(|attempt| attempt.was_disrupted()).count() as i64;
    let lacks_a_record = (attempts.len() as i64) < diagnoser.job.restarts();
    // The watcher and the scheduler may both have recorded the same attempt.
    recorded.max(preempted_attempts(diagnoser))
        + i64::from(lacks_a_record && failures.iter().any(Failure::is_disruption))
}

/// How many earlier attempts a preemption ended, by the scheduler's Events. Those outlive the pods.
pub fn preempted_attempts(diagnoser: Diagnoser<'_>) -> i64 {
    let Diagnoser { context, facts, namespace, job } = diagnoser;
    let this_attempt = job.jobs().filter_map(|live| live.job.created).max().unwrap_or(context.clock.now);
    let mut preemptions: Vec<Preemption> = Vec::new();
    for set in &job.sets {
        let Some(job_spec) = set.template.job_spec else { continue };
        let backoff_limit = job_spec.get("backoffLimit").int().unwrap_or(DEFAULT_BACKOFF_LIMIT);
        // An Event's name begins with its pod's, and only that name still leads to the job.
        let prefix = format!("{}-{}-", job.workload.name(), set.template.name);
        let events = facts.known_with_prefix::<Event>(namespace, &prefix).into_iter();
        let own = events.filter(|event| event.reason == PREEMPTED && is_about_a_pod_of(&prefix, event));
        preemptions.extend(own.filter_map(|event| Some(Preemption { time: event.first_seen?, backoff_limit })));
    }
    // An earlier job may have had the same name.
    preemptions.retain(|preemption| Some(preemption.time) >= job.created && preemption.time <= this_attempt);
    preemptions.sort_by_key(|preemption| preemption.time);
    let by_attempt = preemptions.chunk_by(|earlier, later| later.time.duration_since(earlier.time) <= SAME_ATTEMPT);
    let fatal = by_attempt.filter(|lost| lost.iter().any(|one| lost.len() as i64 > one.backoff_limit));
    (fatal.count() as i64).min(job.restarts())
}

/// After the prefix, such a pod's name has only indexes and a random ending.
fn is_about_a_pod_of(prefix: &str, event: &Event) -> bool {
    let rest = event.regarding_title.strip_prefix("Pod/").and_then(|name| name.strip_prefix(prefix));
    let indexes = rest.and_then(|rest| rest.rsplit_once('-')).map(|(indexes, _)| indexes);
    indexes.is_some_and(|indexes| indexes.split('-').all(|index| index.parse::<u32>().is_ok()))
}
