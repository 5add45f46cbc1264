//! The rules' findings on a stored job, which give a cause its field and its fix, and stand in for expired Events.

use super::answer::{Cause, CauseKind, State};
use super::gang::{Gang, Group, Stage};
use crate::document::Step;
use crate::policy::Mode;
use crate::rules::Violation;
use crate::text::words::{harmless, last_field};

struct Finding {
    kind: CauseKind,
    stage: Stage,
    /// The stage that the pods in question are at.
    reached: Stage,
    /// The name of its pod set, if it is about one.
    set: Option<String>,
    violation: Violation,
    is_used: bool,
}

/// Only those about a stage that some pod has yet to get past. The cluster may have changed under the rest.
pub struct Foreseen(Vec<Finding>);

fn classify(violation: &Violation) -> Option<(CauseKind, Stage)> {
    let key =
        violation.path.0.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(&**key) } else { None });
    Some(match (violation.rule.id, key.unwrap_or_default()) {
        ("preflight/pod-security", _) => (CauseKind::PodSecurity, Stage::Creation),
        ("preflight/limit-range", _) => (CauseKind::LimitRange, Stage::Creation),
        ("preflight/quota", _) => (CauseKind::Quota, Stage::Creation),
        // Such a pod has its node from the start.
        ("preflight/nodes", "nodeName") => (CauseKind::Nodes, Stage::Startup),
        ("preflight/nodes", _) => (CauseKind::Nodes, Stage::Scheduling),
        ("preflight/kubelet", _) => (CauseKind::Kubelet, Stage::Startup),
        (
            "jobset/missing-reference",
            "serviceAccountName" | "serviceAccount" | "priorityClassName" | "runtimeClassName",
        ) => (CauseKind::Reference, Stage::Creation),
        ("jobset/missing-reference", "claimName" | "storageClassName") => (CauseKind::Reference, Stage::Scheduling),
        ("jobset/missing-reference", _) => (CauseKind::Reference, Stage::Startup),
        // These are advice, or a policy of the cluster's owners.
        ("kueue/misplaced" | "kueue/queue-required", _) => return None,
        (id, _) if id.starts_with("kueue/") => (CauseKind::Kueue, Stage::Queue),
        (id, _) if id.starts_with("jobset/") || id.starts_with("schema/") => return None,
        _ if violation.rule.mode == Mode::Enforce => (CauseKind::Invalid, Stage::Creation),
        _ => return None,
    })
}

/// Kueue writes its flavor's labels into the selector of a job that it admits. The Workload still has the user's own.
fn is_from_a_flavor(violation: &Violation, set: Option<&str>, gang: &Gang<'_>) -> bool {
    let [.., Step::Key(parent), Step::Key(label)] = violation.path.0.as_slice() else { return false };
    let own = gang.queue_entry.and_then(|entry| entry.selected_labels.get(set.unwrap_or("main")));
    parent == "nodeSelector" && own.is_some_and(|own| !own.contains(label))
}

impl Finding {
    /// Most problems complete their field's name, and some are whole sentences.
    fn sentence(&self) -> String {
        let (problem, path) = (&self.violation.problem, self.violation.path.to_string());
        let is_whole = ["the ", "no ", "each "].iter().any(|subject| problem.starts_with(subject));
        harmless(&if is_whole { problem.clone() } else { format!("{} {problem}", last_field(&path)) })
    }

    fn apply_to(&mut self, cause: &mut Cause) {
        self.is_used = true;
        cause.field = Some(self.violation.path.to_string());
        cause.fix = harmless(&self.violation.fix);
    }
}

impl Foreseen {
    pub fn new(violations: Vec<Violation>, gang: &Gang<'_>) -> Self {
        let stages: Vec<Stage> = gang.groups.iter().map(Group::stage).collect();
        let furthest_behind = stages.iter().copied().min().unwrap_or(Stage::Nothing);
        let mut findings = Vec::new();
        for mut violation in violations {
            let Some((kind, stage)) = classify(&violation) else { continue };
            let position = match violation.path.0.as_slice() {
                [_, Step::Key(list), Step::Index(position), ..] if &**list == "replicatedJobs" => Some(*position),
                _ => None,
            };
            let reached = position.and_then(|position| stages.get(position)).copied().unwrap_or(furthest_behind);
            let set = position.and_then(|position| gang.groups.get(position)).map(|group| group.set.name.to_owned());
            if is_from_a_flavor(&violation, set.as_deref(), gang) {
                violation.problem += ", which Kueue added from the job's flavor";
                violation.fix = "use another queue, or correct the flavor".to_owned();
                violation.path = gang.workload.queue_label().path();
            }
            if stage >= reached {
                findings.push(Finding { kind, stage, reached, set, violation, is_used: false });
            }
        }
        Self(findings)
    }

    pub fn has_any_at(&self, stage: Stage) -> bool {
        self.0.iter().any(|finding| finding.stage == stage)
    }

    pub fn has(&self, kind: CauseKind) -> bool {
        self.0.iter().any(|finding| finding.kind == kind)
    }

    /// Gives the cause the field and the fix of a finding of its kind. One that is certain also proves that it is stuck.
    pub fn explain(&mut self, mut cause: Cause, group: Option<&Group<'_>>, stage: Stage) -> Cause {
        let is_its_set =
            |finding: &Finding| group.zip(finding.set.as_ref()).is_none_or(|(group, set)| group.set.name == set);
        let said: String = cause.evidence.iter().map(|evidence| evidence.message.as_str()).collect();
        let shares_a_name =
            |finding: &Finding| finding.violation.problem.split('"').skip(1).step_by(2).any(|name| said.contains(name));
        let matching = self
            .0
            .iter_mut()
            .filter(|finding| finding.kind == cause.kind && finding.stage == stage && is_its_set(finding));
        if let Some(finding) = matching.min_by_key(|finding| (!finding.violation.is_certain, !shares_a_name(finding))) {
            cause.message = format!("{}; {}", cause.message, finding.sentence());
            cause.state = if finding.violation.is_certain { State::Stuck } else { cause.state };
            finding.apply_to(&mut cause);
        }
        cause
    }

    /// The findings that explained nothing that was seen. One that is in doubt counts only where nothing else does.
    pub fn into_causes(self, is_explained: bool) -> Vec<(Stage, Cause)> {
        let mut causes = Vec::new();
        for mut finding in self.0.into_iter().filter(|finding| !finding.is_used) {
            if finding.violation.is_certain || (finding.stage == finding.reached && !is_explained) {
                let mut cause = Cause::new(finding.kind, State::Stuck, finding.sentence(), "");
                finding.apply_to(&mut cause);
                causes.push((finding.stage, cause));
            }
        }
        causes
    }
}
