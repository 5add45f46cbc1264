//! The vocabulary that rules are written in. Nothing here allocates unless it finds a fault.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::report::{Fault, Report};
use crate::api::KubeVersion;
use crate::document::{Field, JsonType, SmallSet};
use crate::facts::Completeness;
use crate::finding::{Blocker, Certainty, Fix, Mode, Rule, Stage};
use crate::policy::Settings;
use crate::scheduling::Obstacle;
use crate::text::format::Format;
use crate::text::spelling::misspelt;
use crate::text::words::{Quoted, alternatives};

pub const NOT_NEGATIVE: RangeInclusive<i64> = 0..=i64::MAX;
pub const POSITIVE: RangeInclusive<i64> = 1..=i64::MAX;

/// Why a fault may be none. A doubt turns a denial into a warning or a note.
#[derive(Clone, Copy)]
enum Doubt {
    None,
    RefusedSince(KubeVersion),
    RefusedBefore(KubeVersion),
    RefusedIn(KubeVersion),
    /// It will not work, and yet is no reason to refuse it.
    Because(&'static str),
    /// It rests on something that jobgate cannot see.
    Unseen(&'static str),
    /// The cluster's version does not have this rule.
    NoFault,
}

impl Doubt {
    fn certainty(self) -> Certainty {
        match self {
            // The newest releases accept these.
            Self::Unseen(_) | Self::RefusedBefore(_) | Self::RefusedIn(_) => Certainty::Doubtful,
            Self::None | Self::RefusedSince(_) | Self::Because(_) | Self::NoFault => Certainty::Certain,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Check<'r> {
    report: &'r Report<'r>,
    rule: &'static Rule,
    doubt: Doubt,
    value: Option<&'r str>,
}

/// What a finding says beyond its rule and its field.
#[derive(Clone, Copy, Default)]
pub struct Details<'a> {
    /// The stage that it blocks, where that is not its rule's usual one.
    pub stage: Option<Stage>,
    /// The kind and the name of another object that it is about.
    pub object: Option<(&'static str, &'a str)>,
}

impl Report<'_> {
    /// A check that reports under `rule`.
    pub fn check(&self, rule: &'static Rule) -> Check<'_> {
        Check { report: self, rule, doubt: Doubt::None, value: None }
    }
}

impl<'r> Check<'r> {
    /// The same check, with its doubts, under another rule.
    pub fn under(self, rule: &'static Rule) -> Self {
        Self { rule, ..self }
    }

    /// For a fault in this text itself, which another text in its place would not have.
    pub fn about<'v>(self, value: &'v str) -> Check<'v>
    where
        'r: 'v,
    {
        Check { value: Some(value), ..self }
    }

    /// A rule that would make a look-up asks this first.
    pub fn is_off(self) -> bool {
        self.report.mode(self.rule) == Mode::Off
    }

    /// Runs `rules`, and returns whether they found nothing.
    pub fn is_silent_on(self, rules: impl FnOnce()) -> bool {
        let before = self.report.faults_seen();
        rules();
        self.report.faults_seen() == before
    }

    pub fn all_rules(self) -> Option<&'static [&'static Rule]> {
        self.report.all_rules
    }

    pub fn settings(self) -> &'r Settings {
        self.report.settings
    }

    /// For what is true only if there are no more objects of a kind than those known. `None` if that is unknown.
    pub fn given_all(self, completeness: Completeness, unless: &'static str) -> Option<Self> {
        match completeness {
            Completeness::Known => Some(self),
            Completeness::Presumed => Some(self.warning(unless)),
            Completeness::Unknown => None,
        }
    }

