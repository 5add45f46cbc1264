//! A failing and a passing example of every rule. `jobgate explain` prints them, and the tests run them.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Each text is YAML, to be merged into a small valid object at `place`.
#[derive(Deserialize)]
pub struct Example {
    #[serde(rename = "in")]
    pub place: Place,
    pub fails: String,
    pub passes: String,
    /// For an update, the stored version.
    pub before: Option<String>,
    pub config: Option<String>,
    /// A list of other objects in the cluster.
    pub given: Option<String>,
    /// A circumstance of the failing request that no manifest can show.
    pub when: Option<String>,
    /// How the path of the reported field ends.
    #[cfg(test)]
    at: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    JobSet,
    Replicated,
    Job,
    Pod,
    Container,
    Ejob,
    Ephemeral,
    Debugged,
}

impl Place {
    pub fn describe(self) -> &'static str {
        match self {
            Self::JobSet => "a JobSet with one replicatedJob, named w",
            Self::Replicated => "a replicatedJob",
            Self::Job => "a replicatedJob's template.spec",
            Self::Pod => "a replicatedJob's pod spec",
            Self::Container => "a container of a JobSet",
            Self::Ejob => "an EphemeralJob that selects app=shop and adds a container named probe",
            Self::Ephemeral => "a container of an EphemeralJob that selects app=shop",
            Self::Debugged => "the spec of a pod labelled app=shop, whose own container is named app",
        }
    }
}

pub fn all() -> Result<BTreeMap<String, Example>, serde_saphyr::Error> {
    serde_saphyr::from_str(include_str!("examples.yaml"))
}

#[cfg(test)]
mod tests;
