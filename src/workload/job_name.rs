//! A job, named as for kubectl.

use anyhow::{Context, bail, ensure};

use crate::api::kinds::{self, Kind};
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;

pub struct JobName {
    pub kind: Kind,
    pub name: String,
}

/// Every kind that a command can be asked about.
pub fn explainable_kinds() -> impl Iterator<Item = Kind> {
    let workloads = super::kinds::ALL.iter().filter(|kind| kind.runs_pods()).map(|kind| kind.api());
    workloads.chain([kinds::EPHEMERAL_JOB])
}

/// By its singular, its plural or its short name, with or without its group.
fn kind_spelt(word: &str) -> Option<Kind> {
    let (word, _group) = word.split_once('.').unwrap_or((word, ""));
    explainable_kinds()
        .find(|kind| kind.name.eq_ignore_ascii_case(word) || kind.plural == word || kind.short_name == Some(word))
}

impl JobName {
    /// Reads `KIND/NAME` or `KIND NAME`.
    pub fn parse(words: &[String]) -> anyhow::Result<Self> {
        let joined = words.join("/");
        let (kind, name) = joined.split_once('/').context("name the job as jobset/NAME, job/NAME or ejob/NAME")?;
        let Some(kind) = kind_spelt(&kind.to_lowercase()) else {
            bail!("{} is not a kind that jobgate knows; use jobset/NAME, job/NAME or ejob/NAME", Quoted(kind));
        };
        ensure!((OBJECT_NAME.accepts)(name), "{} is not a valid name", Quoted(name));
        Ok(Self { kind, name: name.to_owned() })
    }

    pub fn not_found(&self, namespace: Option<&str>) -> String {
        let place = namespace
            .map(|namespace| format!(" in the namespace {}; use -n to choose another", Quoted(namespace)))
            .unwrap_or_default();
        format!("there is no {} {}{place}", self.kind.name, Quoted(&self.name))
    }
}
