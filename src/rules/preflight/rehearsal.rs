//! What the API server said to a dry run of a Job or a pod, as a finding under the most specific rule.

use super::limit_range::PREFLIGHT_LIMIT_RANGE;
use super::pod_security::PREFLIGHT_POD_SECURITY;
use super::quota::PREFLIGHT_QUOTA;
use super::references::JOBSET_MISSING_REFERENCE;
use crate::api::refusal::Cause;
use crate::document::Path;
use crate::finding::{Finding, Findings, Mode};
use crate::policy::Modes;
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::clipped;

const LONGEST_MESSAGE: usize = 1000;

rules! {
    /// The cluster admits a dry run of each set's Job and pod. Only `check --live --rehearse` tries that, and so meets
    /// the admission policies and webhooks that jobgate cannot read.
    PREFLIGHT_REHEARSAL: "preflight/rehearsal", Warn, needs Cluster, in Job {
        when: "a policy refuses pods with no cost-center label",
        fails: "template: {metadata: {labels: {team: vision}}}",
        at: "template",
        passes: "template: {metadata: {labels: {team: vision, cost-center: \"42\"}}}",
    }
}

pub struct Refusal {
    /// `Job` or `pod`.
    pub child: &'static str,
    /// That child's template.
    pub path: Path,
    /// The field that declares its pod set.
    pub set: Path,
    pub cause: Cause,
    pub message: String,
}

impl Refusal {
    /// `None` if the rule is off or ignored, or the `findings` already say it.
    pub fn finding(&self, findings: &Findings, modes: &Modes<'_>) -> Option<Finding> {
        let (rule, fix) = match self.cause {
            Cause::PodSecurity => (&PREFLIGHT_POD_SECURITY, "set those fields, or use a namespace that allows them"),
            Cause::LimitRange => (&PREFLIGHT_LIMIT_RANGE, "keep the resources within the namespace's LimitRange"),
            Cause::Quota => (&PREFLIGHT_QUOTA, "change the resources, or the namespace's ResourceQuota"),
            Cause::Missing { .. } => (&JOBSET_MISSING_REFERENCE, "create it, or correct the name"),
            _ => (&PREFLIGHT_REHEARSAL, "change the template as that message says"),
        };
        let mode = modes.unless_ignored(rule, modes.for_rule(rule));
        let mut foreseen = findings.listed.iter().chain(&findings.ignored);
        if mode == Mode::Off || foreseen.any(|found| self.is_explained_by(found, rule.id)) {
            return None;
        }
        let words: Vec<&str> = self.reason().split_whitespace().collect();
        let reason = sanitize_for_terminal(clipped(&words.join(" "), LONGEST_MESSAGE));
        let problem = format!("the cluster refused a dry run of this {}: {reason}", self.child);
        Some(Finding::certain(rule, mode, self.path.clone(), problem, fix))
    }

    /// Without the generated name that it begins with, which differs from run to run.
    fn reason(&self) -> &str {
        let after = |words| Some(self.message.split_once(words)?.1);
        after("\" is forbidden: ").or(after("\" is invalid: ")).unwrap_or(&self.message)
    }

    fn is_explained_by(&self, found: &Finding, id: &str) -> bool {
        let is_in_its_set = found.path.0.starts_with(&self.set.0);
        match &self.cause {
            Cause::Missing { kind, name } => {
                found.rule.id == id
                    && found.object.as_ref().is_some_and(|object| object.kind == *kind && object.name == *name)
            }
            // A quota is held against the total of all the sets.
            Cause::Quota => found.rule.id == id,
            // A request above a LimitRange's default limit makes the pod invalid.
            Cause::Invalid => {
                found.rule.mode == Mode::Enforce || (is_in_its_set && found.rule.id == PREFLIGHT_LIMIT_RANGE.id)
            }
            // Where jobgate's webhook judges Jobs, it may be the one that refused.
            Cause::Policy if self.message.contains(&format!("[{}]", found.rule.id)) => true,
            _ => found.rule.id == id && is_in_its_set,
        }
    }
}

#[cfg(test)]
mod tests;
