//! A job's `Stuck` and `Recovered` Events. It has at most one of each, whose count says how often that happened.

use super::event_write::{Content, JobEvents, Plan};
use crate::api::{SignedDuration, Timestamp};
use crate::facts::event::Event;
use crate::text::words::clipped;
use crate::why::{Cause, Diagnosis, State};

/// The API server keeps an Event for an hour after its last change, unless an admin has set less.
const RENEWAL: SignedDuration = SignedDuration::from_mins(10);
/// The least time between two changes of the cause.
const REWORDING: SignedDuration = SignedDuration::from_secs(30);
/// How long a job must stay healthy to count as recovered.
const RECOVERY: SignedDuration = SignedDuration::from_secs(10);
const MAX_PART: usize = 450;

const STUCK: &str = "stuck";
const RECOVERED: &str = "recovered";
const CAUSE_KEY: &str = "jobgate.dev/cause";
const FIELD_KEY: &str = "jobgate.dev/field";

/// `healthy_since` is when the job last began to wait its turn, run or succeed.
pub fn plan(plan: &mut Plan, events: JobEvents<'_>, diagnosis: &Diagnosis, healthy_since: Option<Timestamp>) {
    let now = events.facts.now;
    let count = |event: Option<&Event>| event.and_then(|event| u64::try_from(event.count).ok()).unwrap_or(0);
    let (stuck, recovered) = (events.stored(STUCK), events.stored(RECOVERED));
    let announced = stuck.filter(|_| count(stuck) > count(recovered));
    let first_seen = |event: Option<&Event>| event.and_then(|event| event.first_seen).unwrap_or(now);
    let after = |start: Option<Timestamp>, wait: SignedDuration| start?.checked_add(wait).ok();

    if let Some(cause) = diagnosis.causes.first().filter(|_| diagnosis.state == State::Stuck) {
        let annotations =
            vec![(CAUSE_KEY, cause.kind.name().to_owned()), (FIELD_KEY, cause.field.clone().unwrap_or_default())];
        let due = announced.and_then(|event| {
            let is_same = annotations.iter().all(|(key, value)| event.annotations.get(key) == Some(value));
            after(event.last_seen, if is_same { RENEWAL } else { REWORDING })
        });
        if plan.has_reached(due, now) {
            let content = Content {
                is_warning: true,
                reason: "Stuck",
                message: message(cause),
                count: count(stuck).max(count(recovered).saturating_add(1)),
                first_seen: first_seen(stuck),
                last_seen: now,
                annotations,
            };
            plan.writes.push(events.write(STUCK, content));
        }
    } else if announced.is_some() && healthy_since.is_some() {
        let due = after(healthy_since, RECOVERY).filter(|_| diagnosis.state != State::Succeeded);
        if plan.has_reached(due, now) {
            let content = Content {
                is_warning: false,
                reason: "Recovered",
                message: format!("The job is no longer stuck. Its state is {:?}.", diagnosis.state),
                count: count(stuck),
                first_seen: first_seen(recovered),
                last_seen: now,
                annotations: Vec::new(),
            };
            plan.writes.push(events.write(RECOVERED, content));
        }
    }
}

/// The evidence is left out, because it may quote a command or a log.
fn message(cause: &Cause) -> String {
    let field = cause.field.as_ref().map(|field| format!(" Field: {}.", clipped(field, MAX_PART))).unwrap_or_default();
    format!(
        "{}: {}.{field} Fix: {}",
        cause.kind.name(),
        clipped(&cause.message, MAX_PART),
        clipped(&cause.fix, MAX_PART)
    )
}
