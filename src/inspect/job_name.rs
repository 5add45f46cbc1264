//! A job, named as for kubectl.

use anyhow::{Context, bail, ensure};

use crate::api::kinds::{self, Kind};
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;

pub struct JobName {
    pub kind: Kind,
    pub name: String,
}

impl JobName {
    /// Reads `KIND/NAME` or `KIND NAME`.
    pub fn parse(words: &[String]) -> anyhow::Result<Self> {
        let joined = words.join("/");
        let (kind, name) = joined.split_once('/').context("name the job as jobset/NAME, job/NAME or ejob/NAME")?;
        let kind = match kind.to_lowercase().split('.').next() {
            Some("ejob" | "ephemeraljob" | "ephemeraljobs") => kinds::EPHEMERAL_JOB,
            Some("jobset" | "jobsets") => kinds::JOBSET,
            Some("job" | "jobs") => kinds::JOB,
            _ => bail!("{} is not a kind that jobgate knows; use jobset/NAME, job/NAME or ejob/NAME", Quoted(kind)),
        };
        ensure!((OBJECT_NAME.accepts)(name), "{} is not a name", Quoted(name));
        Ok(Self { kind, name: name.to_owned() })
    }

    pub fn not_found(&self, namespace: Option<&str>) -> String {
        let place = namespace
            .map(|namespace| format!(" in the namespace {}; -n names another", Quoted(namespace)))
            .unwrap_or_default();
        format!("there is no {} {}{place}", self.kind.name, Quoted(&self.name))
    }
}
