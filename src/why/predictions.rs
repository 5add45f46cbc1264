//! The rules' findings on a stored job. They give a cause its field and its fix, and stand in for expired Events.

use std::collections::HashMap;

use serde_json::Value;

use super::diagnoser::Diagnoser;
use super::diagnosis::State;
use super::observation::Observation;
use super::patience;
use super::stages::autoscaler;
use crate::api::requests;
use crate::document::{Document, Field, Path};
use crate::finding::{Blocker, CauseKind, Certainty, Finding, Stage};
use crate::rules::{self, Report};
use crate::scheduling::NO_NODE_FITS;
use crate::text::words::last_field;
use crate::workload::{LiveSet, Workload};

struct Prediction {
    blocks: Blocker,
    /// The position of its pod set, if it is about one.
    set: Option<usize>,
    /// The pods in question are at the stage that it blocks, and not at an earlier one.
    is_due: bool,
    finding: Finding,
    is_used: bool,
}

/// Only those that nothing seen speaks against.
#[derive(Default)]
pub struct Predictions(Vec<Prediction>);

impl Prediction {
    /// A finding about validity completes its field's name. All others are whole sentences.
    fn sentence(&self) -> String {
        match self.blocks.cause {
            CauseKind::Invalid => format!("{}: {}", last_field(&self.finding.path.to_string()), self.finding.problem),
            _ => self.finding.problem.clone(),
        }
    }

    fn is_certain(&self) -> bool {
        self.finding.certainty == Certainty::Certain
    }

    fn is_proof(&self, diagnoser: Diagnoser<'_>) -> bool {
        let may_be_on_its_way =
            self.finding.object.is_some() && !diagnoser.has_run_out(patience::MISSING_OBJECT, diagnoser.job.created);
        self.is_certain() && !may_be_on_its_way
    }

    fn apply_to(&mut self, observation: &mut Observation) {
        self.is_used = true;
        let sentence = self.sentence();
        let repeated = if observation.evidence.is_empty() { "" } else { NO_NODE_FITS };
        observation.reason = sentence.strip_prefix(repeated).unwrap_or(&sentence).to_owned();
        observation.field = Some(self.finding.path.clone());
        observation.fix = self.finding.fix.advice.clone();
        observation.edits = self.finding.fix.edits.clone();
    }
}

impl Predictions {
    pub fn new(diagnoser: Diagnoser<'_>) -> Self {
        let sets = &diagnoser.job.sets;
        let stages: Vec<Stage> = sets.iter().map(LiveSet::stage).collect();
        if stages.iter().all(|stage| *stage == Stage::Running) {
            return Self::default();
        }
        let due_stages = sets.iter().zip(&stages).filter(|(set, _)| set.awaits.is_none()).map(|(_, stage)| *stage);
        let furthest_behind = due_stages.min().unwrap_or(Stage::Running);
        let set_paths: HashMap<Path, usize> = sets.iter().map(|set| set.template.origin.path()).zip(0..).collect();

        let mut predictions = Vec::new();
        for mut finding in judge(diagnoser) {
            if diagnoser.context.is_for_events {
                finding.fix.advice = finding.advice_for_an_event().to_owned();
            }
            let Some(blocks) = finding.blocks else { continue };
            let position =
                (0..=finding.path.0.len()).find_map(|length| set_paths.get(&Path(finding.path.0[..length].to_vec())));
            let about = position.map_or(sets.as_slice(), |position| &sets[*position..=*position]);
            let reached = position.map_or(furthest_behind, |position| stages[*position]);
            if blocks.stage < reached || about.iter().any(|set| speaks_against(set, blocks)) {
                continue;
            }
            let rules_out_all_nodes = blocks.cause == CauseKind::Nodes && finding.certainty == Certainty::Certain;
            if rules_out_all_nodes && about.iter().any(|set| suits_a_node_to_be_added(diagnoser, set)) {
                continue;
            }
            let is_its_turn =
                position.is_none_or(|position| sets[*position].awaits.is_none()) || blocks.stage == Stage::Queue;
            let is_due = blocks.stage == reached && is_its_turn;
            predictions.push(Prediction { blocks, set: position.copied(), is_due, finding, is_used: false });
        }
        Self(predictions)
    }

