//! Tries each fix before it is offered: its edits are applied to a copy of the object, and the copy is judged again.

use std::collections::HashMap;

use serde_json::Value;

use crate::document::{Change, Document, Edit, Field, Path, Step};
use crate::finding::{Certainty, Finding, Findings, Fix, Mode};

/// How many copies are judged for one object, and how many bytes they may have together.
const MAX_TRIALS: usize = 16;
const MAX_TRIED_BYTES: usize = 512 << 10;
/// How many more fixes one may carry, for what it brings to light.
const MAX_FOLLOW_UPS: usize = 3;

/// What a proved fix does.
pub struct Proof {
    /// Among the listed findings.
    position: usize,
    /// The positions of the findings that are gone after it.
    removes: Vec<usize>,
    follow_ups: usize,
}

struct Prover<'j> {
    judge: &'j dyn Fn(Field<'_>) -> Findings,
    trials_left: usize,
}

/// Leaves edits only on the findings that they remove without bringing a new one.
pub fn prove(object: Field<'_>, findings: &mut Findings, judge: &dyn Fn(Field<'_>) -> Findings) -> Vec<Proof> {
    let is_a_candidate = |found: &Finding| !found.fix.edits.is_empty() && found.certainty == Certainty::Certain;
    let mut fixes: HashMap<usize, Fix> = HashMap::new();
    let mut proofs = Vec::new();
    if findings.listed.iter().any(is_a_candidate) {
        let size = serde_json::to_vec(&object).map_or(usize::MAX, |json| json.len().max(1));
        let mut prover = Prover { judge, trials_left: MAX_TRIALS.min(MAX_TRIED_BYTES / size) };
        for (position, _) in findings.listed.iter().enumerate().filter(|(_, found)| is_a_candidate(found)) {
            if let Some((fix, proof)) = prover.try_fix(object, findings, position) {
                fixes.insert(position, fix);
                proofs.push(proof);
            }
        }
    }
    for (position, found) in findings.listed.iter_mut().enumerate() {
        match fixes.remove(&position) {
            Some(proved) => found.fix = proved,
            None => found.fix.edits.clear(),
        }
    }
    proofs
}

/// Where several limits bind one amount, keeps the warning whose own fix meets them all.
pub fn keep_the_tightest(findings: &mut Findings, mut proofs: Vec<Proof>) {
    proofs.sort_by_key(|proof| (std::cmp::Reverse(proof.removes.len()), proof.follow_ups));
    let mut dropped: Vec<usize> = Vec::new();
    for proof in proofs {
        let Some(kept) = findings.listed.get(proof.position).filter(|_| !dropped.contains(&proof.position)) else {
            continue;
        };
        let is_about_the_same = |other: &Finding| {
            let is_edited = |edit: &Edit| kept.fix.edits.iter().any(|own| own.path == edit.path);
            other.mode == Mode::Warn
                && kept.mode == Mode::Warn
                && other.fix.edits.first().is_some_and(|edit| is_edited(edit) && is_an_amount(edit))
        };
        let others = proof.removes.into_iter().filter(|position| *position != proof.position);
        let others: Vec<usize> = others
            .filter(|it| !dropped.contains(it) && findings.listed.get(*it).is_some_and(is_about_the_same))
            .collect();
        dropped.extend(others);
    }
    dropped.sort_unstable();
    for position in dropped.into_iter().rev() {
        findings.listed.remove(position);
        findings.counts[Mode::Warn as usize] -= 1;
    }
}

fn is_an_amount(edit: &Edit) -> bool {
    match &edit.change {
        Change::Set(Value::String(text)) => text.starts_with(|first: char| first.is_ascii_digit()),
        Change::Set(value) => value.is_number(),
        _ => false,
    }
}

/// A path is left out, because an edit can move a list's items or create a field's parent.
fn identity(finding: &Finding) -> (&str, &str) {
    (finding.rule.id, &finding.problem)
}

fn count_like(finding: &Finding, among: &Findings) -> usize {
    among.listed.iter().filter(|other| identity(other) == identity(finding)).count()
}

impl Prover<'_> {
    fn try_fix(&mut self, object: Field<'_>, before: &Findings, position: usize) -> Option<(Fix, Proof)> {
        let finding = before.listed.get(position).filter(|_| self.trials_left > 0)?;
        let (mut copy, mut fix) = (object.to_json(), finding.fix.clone());
        let mut next_edits = fix.edits.clone();
        for follow_ups in 0..=MAX_FOLLOW_UPS {
            let after = self.judge_with(&mut copy, &next_edits)?;
            // A note of another rule is no reason to hold a fix back, and is followed if it can be.
            let matters = |found: &Finding| {
                found.certainty == Certainty::Certain || found.rule.id == finding.rule.id || !found.fix.edits.is_empty()
            };
            let new = after
                .listed
                .iter()
                .filter(|found| matters(found) && count_like(found, &after) > count_like(found, before));
            let Some(new) = new.min_by_key(|found| found.fix.edits.is_empty()) else {
                let is_gone = |old: &Finding| count_like(old, &after) < count_like(old, before);
                let removes: Vec<usize> =
                    (0..).zip(&before.listed).filter(|(_, old)| is_gone(old)).map(|(position, _)| position).collect();
                return removes.contains(&position).then_some((fix, Proof { position, removes, follow_ups }));
            };
            next_edits = Some(new.fix.edits.clone()).filter(|edits| !edits.is_empty())?;
            fix = followed_by(fix, &new.fix);
        }
        None
    }

    fn judge_with(&mut self, copy: &mut Value, edits: &[Edit]) -> Option<Findings> {
        self.trials_left = self.trials_left.checked_sub(1)?;
        for edit in edits {
            // A default may have been filled in under the right key. The user's own file is tested when it is edited.
            if let (Change::Rename(key), Some((_, parent))) = (&edit.change, edit.path.0.split_last()) {
                Edit { path: Path(parent.to_vec()).with_step(Step::Key(key.clone())), change: Change::Remove }
                    .apply(copy);
            }
            edit.apply(copy)?;
        }
        let json = copy.to_string();
        Some((self.judge)(Document::parse(json.as_bytes()).ok()?.root()))
    }
}

/// A later value for the same field replaces the earlier one, and so does its advice.
fn followed_by(mut first: Fix, next: &Fix) -> Fix {
    let is_replaced = |edit: &Edit| {
        matches!(edit.change, Change::Set(_))
            && next.edits.iter().any(|later| later.path == edit.path && matches!(later.change, Change::Set(_)))
    };
    first.edits.retain(|edit| !is_replaced(edit));
    let advice =
        if first.edits.is_empty() { next.advice.clone() } else { format!("{}; then {}", first.advice, next.advice) };
    first.edits.extend(next.edits.iter().cloned());
    Fix { advice, edits: first.edits, is_safe: first.is_safe && next.is_safe }
}
