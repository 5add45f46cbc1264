//! One finding, and all those about one object.

use std::fmt;

use super::fix::Fix;
use super::rule::{Mode, Rule};
use super::stage::Blocker;
use crate::api::kinds;
use crate::document::{Path, Step};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub mode: Mode,
    pub certainty: Certainty,
    /// `None` for advice, and for a fault with which a job is never stored.
    pub blocks: Option<Blocker>,
    /// The field at fault, in the user's own manifest.
    pub path: Path,
    /// Another object that it is about, such as a Secret that is missing.
    pub object: Option<ObjectName>,
    /// The text of the user's that it finds fault with, such as a value or a name that is built from one.
    pub value: Option<String>,
    pub problem: String,
    pub fix: Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Certain,
    /// It rests on something that jobgate cannot see, and so is a note. Its mode is never above `Audit`.
    Doubtful,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectName {
    pub kind: &'static str,
    pub name: String,
}

impl Finding {
    /// One that comes from outside the rules' walk over the object.
    pub fn certain(rule: &'static Rule, mode: Mode, path: Path, problem: String, advice: &str) -> Self {
        let (certainty, blocks) = (Certainty::Certain, rule.blocks);
        Self { rule, mode, certainty, blocks, path, object: None, value: None, problem, fix: Fix::advice(advice) }
    }

    /// Many may read Events who may not read Secrets, and the usual advice can name a key that a Secret has.
    pub fn advice_for_an_event(&self) -> &str {
        let is_about_a_secret = self.object.as_ref().is_some_and(|object| object.kind == kinds::SECRET.name);
        let is_about_a_key = matches!(self.path.0.last(), Some(Step::Key(key)) if key == "key");
        if is_about_a_secret && is_about_a_key { "add the key, or correct its name" } else { &self.fix.advice }
    }
}

/// Everything but the path, which kubectl prints by itself.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {} [{}]", self.problem, self.fix.advice, self.rule.id)
    }
}

#[derive(Clone, Default)]
pub struct Findings {
    pub listed: Vec<Finding>,
    /// The warnings that the object asked to be spared. Their mode is `Off`.
    pub ignored: Vec<Finding>,
    /// How many were found in each mode, listed or not.
    pub counts: [usize; 4],
}

impl Findings {
    pub fn count(&self, mode: Mode) -> usize {
        self.counts[mode as usize]
    }

    pub fn in_mode(&self, mode: Mode) -> impl Iterator<Item = &Finding> {
        self.listed.iter().filter(move |finding| finding.mode == mode)
    }
}
