//! Collects what the rules find in one object.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Check;
use crate::api::KubeVersion;
use crate::document::{Field, Path, Step};
use crate::policy::{Mode, Modes, Rule, Settings};

/// How many violations of each mode are kept. The rest are only counted.
const MAX_KEPT: usize = 50;

#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: &'static Rule,
    pub mode: Mode,
    pub path: Path,
    pub problem: String,
    pub fix: String,
    /// It rests on nothing that is in doubt.
    pub is_certain: bool,
}

/// Everything but the path, which kubectl prints by itself.
impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {} [{}]", self.problem, self.fix, self.rule.id)
    }
}

#[derive(Clone, Default)]
pub struct Findings {
    pub violations: Vec<Violation>,
    /// The warnings that the object asked to be spared. Their mode is `Off`.
    pub ignored: Vec<Violation>,
    /// How many were found in each mode, kept or not.
    counts: [usize; 4],
}

impl Findings {
    pub fn count(&self, mode: Mode) -> usize {
        self.counts[mode as usize]
    }

    pub fn of(&self, mode: Mode) -> impl Iterator<Item = &Violation> {
        self.violations.iter().filter(move |violation| violation.mode == mode)
    }
}

/// Where violations go.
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
        Self { settings, kubernetes, namespace, modes, state: RefCell::default(), faults_seen: Cell::new(0) }
    }

    /// A check that reports under `rule`.
    pub fn check(&self, rule: &'static Rule) -> Check<'_> {
        Check::new(self, rule)
    }

    pub fn mode(&self, rule: &Rule) -> Mode {
        self.modes.of(rule)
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
    pub(super) fn add(
        &self,
        rule: &'static Rule,
        mode: Mode,
        is_certain: bool,
        at: Field<'_>,
        problem: impl FnOnce() -> String,
        fix: impl fmt::Display,
    ) {
        self.faults_seen.update(|count| count + 1);
        let State { findings, sink, mistyped } = &mut *self.state.borrow_mut();
        if mode == Mode::Off || mistyped.contains(&at.anchor()) {
            return;
        }
        // An ignored warning goes on as `Off`, and so is counted and capped apart from the rest.
        let mode = self.modes.unless_ignored(rule, mode);
        if matches!(sink, Sink::Findings) && findings.count(mode) >= MAX_KEPT {
            findings.counts[mode as usize] += 1;
            return;
        }
        let violation = Violation { rule, mode, path: at.path(), problem: problem(), fix: String::new(), is_certain };
        match sink {
            Sink::Remember(stored) => return *stored.entry(fingerprint(&violation)).or_default() += 1,
            Sink::Except(stored) => {
                if let Some(left @ 1..) = stored.get_mut(&fingerprint(&violation)) {
                    return *left -= 1;
                }
            }
            Sink::Findings => {}
        }
        let is_repeat = |known: &Violation| {
            let would_hide_it = known.mode == Mode::Off && mode != Mode::Off;
            known.path == violation.path && known.problem == violation.problem && !would_hide_it
        };
        if findings.violations.iter().any(is_repeat) {
            return;
        }
        findings.counts[mode as usize] += 1;
        if findings.count(mode) <= MAX_KEPT {
            findings.violations.push(Violation { fix: fix.to_string(), ..violation });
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
        findings.violations.sort_by(|a, b| (&a.path, a.rule.id).cmp(&(&b.path, b.rule.id)));
        findings.ignored = findings.violations.extract_if(.., |found| found.mode == Mode::Off).collect();
        findings
    }
}

/// Leaves out list positions, so that a stored fault is recognised after an item is inserted before it.
fn fingerprint(violation: &Violation) -> u64 {
    let mut hasher = DefaultHasher::new();
    (violation.rule.id, &violation.problem).hash(&mut hasher);
    violation.path.0.iter().filter(|step| matches!(step, Step::Key(_))).for_each(|step| step.hash(&mut hasher));
    hasher.finish()
}
