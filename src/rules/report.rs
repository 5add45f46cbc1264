//! Collects what the rules find in one object.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::api::KubeVersion;
use crate::document::{Field, Step};
use crate::finding::{Blocker, Certainty, Finding, Findings, Fix, Mode, ObjectName, Rule};
use crate::policy::{Modes, Settings};
use crate::text::words::clipped;
use crate::workload::Origins;

/// How many findings of each mode are kept. The rest are only counted.
const MAX_KEPT: usize = 50;
/// Longer than any valid name. The rest of a value is not kept.
const MAX_VALUE_BYTES: usize = 512;

/// All that a check knows of a fault before it has put it into words.
pub(super) struct Fault<'a> {
    pub rule: &'static Rule,
    pub mode: Mode,
    pub certainty: Certainty,
    pub blocks: Option<Blocker>,
    pub at: Field<'a>,
    /// A kind and a name.
    pub object: Option<(&'static str, &'a str)>,
    pub value: Option<&'a str>,
}

/// Where findings go.
#[derive(Default)]
enum Sink {
    #[default]
    Findings,
    /// They are the stored object's, and are only remembered.
    Remember(HashMap<u64, usize>),
    /// Into the findings, unless remembered.
    Except(HashMap<u64, usize>),
}

#[derive(Default)]
struct State {
    findings: Findings,
    sink: Sink,
    /// Values of the wrong type. They read as absent, and "is required" would be a second, false report.
    mistyped: HashSet<u32>,
}

pub struct Report<'a> {
    pub settings: &'a Settings,
    pub kubernetes: Option<KubeVersion>,
    pub namespace: &'a str,
    /// What `jobgate.dev/ignore` may name. It is passed in, because the catalogue imports every rule.
    pub all_rules: Option<&'static [&'static Rule]>,
    modes: Modes<'a>,
    state: RefCell<State>,
    /// Every fault, whatever became of it.
    faults_seen: Cell<usize>,
}

impl<'a> Report<'a> {
    /// With the namespace's labels unknown, and nothing ignored.
    pub fn new(settings: &'a Settings, namespace: &'a str, kubernetes: Option<KubeVersion>) -> Self {
        Self::with_modes(settings.modes(namespace, None), namespace, kubernetes)
    }

    pub fn with_modes(modes: Modes<'a>, namespace: &'a str, kubernetes: Option<KubeVersion>) -> Self {
        let settings = modes.settings;
        Self {
            settings,
            kubernetes,
            namespace,
            all_rules: None,
            modes,
            state: RefCell::default(),
            faults_seen: Cell::new(0),
        }
    }

    pub fn mode(&self, rule: &Rule) -> Mode {
        self.modes.for_rule(rule)
    }

    /// Runs `rules` on an object. On an update, what was already wrong with the stored one is left out, so
    /// that old objects can still be labelled, suspended and deleted.
    pub fn judge_changes(&self, new: Field<'_>, old: Option<Field<'_>>, rules: impl Fn(Field<'_>)) {
        let before = self.state.borrow().findings.clone();
        rules(new);
        let Some(old) = old.filter(|_| self.state.borrow().findings.counts != before.counts) else { return };

        self.state.replace(State { sink: Sink::Remember(HashMap::new()), ..State::default() });
        rules(old);
        if let Sink::Remember(stored) = self.state.take().sink {
            self.state.replace(State { findings: before, sink: Sink::Except(stored), ..State::default() });
        }
        rules(new);
        self.state.borrow_mut().sink = Sink::Findings;
    }

    pub(super) fn mark_mistyped(&self, value: Field<'_>) {
        self.state.borrow_mut().mistyped.insert(value.anchor());
    }

    /// The texts are built only if they are needed. A fix can be costly, and is needed only for the few that are kept.
    pub(super) fn add(&self, fault: Fault<'_>, problem: impl FnOnce() -> String, fix: impl FnOnce() -> Fix) {
        let Fault { rule, mode, certainty, blocks, at, object, value } = fault;
        self.faults_seen.update(|count| count + 1);
        let State { findings, sink, mistyped } = &mut *self.state.borrow_mut();
        if mode == Mode::Off || mistyped.contains(&at.anchor()) {
            return;
        }
        // An ignored warning goes on as `Off`, and so is counted and capped apart from the rest.
        let mut mode = self.modes.unless_ignored(rule, mode);
        // A note goes where a finding in audit mode goes: to `check`, the audit log and the metrics.
        if certainty == Certainty::Doubtful {
            mode = mode.max(Mode::Audit);
        }
        if matches!(sink, Sink::Findings) && findings.count(mode) >= MAX_KEPT {
            findings.counts[mode as usize] += 1;
            return;
        }
        let finding = Finding {
            rule,
            mode,
            certainty,
            blocks,
            path: at.path(),
            object: object.map(|(kind, name)| ObjectName { kind, name: name.to_owned() }),
            value: value.map(|value| clipped(value, MAX_VALUE_BYTES).to_owned()),
            problem: problem(),
            fix: Fix::default(),
        };
        match sink {
            Sink::Remember(stored) => {
                *stored.entry(fingerprint(&finding)).or_default() += 1;
                return;
            }
            Sink::Except(stored) => {
                if let Some(left @ 1..) = stored.get_mut(&fingerprint(&finding)) {
                    *left -= 1;
                    return;
                }
            }
            Sink::Findings => {}
        }
        let is_repeat = |known: &Finding| {
            let would_hide_it = known.mode == Mode::Off && mode != Mode::Off;
            known.path == finding.path && known.problem == finding.problem && !would_hide_it
        };
        if findings.listed.iter().any(is_repeat) {
            return;
        }
        findings.counts[mode as usize] += 1;
        if findings.count(mode) <= MAX_KEPT {
            findings.listed.push(Finding { fix: fix(), ..finding });
        }
    }

    /// Moves the findings on an expanded job to the fields that its user wrote. Two may then be the same.
    pub(super) fn relocate(&self, origins: &Origins) {
        if origins.is_empty() {
            return;
        }
        let findings = &mut self.state.borrow_mut().findings;
        for mut finding in std::mem::take(&mut findings.listed) {
            origins.relocate(&mut finding);
            if findings.listed.iter().any(|known| known.path == finding.path && known.problem == finding.problem) {
                findings.counts[finding.mode as usize] -= 1;
            } else {
                findings.listed.push(finding);
            }
        }
    }

    pub(super) fn faults_seen(&self) -> usize {
        self.faults_seen.get()
    }

    pub fn has_denials(&self) -> bool {
        self.state.borrow().findings.count(Mode::Enforce) > 0
    }

    /// The findings, ordered by path and then by rule.
    pub fn finish(self) -> Findings {
        let mut findings = self.state.into_inner().findings;
        findings.listed.sort_by(|a, b| (&a.path, a.rule.id).cmp(&(&b.path, b.rule.id)));
        findings.ignored = findings.listed.extract_if(.., |found| found.mode == Mode::Off).collect();
        findings
    }
}

/// Leaves out list positions, so that a stored fault is recognised after an item is inserted before it.
fn fingerprint(finding: &Finding) -> u64 {
    let mut hasher = DefaultHasher::new();
    (finding.rule.id, &finding.problem).hash(&mut hasher);
    finding.path.0.iter().filter(|step| matches!(step, Step::Key(_))).for_each(|step| step.hash(&mut hasher));
    hasher.finish()
}
