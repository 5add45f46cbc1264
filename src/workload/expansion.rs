//! A job with all that its operator adds to the pods.
//!
//! The additions are written into a copy of the manifest, so the rules and `why` read them as they read any other field.
//! [`Origins`] then leads back to what the user wrote. A kind that adds nothing is not copied.

use super::draft::ExpansionFailure;
use super::model::{Workload, WorkloadKind};
use super::origins::Origins;
use crate::document::{Document, Field};
use crate::facts::Facts;

pub struct Expansion<'a> {
    written: Workload<'a>,
    /// `None` if the operator adds nothing.
    json: Option<String>,
    pub origins: Origins,
    pub gap: Option<ExpansionFailure>,
}

pub fn expand<'a>(
    kind: &'static dyn WorkloadKind,
    object: Field<'a>,
    namespace: &str,
    facts: &Facts<'_>,
) -> Expansion<'a> {
    let written = Workload::new(kind, object);
    let as_written = Expansion { written, json: None, origins: Origins::default(), gap: None };
    match kind.expand(written, namespace, facts) {
        Ok(None) => as_written,
        Ok(Some(draft)) => Expansion { json: Some(draft.object.to_string()), origins: draft.origins, ..as_written },
        Err(gap) => Expansion { gap: Some(gap), ..as_written },
    }
}

impl Expansion<'_> {
    pub fn with_workload<T>(&self, read: impl FnOnce(Workload<'_>) -> T) -> T {
        match self.json.as_ref().and_then(|json| Document::parse(json.as_bytes()).ok()) {
            Some(document) => read(Workload::new(self.written.kind, document.root())),
            None => read(self.written),
        }
    }
}
