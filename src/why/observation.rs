//! One thing that holds a job up, as a stage sees it. It becomes a cause once the predictions have had their say.

use super::diagnosis::{Cause, Evidence, LogSource, State};
use crate::document::{Edit, Field, Path};
use crate::finding::{CauseKind, Stage};
use crate::manifest::notation;
use crate::text::sanitize::sanitize_for_terminal;
use crate::workload::Origins;

pub struct Observation {
    pub kind: CauseKind,
    pub stage: Stage,
    /// What this alone would make of the job.
    pub state: State,
    /// What is held up. Empty if the reason says it all.
    pub symptom: String,
    /// Why. A rule that knows better replaces it.
    pub reason: String,
    /// What else the reader should know, whatever the reason.
    pub remark: String,
    pub field: Option<Path>,
    pub fix: String,
    pub edits: Vec<Edit>,
    pub evidence: Vec<Evidence>,
    pub log_sources: Vec<LogSource>,
    /// The cluster shows what will end the wait, so no prediction can make the job stuck.
    pub is_proven_wait: bool,
}

impl Observation {
    pub fn new(kind: CauseKind, stage: Stage, state: State, symptom: impl Into<String>) -> Self {
        Self {
            kind,
            stage,
            state,
            symptom: symptom.into(),
            reason: String::new(),
            remark: String::new(),
            field: None,
            fix: String::new(),
            edits: Vec::new(),
            evidence: Vec::new(),
            log_sources: Vec::new(),
            is_proven_wait: false,
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn at(self, field: Field<'_>) -> Self {
        Self { field: Some(field.path()), ..self }
    }

    pub fn seen(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.extend(evidence);
        self
    }

    pub fn proven_wait(self) -> Self {
        Self { is_proven_wait: true, ..self }
    }

    /// The object that its first evidence comes from.
    pub fn quoted_object(&self) -> Option<String> {
        Some(self.evidence.first()?.object.clone())
    }

    pub fn into_cause(mut self, origins: &Origins) -> Cause {
        let mut message = self.symptom;
        for (separator, part) in [(": ", self.reason), ("; ", self.remark)] {
            if !message.is_empty() && !part.is_empty() {
                message += separator;
            }
            message += &part;
        }
        let location = self.field.map(|field| origins.locate(&field));
        if let Some(location) = location.as_ref().filter(|_| self.state <= State::Failed) {
            location.explain(&mut message, &mut self.fix);
        }
        Cause {
            kind: self.kind,
            message: sanitize_for_terminal(&message),
            field: location.map(|location| location.path.to_string()),
            fix: sanitize_for_terminal(&self.fix),
            edit: notation::preview(&origins.relocate_edits(&self.edits)),
            evidence: self.evidence,
            log: Vec::new(),
            state: self.state,
            log_command: None,
            log_sources: self.log_sources,
        }
    }
}
