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
        let (kind, name) = joined.split_once('/').context("name the job as ejob/NAME or jobset/NAME")?;
        let kind = match kind.to_lowercase().split('.').next() {
            Some("ejob" | "ephemeraljob" | "ephemeraljobs") => kinds::EPHEMERAL_JOB,
            Some("jobset" | "jobsets") => kinds::JOBSET,
            _ => bail!("{} is not a kind that jobgate knows; use ejob/NAME or jobset/NAME", Quoted(kind)),
        };
        ensure!((OBJECT_NAME.accepts)(name), "{} is not a name", Quoted(name));
        Ok(Self { kind, name: name.to_owned() })
    }
}