    /// Gives an observation the reason, the field and the fix of the finding that fits it best.
    pub fn explain(
        &mut self,
        mut observation: Observation,
        set: Option<usize>,
        diagnoser: Diagnoser<'_>,
    ) -> Observation {
        let matches = |it: &Prediction| {
            let is_its_set = set.is_none() || it.set.is_none() || it.set == set;
            is_its_set && it.blocks.stage == observation.stage && are_related(it.blocks.cause, observation.kind)
        };
        let is_named = |it: &Prediction| {
            let Some(object) = &it.finding.object else { return false };
            observation.evidence.iter().any(|evidence| evidence.message.contains(&object.name))
        };
        let best = self.0.iter_mut().filter(|it| matches(it)).min_by_key(|it| (!it.is_certain(), !is_named(it)));
        let Some(prediction) = best else { return observation };
        if prediction.is_certain() && observation.is_proven_wait {
            return observation;
        }
        prediction.is_used = true;
        // A doubtful finding is no better than what was seen, unless that says nothing of why.
        let lacks_a_reason =
            observation.state == State::Stuck && observation.field.is_none() && observation.reason.is_empty();
        if prediction.is_certain() || lacks_a_reason {
            observation.kind = prediction.blocks.cause;
            prediction.apply_to(&mut observation);
        } else if observation.state == State::Stuck {
            observation.field.get_or_insert_with(|| prediction.finding.path.clone());
        }
        if prediction.is_proof(diagnoser) {
            observation.state = State::Stuck;
        }
        observation
    }

    /// The findings that explained nothing that was seen. Only at a stage where nothing was seen can one make the job stuck.
    pub fn into_observations(self, seen: &[Observation], diagnoser: Diagnoser<'_>) -> Vec<Observation> {
        let is_waiting = seen.iter().any(|observation| observation.is_proven_wait);
        let mut observations = Vec::new();
        for mut prediction in self.0.into_iter().filter(|it| !it.is_used) {
            let is_worth_saying = prediction.is_certain() || (prediction.is_due && seen.is_empty());
            if !is_worth_saying {
                continue;
            }
            // A doubt is no proof, but pods that are still not created are. A controller needs no time for that.
            let is_overdue = prediction.blocks.stage == Stage::Creation
                && diagnoser.has_run_out(patience::CONTROLLER, diagnoser.job.last_change());
            let is_proof = prediction.is_due && !is_waiting && (prediction.is_proof(diagnoser) || is_overdue);
            let state = if is_proof { State::Stuck } else { State::Running };
            let symptom = if prediction.is_due && !is_waiting { "" } else { "this is likely to stop it later" };
            let mut observation = Observation::new(prediction.blocks.cause, prediction.blocks.stage, state, symptom);
            prediction.apply_to(&mut observation);
            observations.push(observation);
        }
        observations
    }
}

/// Whether a finding of the first kind can be the root of what looks like the second.
fn are_related(foreseen: CauseKind, seen: CauseKind) -> bool {
    use CauseKind::{Invalid, LimitRange, Reference, Volume};
    foreseen == seen || matches!((foreseen, seen), (LimitRange, Invalid) | (Reference, Volume))
}

/// Whether the set's stored pods show that a prediction from its template does not hold.
fn speaks_against(set: &LiveSet<'_>, blocks: Blocker) -> bool {
    let is_about_room = matches!(blocks.cause, CauseKind::Nodes | CauseKind::Quota);
    let asks_for_less = set.live_pods().next().is_some_and(|pod| {
        let written = requests::effective(set.template.pod);
        written.iter().any(|(resource, amount)| pod.requests.get(resource).unwrap_or_default() < *amount)
    });
    let is_over = set.stage() == Stage::Running && set.live_pods().next().is_none();
    is_about_room && !is_over && (set.takes_turns() || asks_for_less)
}

/// A prediction knows only the nodes of today.
fn suits_a_node_to_be_added(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>) -> bool {
    let waiting = set.live_pods().find(|pod| pod.is_unschedulable());
    waiting.is_some_and(|pod| autoscaler::has_failed_to_add_a_node(diagnoser, pod))
}

/// The rules judge the stored job, with the tolerations that admission gave its stored pods.
fn judge(diagnoser: Diagnoser<'_>) -> Vec<Finding> {
    let Diagnoser { context, facts, namespace, job } = diagnoser;
    let predict = |object: Field<'_>| {
        let report = Report::with_modes(context.settings.modes_in(namespace, facts), namespace, facts.kubernetes);
        rules::predict_blockers(&report, Workload::new(job.workload.kind, object), facts);
        report.finish()
    };
    let mut object = job.workload.metadata.parent().to_json();
    for set in &job.sets {
        let Some(Value::Object(spec)) = object.pointer_mut(set.template.pod.pointer().as_str()) else { continue };
        if let Some(tolerations) = stored_tolerations(set) {
            spec.insert("tolerations".to_owned(), tolerations);
        }
    }
    let json = object.to_string();
    let Ok(document) = Document::parse(json.as_bytes()) else { return Vec::new() };
    let mut findings = predict(document.root());
    rules::proof::prove(document.root(), &mut findings, &predict);
    findings.listed
}

fn stored_tolerations(set: &LiveSet<'_>) -> Option<Value> {
    let placement = set.live_pods().find_map(|pod| pod.placement.as_deref())?;
    let mut placement: Value = serde_json::from_str(placement).ok()?;
    Some(placement.get_mut("tolerations")?.take()).filter(Value::is_array)
}
