//! The rules' findings on a stored job, which give a cause its field and its fix, and stand in for expired Events.

use super::diagnosis::{Cause, State};
use crate::document::Step;
use crate::finding::{Blocker, CauseKind, Certainty, Finding, Fix, Stage};
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::last_field;
use crate::workload::{LiveSet, LiveWorkload};

struct Prediction {
    kind: CauseKind,
    stage: Stage,
    /// The stage that the pods in question are at.
    reached: Stage,
    /// The name of its pod set, if it is about one.
    set: Option<String>,
    finding: Finding,
    is_used: bool,
}

/// Only those about a stage that some pod has yet to get past. The cluster may have changed under the rest.
pub struct Predictions(Vec<Prediction>);

/// Kueue writes its flavor's labels into the selector of a job that it admits. The Workload still has the user's own.
fn is_from_a_flavor(finding: &Finding, set: Option<&str>, job: &LiveWorkload<'_>) -> bool {
    let [.., Step::Key(parent), Step::Key(label)] = finding.path.0.as_slice() else { return false };
    let own = job.queue_entry.and_then(|entry| entry.selected_labels.get(set.unwrap_or("main")));
    parent == "nodeSelector" && own.is_some_and(|own| !own.contains(label))
}

impl Prediction {
    /// Most problems complete their field's name, and some are whole sentences.
    fn sentence(&self) -> String {
        let (problem, path) = (&self.finding.problem, self.finding.path.to_string());
        let is_whole = ["the ", "no ", "each "].iter().any(|subject| problem.starts_with(subject));
        sanitize_for_terminal(&if is_whole { problem.clone() } else { format!("{} {problem}", last_field(&path)) })
    }

    fn is_certain(&self) -> bool {
        self.finding.certainty == Certainty::Certain
    }

    fn apply_to(&mut self, cause: &mut Cause) {
        self.is_used = true;
        cause.field = Some(self.finding.path.to_string());
        cause.fix = sanitize_for_terminal(&self.finding.fix.advice);
    }
}

impl Predictions {
    pub fn new(findings: Vec<Finding>, job: &LiveWorkload<'_>) -> Self {
        let furthest_behind = job.sets.iter().map(LiveSet::stage).min().unwrap_or(Stage::Running);
        let mut predictions = Vec::new();
        for mut finding in findings {
            let Some(Blocker { cause: kind, stage }) = finding.blocks else { continue };
            let set = job.sets.iter().find(|set| finding.path.0.starts_with(&set.template.origin.path().0));
            let reached = set.map_or(furthest_behind, LiveSet::stage);
            let set = set.map(|set| set.template.name.to_owned());
            if is_from_a_flavor(&finding, set.as_deref(), job) {
                finding.problem += ", which Kueue added from the job's flavor";
                finding.fix = Fix::advice("use another queue, or correct the flavor");
                finding.path = job.workload.queue_label().path();
            }
            if stage >= reached {
                predictions.push(Prediction { kind, stage, reached, set, finding, is_used: false });
            }
        }
        Self(predictions)
    }

    pub fn has_any_at(&self, stage: Stage) -> bool {
        self.0.iter().any(|prediction| prediction.stage == stage)
    }

    pub fn has(&self, kind: CauseKind) -> bool {
        self.0.iter().any(|prediction| prediction.kind == kind)
    }

    /// Gives the cause the field and the fix of a finding of its kind. One that is certain also proves that it is stuck.
    pub fn explain(&mut self, mut cause: Cause, set: Option<&LiveSet<'_>>, stage: Stage) -> Cause {
        let is_its_set = |it: &Prediction| set.zip(it.set.as_ref()).is_none_or(|(set, name)| set.template.name == name);
        let is_named = |it: &Prediction| {
            let Some(object) = &it.finding.object else { return false };
            cause.evidence.iter().any(|evidence| evidence.message.contains(&object.name))
        };
        let matching = self.0.iter_mut().filter(|it| it.kind == cause.kind && it.stage == stage && is_its_set(it));
        if let Some(prediction) = matching.min_by_key(|it| (!it.is_certain(), !is_named(it))) {
            cause.message = format!("{}; {}", cause.message, prediction.sentence());
            cause.state = if prediction.is_certain() { State::Stuck } else { cause.state };
            prediction.apply_to(&mut cause);
        }
        cause
    }

    /// The findings that explained nothing that was seen. One that is in doubt counts only where nothing else does.
    pub fn into_causes(self, is_explained: bool) -> Vec<(Stage, Cause)> {
        let mut causes = Vec::new();
        for mut prediction in self.0.into_iter().filter(|it| !it.is_used) {
            if prediction.is_certain() || (prediction.stage == prediction.reached && !is_explained) {
                let mut cause = Cause::new(prediction.kind, State::Stuck, prediction.sentence(), "");
                prediction.apply_to(&mut cause);
                causes.push((prediction.stage, cause));
            }
        }
        causes
    }
}
