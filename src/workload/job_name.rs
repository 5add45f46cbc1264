//! A job, named as for kubectl.

use std::fmt;

use anyhow::{Context, ensure};

use crate::api::kinds::{self, Kind};
use crate::text::format::OBJECT_NAME;
use crate::text::words::{Quoted, alternatives};

#[derive(Clone, PartialEq)]
pub struct JobName {
    pub kind: Kind,
    pub name: String,
}

/// What a user typed to name a job.
pub struct JobQuery {
    pub kind: Option<Kind>,
    pub name: String,
}

/// Every kind that a command can be asked about.
pub fn explainable_kinds() -> impl Iterator<Item = Kind> {
    let workloads = super::kinds::ALL.iter().filter(|kind| kind.runs_pods()).map(|kind| kind.api());
    workloads.chain([kinds::EPHEMERAL_JOB])
}

/// Its singular, its plural or its short name. The start of its group may follow, with or without a version before it.
fn is_spelt(kind: Kind, word: &str) -> bool {
    let (resource, suffix) = word.split_once('.').unwrap_or((word, ""));
    let is_its_name =
        kind.name.eq_ignore_ascii_case(resource) || kind.plural == resource || kind.short_name == Some(resource);
    let (first, rest) = suffix.split_once('.').unwrap_or((suffix, ""));
    let is_a_version = first.strip_prefix('v').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()));
    is_its_name && kind.group.starts_with(if is_a_version { rest } else { suffix })
}

fn parse_kind(word: &str) -> anyhow::Result<Kind> {
    let lower_case = word.to_lowercase();
    explainable_kinds().find(|kind| is_spelt(*kind, &lower_case)).with_context(|| {
        let known: Vec<String> = explainable_kinds().map(|kind| kind.name.to_lowercase()).collect();
        let known: Vec<&str> = known.iter().map(String::as_str).collect();
        format!("{} is not a kind of job that this command takes; use {}", Quoted(word), alternatives(&known))
    })
}

/// The end of a sentence that says that something was not found.
pub(super) fn in_namespace(namespace: Option<&str>) -> String {
    let place = |namespace| format!(" in the namespace {}; use -n to choose another", Quoted(namespace));
    namespace.map(place).unwrap_or_default()
}

impl JobQuery {
    /// Reads `NAME`, `KIND/NAME`, or `KIND` and then `NAME`.
    pub fn parse(first: &str, second: Option<&str>) -> anyhow::Result<Self> {
        let (kind, name) = match (first.split_once('/'), second) {
            (Some(_), Some(_)) => anyhow::bail!("name one job at a time"),
            (Some((kind, name)), None) => (Some(kind), name),
            (None, Some(name)) => (Some(first), name),
            (None, None) => (None, first),
        };
        let kind = kind.map(parse_kind).transpose()?;
        ensure!((OBJECT_NAME.accepts)(name), "{} is not a valid name", Quoted(name));
        Ok(Self { kind, name: name.to_owned() })
    }

    /// The very object that it names, if it has a kind.
    pub fn exact(self) -> Option<JobName> {
        Some(JobName { kind: self.kind?, name: self.name })
    }
}

impl JobName {
    pub fn not_found(&self, namespace: Option<&str>) -> String {
        format!("there is no {} {}{}", self.kind.name, Quoted(&self.name), in_namespace(namespace))
    }
}

/// As a user would type it.
impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.name.to_lowercase(), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_read_as_kubectl_spells_it() {
        for (word, kind) in [
            ("PyTorchJob", "PyTorchJob"),
            ("rayjobs.ray.io", "RayJob"),
            ("lws", "LeaderWorkerSet"),
            ("deploy.apps", "Deployment"),
            ("jobsets.v1alpha2.jobset", "JobSet"),
        ] {
            assert_eq!(parse_kind(word).unwrap().name, kind);
        }
    }

    #[test]
    fn a_kind_of_another_group_is_not_taken_for_ours() {
        let said = parse_kind("job.batch.volcano.sh").unwrap_err().to_string();
        assert!(said.contains("trainjob, ") && said.contains("rayjob, "), "{said}");
    }
}
