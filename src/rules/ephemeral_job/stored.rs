//! Whether a job that is already stored may run.

use crate::document::{Field, ParseError};
use crate::finding::Mode;
use crate::policy::Settings;
use crate::rules::Report;
use crate::rules::schema::SCHEMA_MISSPELT;

/// Why a stored job must not run, as a condition's reason and message.
pub fn fault(object: Result<Field<'_>, &ParseError>, settings: &Settings) -> Option<(&'static str, String)> {
    let object = match object {
        Ok(object) => object,
        Err(error) => return Some(("Undecodable", format!("The job cannot be read: {error}"))),
    };
    let namespace = object.get("metadata").get("namespace").text();
    if settings.excludes(namespace) {
        return Some((
            "NamespaceExcluded",
            "The webhooks skip this namespace, so nobody checked the creator's permissions".to_owned(),
        ));
    }
    // A mode decides what is admitted, not what can run. Only a suspected typo is a matter of opinion.
    let defaults = Settings::default();
    let report = Report::new(&defaults, namespace, None);
    super::spec(&report, object);
    let minds_typos = settings.mode(&SCHEMA_MISSPELT, namespace) == Mode::Enforce;
    let findings = report.finish();
    let faults = findings.in_mode(Mode::Enforce).filter(|found| minds_typos || found.rule.id != SCHEMA_MISSPELT.id);
    let lines: Vec<String> = faults.take(3).map(|found| format!("{}: {found}", found.path)).collect();
    (!lines.is_empty()).then(|| ("Invalid", lines.join(". ")))
}
