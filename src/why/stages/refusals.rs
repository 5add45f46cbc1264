//! The ways in which the API server refuses a Job or a pod. Only its words tell the admission plugins apart.

use crate::finding::CauseKind;
use crate::why::patience::{self, Patience};

pub struct Refusal {
    /// The message has one of these.
    phrases: &'static [&'static str],
    /// It also ends in this.
    ending: &'static str,
    pub kind: CauseKind,
    /// `None` if it will say the same next time.
    pub patience: Option<Patience>,
    /// Empty if the message says it best.
    pub reason: &'static str,
    pub fix: &'static str,
}

const BY_A_POLICY: &str = "an admission policy refuses the pod template";

const UNKNOWN: Refusal = Refusal {
    phrases: &[],
    ending: "",
    kind: CauseKind::Unknown,
    patience: Some(patience::API_ERROR),
    reason: "",
    fix: "show the error to an admin",
};

const fn lasting(phrases: &'static [&'static str], kind: CauseKind, fix: &'static str) -> Refusal {
    Refusal { phrases, kind, patience: None, fix, ..UNKNOWN }
}

/// The first that fits decides. A policy chooses its own words, so it comes first.
static REFUSALS: [Refusal; 10] = [
    // A webhook reads from a cache, which may not have the job itself yet.
    Refusal {
        phrases: &["denied the request"],
        ending: "\" not found",
        kind: CauseKind::Policy,
        patience: Some(patience::API_ERROR),
        reason: "a webhook cannot find an object that it needs",
        fix: "wait a minute; then create the object if it is missing, or show the error to an admin",
    },
    Refusal {
        reason: BY_A_POLICY,
        ..lasting(
            &["denied the request", "denied request"],
            CauseKind::Policy,
            "change the pod template to meet the policy, or ask an admin about it",
        )
    },
    Refusal {
        phrases: &["failed calling webhook"],
        kind: CauseKind::Policy,
        reason: "a webhook does not answer",
        fix: "ask an admin to repair that webhook; the job needs no change, and then goes on by itself",
        ..UNKNOWN
    },
    lasting(&["violates PodSecurity"], CauseKind::PodSecurity, "change the pod template as the refusal says"),
    // For a quota that is exceeded, the quota stage works out the state and the fix.
    lasting(
        &["exceeded quota", "failed quota", "insufficient quota to"],
        CauseKind::Quota,
        "set the requests and limits that the refusal asks for",
    ),
    lasting(
        &[" per Container ", " per Pod ", " per PersistentVolumeClaim "],
        CauseKind::LimitRange,
        "keep the requests and limits within the namespace's LimitRange",
    ),
    lasting(&[" is invalid"], CauseKind::Invalid, "correct the template as the refusal says"),
    Refusal {
        phrases: &["not found", "no PriorityClass"],
        kind: CauseKind::Reference,
        patience: Some(patience::MISSING_OBJECT),
        fix: "create what is missing, or correct its name",
        ..UNKNOWN
    },
    Refusal {
        phrases: &["status unknown for quota", "Operation cannot be fulfilled"],
        fix: "wait, or show the error to an admin",
        ..UNKNOWN
    },
    Refusal {
        reason: BY_A_POLICY,
        ..lasting(&["forbidden"], CauseKind::Policy, "change the pod template as the refusal says")
    },
];

impl Refusal {
    pub fn from_message(message: &str) -> &'static Self {
        let fits = |refusal: &&Self| {
            refusal.phrases.iter().any(|phrase| message.contains(phrase)) && message.ends_with(refusal.ending)
        };
        REFUSALS.iter().find(fits).unwrap_or(&UNKNOWN)
    }
}
