//! What the API server said to a dry run of a Job or a pod, as a finding under the most specific rule.

use crate::api::refusal::Cause;
use crate::document::{Path, Step};
use crate::finding::{Finding, Findings, Mode};
use crate::policy::Modes;
use crate::rules::catalogue;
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
    pub cause: Cause,
    pub message: String,
}

impl Refusal {
    /// `None` if the rule is off or ignored, or the `findings` already say it.
    pub fn finding(&self, findings: &Findings, modes: &Modes<'_>) -> Option<Finding> {
        let (id, fix) = match self.cause {
            Cause::PodSecurity => ("preflight/pod-security", "set those fields, or use a namespace that allows them"),
            Cause::LimitRange => ("preflight/limit-range", "keep the resources within the namespace's LimitRange"),
            Cause::Quota => ("preflight/quota", "change the resources, or the namespace's ResourceQuota"),
            Cause::Missing { .. } => ("jobset/missing-reference", "create it, or correct the name"),
            _ => (PREFLIGHT_REHEARSAL.id, "change the template to meet that"),
        };
        let rule = catalogue::ALL.iter().copied().find(|rule| rule.id == id).unwrap_or(&PREFLIGHT_REHEARSAL);
        let mode = modes.unless_ignored(rule, modes.for_rule(rule));
        let mut foreseen = findings.listed.iter().chain(&findings.ignored);
        if mode == Mode::Off || foreseen.any(|found| self.is_explained_by(found, id)) {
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
        // `spec.replicatedJobs[N]`. A Job or a CronJob has only one set.
        let is_of_a_jobset = matches!(self.path.0.get(2), Some(Step::Index(_)));
        let is_in_its_set = !is_of_a_jobset || found.path.0.iter().take(3).eq(self.path.0.iter().take(3));
        match &self.cause {
            Cause::Missing { kind, name } => {
                found.rule.id == id
                    && found.object.as_ref().is_some_and(|object| object.kind == *kind && object.name == *name)
            }
            // A quota is held against the total of all the sets.
            Cause::Quota => found.rule.id == id,
            // A request above a LimitRange's default limit makes the pod invalid.
            Cause::Invalid => {
                found.rule.mode == Mode::Enforce || (is_in_its_set && found.rule.id == "preflight/limit-range")
            }
            // Where jobgate's webhook judges Jobs, it may be the one that refused.
            Cause::Policy if self.message.contains(&format!("[{}]", found.rule.id)) => true,
            _ => found.rule.id == id && is_in_its_set,
        }
    }
}
