//! What admission decides about one request.

use std::sync::Arc;

use crate::document::Patch;
use crate::finding::{Findings, Mode};

#[derive(Default)]
pub struct Verdict {
    pub findings: Findings,
    pub patch: Patch,
    /// The ephemeral containers that this verdict lets in.
    pub entries: Vec<Entry>,
}

/// Who put which image into which pod, for the audit log.
#[derive(serde::Serialize)]
pub struct Entry {
    pub user: Arc<str>,
    pub pod: Arc<str>,
    pub container: String,
    pub image: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
}

impl Verdict {
    pub fn is_allowed(&self) -> bool {
        self.findings.count(Mode::Enforce) == 0
    }
}
