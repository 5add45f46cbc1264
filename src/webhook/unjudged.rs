//! When a review's time is up, and the answer to one that gets no verdict.

use std::time::Duration;

use serde::Deserialize;

use super::limits::{ANSWER_TIME, REVIEW_TIME};
use crate::admission::{self, Stage};
use crate::api::SignedDuration;
use crate::api::review::Subject;
use crate::document::ParseError;
use crate::workload;

/// The time for a verdict, which ends early enough for the caller to hear that there is none.
pub fn time_allowed(query: Option<&str>) -> Duration {
    let asked = query.unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("timeout="));
    let asked = asked.and_then(|text| Duration::try_from(text.parse::<SignedDuration>().ok()?).ok());
    let timeout = asked.filter(|asked| !asked.is_zero()).unwrap_or(REVIEW_TIME).min(REVIEW_TIME);
    timeout - ANSWER_TIME.min(timeout / 4)
}

#[derive(Debug, thiserror::Error)]
pub enum Unjudged {
    #[error(transparent)]
    OverLimit(ParseError),
    #[error("it is too busy with other requests")]
    Busy,
    #[error("it did not finish within {0:?}")]
    Late(Duration),
    #[error("it had an internal error")]
    Failed,
}

/// A webhook's `failurePolicy`. The API server applies it only when no answer comes, so an answer must apply it too.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
#[value(rename_all = "PascalCase")]
pub enum FailurePolicy {
    Ignore,
    Fail,
}

/// The little that an answer needs. Reading it keeps nothing of the objects.
#[derive(Deserialize)]
struct Envelope {
    request: Heading,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    uid: String,
    kind: Option<Kind>,
    operation: Option<String>,
}

#[derive(Deserialize)]
struct Kind {
    group: Option<String>,
    kind: Option<String>,
}

impl Heading {
    /// What is lost by admitting the request unjudged, if that is to be done. Pod creates and debug mutations only
    /// get markers, batch Jobs and operators' jobs are judged as a courtesy, and nothing should wait on them.
    fn admitted_without(&self, stage: Stage, admits_jobsets: bool) -> Option<&'static str> {
        let kind = self.kind.as_ref()?;
        let gets_only_markers = stage == Stage::Mutate || self.operation.as_deref() == Some("CREATE");
        let (group, name) = (kind.group.as_deref().unwrap_or_default(), kind.kind.as_deref()?);
        if (group, name) == ("", "Pod") {
            return gets_only_markers.then_some("markers");
        }
        match Subject::for_kind(workload::kinds::find_in_group(group, name)?.api()) {
            Subject::Batch | Subject::Operator => Some("being checked"),
            _ if !admits_jobsets => None,
            _ if stage == Stage::Mutate => Some("jobgate's defaults"),
            _ => Some("being checked"),
        }
    }
}

impl Unjudged {
    /// An AdmissionReview that says why, if the request's uid can be read.
    pub fn answer(&self, stage: Stage, body: &[u8], jobsets: FailurePolicy) -> Option<Vec<u8>> {
        let heading = serde_json::from_slice::<Envelope>(body).ok()?.request;
        let message = format!("jobgate cannot check this request: {self}");
        // Its author chooses whether a JobSet is over a limit, and must not get past the rules that way.
        let admits_jobsets = jobsets == FailurePolicy::Ignore && !matches!(self, Self::OverLimit(_));
        if let Some(lost) = heading.admitted_without(stage, admits_jobsets) {
            return Some(admission::admit_unjudged(&heading.uid, format!("{message}; it is admitted without {lost}")));
        }
        Some(match self {
            Self::OverLimit(_) => admission::refusal(&heading.uid, &message),
            _ => admission::deny_for_now(&heading.uid, &format!("{message}; try again")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_any_job_unjudged_but_a_jobset() {
        let is_admitted = |why: Unjudged, group: &str, kind: &str| {
            let review = serde_json::json!({"request": {"uid": "1", "kind": {"group": group, "kind": kind}}});
            let answer = why.answer(Stage::Validate, review.to_string().as_bytes(), FailurePolicy::Fail).unwrap();
            serde_json::from_slice::<serde_json::Value>(&answer).unwrap()["response"]["allowed"] == true
        };
        assert!(is_admitted(Unjudged::Busy, "batch", "Job"));
        assert!(is_admitted(Unjudged::Late(Duration::from_secs(1)), "batch", "CronJob"));
        assert!(is_admitted(Unjudged::Busy, "ray.io", "RayJob"));
        assert!(!is_admitted(Unjudged::Busy, "jobset.x-k8s.io", "JobSet"));
    }

    #[test]
    fn ends_before_the_callers_timeout() {
        let millis = |query| time_allowed(Some(query)).as_millis();
        assert_eq!(["timeout=1s", "timeout=2s", "a=b&timeout=10s"].map(millis), [750, 1500, 9500]);
        assert_eq!(["", "timeout=1h", "timeout=0s", "timeout=-1s", "timeout=soon"].map(millis), [29_500; 5]);
    }
}
