//! What a rule is: its id, its default mode, why it exists, and an example.

use serde::{Deserialize, Serialize};

use super::stage::Blocker;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Deny the request.
    Enforce,
    /// Admit it, and warn the user.
    Warn,
    /// Admit it, and tell only the audit log and the metrics.
    Audit,
    Off,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Warn => "warn",
            Self::Audit => "audit",
            Self::Off => "off",
        }
    }
}

/// What a rule needs besides the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Cluster,
    Setting,
}

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub mode: Mode,
    pub needs: Needs,
    /// What its findings do to a stored job, unless one says otherwise.
    pub blocks: Option<Blocker>,
    pub reason: &'static str,
    pub example: Example,
}

impl Rule {
    /// The part of the id before the slash.
    pub fn family(&self) -> &'static str {
        self.id.split('/').next().unwrap_or_default()
    }
}

/// What `jobgate explain` prints, and a test runs. Each text is YAML, to be merged into a small valid object at `place`.
/// An empty one does not apply.
#[derive(Debug)]
pub struct Example {
    pub place: Place,
    pub fails: &'static str,
    /// How the path of the reported field ends.
    #[cfg_attr(not(test), expect(dead_code))]
    pub at: &'static str,
    pub passes: &'static str,
    /// For an update, the stored version.
    pub before: &'static str,
    pub config: &'static str,
    /// A list of other objects in the cluster.
    pub given: &'static str,
    /// A circumstance of the failing request that no manifest can show.
    pub when: &'static str,
}

impl Example {
    pub const fn in_a(place: Place) -> Self {
        Self { place, fails: "", at: "", passes: "", before: "", config: "", given: "", when: "" }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    JobSet,
    Replicated,
    Job,
    Pod,
    Container,
    CronJob,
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
            Self::CronJob => "a CronJob",
            Self::Ejob => "an EphemeralJob that selects app=shop and adds a container named probe",
            Self::Ephemeral => "a container of an EphemeralJob that selects app=shop",
            Self::Debugged => "the spec of a pod labelled app=shop, whose own container is named app",
        }
    }
}