    /// The namespace that the object is in, or will be.
    pub fn namespace(self) -> &'r str {
        self.report.namespace
    }

    /// For what Kubernetes refuses from 1.`minor` on.
    pub fn since(self, minor: u32) -> Self {
        self.versioned(|version| version.0 >= minor, Doubt::RefusedSince(KubeVersion(minor)))
    }

    /// For what Kubernetes refuses until 1.`minor`, which accepts it.
    pub fn before(self, minor: u32) -> Self {
        self.versioned(|version| version.0 < minor, Doubt::RefusedBefore(KubeVersion(minor)))
    }

    /// For what Kubernetes 1.`minor` alone refuses.
    pub fn only_in(self, minor: u32) -> Self {
        self.versioned(|version| version.0 == minor, Doubt::RefusedIn(KubeVersion(minor)))
    }

    /// For what Kubernetes refuses unless a feature gate is on, which it can be from 1.`minor`.
    pub fn gated_since(self, minor: u32) -> Self {
        match self.report.kubernetes {
            Some(version) if version.0 < minor => self,
            _ => self.note("which jobgate cannot see"),
        }
    }

    /// For what deserves a warning at most. `why` is added to the message, unless it is empty.
    pub fn warning(self, why: &'static str) -> Self {
        self.doubting(Doubt::Because(why))
    }

    /// For what may well work, because of something that jobgate cannot see. `why` is added as for a warning.
    pub fn note(self, why: &'static str) -> Self {
        self.doubting(Doubt::Unseen(why))
    }

    /// What rests on facts that may be out of date never denies.
    pub fn unless_stale(self, may_be_stale: bool) -> Self {
        if may_be_stale { self.warning("as last seen; the API server could not confirm it") } else { self }
    }

    fn versioned(self, applies: impl Fn(KubeVersion) -> bool, if_unknown: Doubt) -> Self {
        match self.report.kubernetes {
            Some(version) if applies(version) => self,
            Some(_) => self.doubting(Doubt::NoFault),
            None => self.doubting(if_unknown),
        }
    }

    fn doubting(self, doubt: Doubt) -> Self {
        let is_settled = match self.doubt {
            Doubt::NoFault => true,
            earlier => earlier.certainty() > doubt.certainty() && !matches!(doubt, Doubt::NoFault),
        };
        if is_settled { self } else { Self { doubt, ..self } }
    }

    /// Reports that the field `problem`, and that the user should `fix`.
    #[cold]
    pub fn fail(self, at: Field<'_>, problem: impl Display, fix: impl Display) {
        self.fail_with(Details::default(), at, problem, || Fix::advice(fix));
    }

    /// Like [`Self::fail`], with a fix that may have edits.
    #[cold]
    pub fn fail_and_offer(self, at: Field<'_>, problem: impl Display, fix: impl FnOnce() -> Fix) {
        self.fail_with(Details::default(), at, problem, fix);
    }

    /// Reports what a model of the cluster has found.
    #[cold]
    pub fn report(self, obstacle: &Obstacle<'_>) {
        let check = match (obstacle.certainty, obstacle.caveat) {
            (Certainty::Doubtful, why) => self.note(why),
            (Certainty::Certain, "") => self,
            (Certainty::Certain, why) => self.warning(why),
        };
        // A pod that names its node has it from the start.
        let stage = (obstacle.at.key() == "nodeName").then_some(Stage::Startup).or(obstacle.blocks.map(|it| it.stage));
        let object = obstacle.missing.as_ref().map(|object| (object.kind, object.name.as_str()));
        check.fail_with(Details { stage, object }, obstacle.at, &obstacle.problem, || Fix::clone(&obstacle.fix));
    }

    /// The fix is made only if the finding is kept.
    #[cold]
    pub fn fail_with(self, details: Details<'_>, at: Field<'_>, problem: impl Display, fix: impl FnOnce() -> Fix) {
        let mode = match (self.doubt, self.report.mode(self.rule)) {
            (Doubt::NoFault, _) => return,
            (Doubt::None, mode) => mode,
            (_, mode) => mode.max(Mode::Warn),
        };
        let problem = || match self.doubt {
            Doubt::RefusedSince(version) => format!("{problem} (in Kubernetes {version} and later)"),
            Doubt::RefusedBefore(version) => format!("{problem} (before Kubernetes {version})"),
            Doubt::RefusedIn(version) => format!("{problem} (in Kubernetes {version})"),
            Doubt::Because(why) | Doubt::Unseen(why) if !why.is_empty() => format!("{problem} ({why})"),
            _ => problem.to_string(),
        };
        let certainty = self.doubt.certainty();
        let blocks = self.rule.blocks.map(|usual| Blocker { stage: details.stage.unwrap_or(usual.stage), ..usual });
        self.report.add(
            Fault { rule: self.rule, mode, certainty, blocks, at, object: details.object, value: self.value },
            problem,
            fix,
        );
    }

    /// The string, list or map has something in it. Returns whether it does.
    pub fn required(self, field: Field<'_>) -> bool {
        if field.is_empty() {
            self.fail(field, "is required", "give it a value");
        }
        !field.is_empty()
    }

    pub fn forbidden(self, field: Field<'_>, why: &str) {
        if field.exists() {
            self.fail(field, format_args!("cannot be set {why}"), "remove it");
        }
    }

    /// The text, if there is a field, is in the format. An empty string is tested like any other.
    pub fn format(self, field: Field<'_>, format: &Format) {
        if let Some(text) = field.str() {
            self.text(field, text, format);
        }
    }

    /// Like [`Self::format`], where an empty string means unset.
    pub fn optional(self, field: Field<'_>, format: &Format) {
        if !field.is_empty() {
            self.format(field, format);
        }
    }

    /// Required, and in the format.
    pub fn named(self, field: Field<'_>, format: &Format) {
        if self.required(field) {
            self.format(field, format);
        }
    }

    /// `text`, which comes from the field at `at`, is in the format.
    pub fn text(self, at: Field<'_>, text: &str, format: &Format) {
        if !(format.accepts)(text) {
            self.about(text).fail(at, format_args!("{} is not {}", Quoted(text), format.noun), format.advice);
        }
    }

    /// The number, if there is one, is in the range.
    pub fn range(self, field: Field<'_>, range: RangeInclusive<i64>) {
        match (field.int(), range.start(), range.end()) {
            (Some(value), least, &i64::MAX) if value < *least => {
                self.fail(field, format_args!("is {value}"), format_args!("use at least {least}"));
            }
            (Some(value), least, most) if !range.contains(&value) => {
                self.fail(field, format_args!("is {value}"), format_args!("use a number from {least} to {most}"));
            }
            _ => {}
        }
    }

    pub fn required_range(self, field: Field<'_>, range: RangeInclusive<i64>) {
        if self.required(field) {
            self.range(field, range);
        }
    }

    pub fn at_most(self, list: Field<'_>, most: usize) {
        if list.len() > most {
            self.fail(list, format_args!("has {} entries", list.len()), format_args!("keep at most {most}"));
        }
    }

    /// The text, if there is a field, is one of Kubernetes' values. A newer cluster may know more of them.
    pub fn one_of(self, field: Field<'_>, known: &[&str]) {
        match field.str() {
            Some(text) if !known.contains(&text) => {
                let is_newer = self.report.kubernetes.is_some_and(|version| version > KubeVersion::NEWEST_VERIFIED);
                let may_be_new = is_newer && !text.is_empty() && !known.iter().any(|k| k.eq_ignore_ascii_case(text));
                let check = if may_be_new { self.note("unless this newer cluster knows it") } else { self };
                check.exactly_one_of(field, known);
            }
            _ => {}
        }
    }

    /// Like [`Self::one_of`], where an empty string means unset.
    pub fn optional_one_of(self, field: Field<'_>, known: &[&str]) {
        if !field.is_empty() {
            self.one_of(field, known);
        }
    }

    pub fn required_one_of(self, field: Field<'_>, known: &[&str]) {
        if field.exists() { self.one_of(field, known) } else { self.required_exactly_one_of(field, known) }
    }

    /// Like [`Self::one_of`], for values that do not depend on the Kubernetes version.
    pub fn exactly_one_of(self, field: Field<'_>, known: &[&str]) {
        if let Some(text) = field.str().filter(|text| !known.contains(text)) {
            let fix = || match misspelt(text, known.iter().copied()) {
                Some(meant) => Fix::correction(format_args!("did you mean {meant}?"), field, meant),
                None => Fix::advice(format_args!("use {}", alternatives(known))),
            };
            self.about(text).fail_with(
                Details::default(),
                field,
                format_args!("{} is not a known value", Quoted(text)),
                fix,
            );
        }
    }

    pub fn required_exactly_one_of(self, field: Field<'_>, known: &[&str]) {
        if field.exists() {
            self.exactly_one_of(field, known);
        } else {
            self.fail(field, "is required", format_args!("set it to {}", alternatives(known)));
        }
    }

    /// No two of the fields hold the same text.
    pub fn unique<'a>(self, fields: impl Iterator<Item = Field<'a>>) {
        let mut seen = SmallSet::new();
        for field in fields.filter(|field| field.json_type() == JsonType::Text && !field.is_empty()) {
            if seen.claim(field.text(), ()).is_some() {
                self.about(field.text()).fail(
                    field,
                    format_args!("{} is used twice", Quoted(field.text())),
                    "change or remove one of them",
                );
            }
        }
    }

    /// Exactly one of the fields `choices` is set. A field that jobgate does not know may be a newer choice.
    pub fn one_choice(self, object: Field<'_>, choices: &[&str], beside: &[&str]) {
        let rank = |field: &Field<'_>| choices.iter().position(|choice| *choice == field.key());
        let chosen = object.fields().filter(|field| rank(field).is_some());
        // As in Kubernetes, the earliest of `choices` is taken as the one meant.
        let Some(first) = chosen.clone().min_by_key(rank) else {
            if object.fields().all(|field| beside.contains(&field.key())) {
                self.fail(object, "needs one more field", format_args!("set {}", alternatives(choices)));
            }
            return;
        };
        for extra in chosen.filter(|field| field.anchor() != first.anchor()) {
            self.fail(extra, format_args!("cannot be set together with {}", first.key()), "keep only one of them");
        }
    }
}
