//! What one case comes to.

use serde_json::Value;

use super::Generator::{self, EphemeralJobs, JobSetFields, Templates, Updates};
use super::fields::{Manifest, Match, differences};
use super::mutate::Mutant;
use super::truth::{Stop, Truth};
use crate::rig::answer::Answer;
use crate::rig::{items, text};

/// Denials of what the judges admit, made on purpose: the generators, the rule, and words of the denial, as
/// "field: message".
const ON_PURPOSE: &[(&[Generator], &str, &[&str])] = &[
    // There is nothing to run.
    (&[JobSetFields], "jobset/replicated-jobs", &["has no Job to run"]),
    (&[EphemeralJobs], "ephemeraljob/containers", &["has no container to add"]),
    // A replicatedJob that waits for itself never starts.
    (&[JobSetFields], "jobset/start-order", &["wait for itself"]),
    // JobSet's pod webhook, which is not in the path, would refuse or spoil the pods.
    (&[Templates, JobSetFields, Updates], "jobset/exclusive-placement", &["topology]:", "completionMode:"]),
    // The CRD calls these immutable, and misses one that is added or removed whole. Without a successPolicy the
    // controller panics.
    (
        &[Updates],
        "jobset/immutable",
        &["spec.successPolicy:", "spec.network:", "spec.startupPolicy:", "spec.volumeClaimPolicies:"],
    ),
    // With their gates off the API server drops these unread, and with them on it refuses them.
    (&[EphemeralJobs], "ephemeraljob/forbidden-field", &["restartPolicy:", "restartPolicyRules:", "lifecycle:"]),
];

/// JobSet's webhook refuses some JobSets whose children are valid. Without it, these rules have no judge.
const JOBSETS_OWN: [&str; 2] = ["jobset/claims", "jobset/counts"];

const COORDINATOR: &str = "jobset/coordinator";

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: String,
    pub field: String,
    message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub denials: Vec<Finding>,
    pub warnings: Vec<Finding>,
    /// The denials when jobgate is not told the Kubernetes version.
    pub versionless: Vec<Finding>,
}

pub struct Trial {
    pub changes: String,
    pub manifest: Manifest,
    pub truth: Truth,
    /// For an update, what JobSet's webhook says of the result as a new JobSet. It applies those rules only at
    /// creation, and jobgate on purpose to whatever an update changes.
    pub as_new: Truth,
    /// One for each way in which jobgate judges the object. The worst counts.
    pub findings: Vec<Findings>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    RefusedFirst,
    DependsOnOthers,
    Valid,
    NoJudge,
    DeniedOnPurpose,
    Caught(Match),
    WrongField,
    OnlyWarned,
    Missed,
    FalseDenial,
}

impl Finding {
    pub fn new(rule: &str, field: &str, message: &str) -> Self {
        Self { rule: rule.into(), field: field.into(), message: message.into() }
    }

    /// From a message that ends in its rule, in brackets.
    fn read(field: &str, message: &str) -> Option<Self> {
        let (message, rule) = message.strip_suffix(']')?.rsplit_once('[')?;
        Some(Self::new(rule, field, message))
    }

    fn is_on_purpose(&self, generator: Generator) -> bool {
        let line = format!("{}: {}", self.field, self.message);
        ON_PURPOSE.iter().any(|(generators, rule, phrases)| {
            generators.contains(&generator) && self.rule == *rule && phrases.iter().any(|words| line.contains(words))
        })
    }
}

impl Findings {
    pub fn of(answer: &Answer) -> Self {
        assert!(matches!(answer.code, 200 | 422), "no verdict: {answer:?}");
        let denial = |cause: &Value| Finding::read(text(&cause["field"]), text(&cause["message"]));
        let warning = |line: &String| line.split_once(": ").and_then(|(field, message)| Finding::read(field, message));
        Self {
            denials: items(&answer.body["details"]["causes"]).iter().filter_map(denial).collect(),
            warnings: answer.warnings.iter().filter_map(warning).collect(),
            versionless: Vec::new(),
        }
    }
}

impl Trial {
    pub fn new(mutant: Mutant<'_>, truth: Truth, findings: Findings) -> Self {
        let manifest = Manifest { changed: differences(mutant.base, &mutant.object), object: mutant.object };
        Self { changes: mutant.changes, manifest, truth, as_new: Ok(()), findings: vec![findings] }
    }

    pub fn outcome(&self, generator: Generator, has_peer: bool) -> Outcome {
        self.findings.iter().map(|findings| self.outcome_of(findings, generator, has_peer)).max().unwrap()
    }

    /// The rule that alone denied what the judge refused, if one did.
    pub fn confirmed_rule(&self) -> Option<&str> {
        let denials = &self.findings[0].denials;
        let rule = &denials.iter().find(|denial| self.best_match(denial).is_some())?.rule;
        denials.iter().all(|denial| denial.rule == *rule).then_some(rule)
    }

    fn best_match(&self, finding: &Finding) -> Option<Match> {
        self.best_match_in(&self.truth, finding)
    }

    fn best_match_in(&self, truth: &Truth, finding: &Finding) -> Option<Match> {
        let Err(Stop::Refused(causes)) = truth else { return None };
        causes.iter().filter_map(|cause| self.manifest.compare(&cause.field, &finding.field)).min()
    }

    fn outcome_of(&self, findings: &Findings, generator: Generator, has_peer: bool) -> Outcome {
        let is_refused_as_new = |denial: &Finding| self.best_match_in(&self.as_new, denial).is_some();
        // JobSet names only a coordinator's first fault, where jobgate goes on to the others.
        let has_a_refused_coordinator =
            findings.denials.iter().any(|denial| denial.rule == COORDINATOR && is_refused_as_new(denial));
        let unfounded = |denial: &Finding| match denial {
            _ if denial.is_on_purpose(generator) => Outcome::DeniedOnPurpose,
            _ if is_refused_as_new(denial) => Outcome::DeniedOnPurpose,
            _ if denial.rule == COORDINATOR && has_a_refused_coordinator => Outcome::DeniedOnPurpose,
            _ if !has_peer && JOBSETS_OWN.contains(&denial.rule.as_str()) => Outcome::NoJudge,
            _ => Outcome::FalseDenial,
        };
        match &self.truth {
            Ok(()) => {
                findings.denials.iter().chain(&findings.versionless).map(unfounded).max().unwrap_or(Outcome::Valid)
            }
            Err(Stop::RefusedFirst) => Outcome::RefusedFirst,
            Err(Stop::DependsOnOthers) => Outcome::DependsOnOthers,
            Err(Stop::Refused(_)) => match findings.denials.iter().filter_map(|denial| self.best_match(denial)).min() {
                Some(found) => Outcome::Caught(found),
                None if !findings.denials.is_empty() => Outcome::WrongField,
                None if findings.warnings.iter().any(|found| self.best_match(found).is_some()) => Outcome::OnlyWarned,
                None => Outcome::Missed,
            },
        }
    }

    pub fn describe(&self) -> String {
        let mut lines = vec![format!("{:.600}", self.changes)];
        if let Err(Stop::Refused(causes)) = &self.truth {
            lines.extend(causes.iter().take(4).map(|cause| format!("judge   {}: {:.240}", cause.field, cause.message)));
        }
        for (way, findings) in self.findings.iter().enumerate() {
            let denials = if findings.denials.is_empty() { &findings.versionless } else { &findings.denials };
            lines.extend(
                denials.iter().take(4).map(|denial| format!("jobgate {} [{}] {way}", denial.field, denial.rule)),
            );
        }
        lines.join("\n    ")
    }
}
