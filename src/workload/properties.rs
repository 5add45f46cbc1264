//! The small values in which an adapter describes a job and its sets.

use crate::document::Field;
use crate::text::format::MAX_LABEL;

/// A number, and the field that sets it or would.
#[derive(Clone, Copy)]
pub struct Count<'a> {
    pub value: i64,
    pub field: Field<'a>,
}

impl<'a> Count<'a> {
    pub fn read(field: Field<'a>, default: i64) -> Self {
        Self { value: field.int().unwrap_or(default).max(0), field }
    }

    /// For a count that no field sets.
    pub fn one(origin: Field<'a>) -> Self {
        Self { value: 1, field: origin.absent("replicas") }
    }
}

/// A name that comes from the job's, and the most characters with which it works.
pub struct NameLimit {
    pub name: String,
    /// Such as "a host name".
    pub what: &'static str,
    pub most: usize,
}

impl NameLimit {
    /// A StatefulSet labels each pod with its own name, a dash and a hash of up to ten characters.
    pub fn for_stateful_set(name: String) -> Self {
        Self { name, what: "a StatefulSet name", most: MAX_LABEL - 11 }
    }
}

/// A value in `env` can refer only to the variables before it.
#[derive(Clone, Copy, PartialEq)]
pub enum VariablePosition {
    First,
    Last,
}

#[derive(Clone, Copy, Default)]
pub struct Lifecycle {
    /// `None` until it is over.
    pub outcome: Option<Outcome>,
    /// How often it has started again as a whole.
    pub restarts: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Succeeded,
    Failed,
}

/// The value of a label on the pods of one set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label<'a> {
    Absent,
    Is(&'a str),
    /// The same on every pod of the set, with a value that the manifest does not show.
    OfTheSet,
    OfEachJob,
    OfEachPod,
}

/// How each replica of a set gets a part of the cluster to itself.
#[derive(Clone, Copy)]
pub enum Exclusive<'a> {
    No,
    /// A webhook adds affinity on the node label that this annotation names.
    ByAffinity(Field<'a>),
    /// The pods select the nodes that are labelled `<namespace>_<job name>`.
    ByNodeSelector,
}

/// Nodes that an admin has set aside for one replica.
#[derive(Clone)]
pub struct DedicatedNodes {
    pub label: &'static str,
    pub value: String,
    /// The key of a taint that the replica's pods are made to tolerate.
    pub taint: &'static str,
}

#[derive(Clone, Copy)]
pub struct Dependency<'a> {
    /// The name of an earlier set, or `None` for the one just before.
    pub set: Option<&'a str>,
    pub until: Milestone,
    pub field: Field<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Milestone {
    Ready,
    Complete,
}

/// A PersistentVolumeClaim that a job's controller creates.
pub struct OwnClaim<'a> {
    pub name: String,
    /// With `metadata` and `spec`.
    pub template: Field<'a>,
    /// If the claim is deleted with the job, the path of the field that must say `Retain` to keep it.
    pub retention_path: Option<String>,
}
