//! What goes into a pod for a job, and whether the job may run at all.

use serde_json::Value;

use crate::api::ephemeral_job::{self, FORBIDDEN_FIELDS, Job};
use crate::api::marker;
use crate::field::{Node, ParseError};
use crate::rules::catalogue::SCHEMA_MISSPELT;
use crate::rules::{self, Mode, Report};
use crate::settings::Settings;

/// The template's containers with the job's markers, and with any field that jobgate does not know.
pub fn containers(job: &Job, object: Node<'_>) -> Vec<Value> {
    let requester = job.requested_by.as_deref().map(|user| (marker::REQUESTED_BY, user));
    let markers: Vec<Value> =
        job.markers().into_iter().chain(requester).map(|(name, value)| marker::variable(name, value)).collect();
    let marked = |container: Node<'_>| {
        // A job is valid with `ports: []`, which a pod would refuse.
        let own = container.fields().filter(|field| !FORBIDDEN_FIELDS.contains(&field.key()));
        let env = markers.iter().cloned().chain(container.get("env").items().map(Node::to_json)).collect();
        own.map(|field| (field.key().to_owned(), field.to_json())).chain([("env".to_owned(), env)]).collect()
    };
    ephemeral_job::containers(object).items().map(marked).collect()
}

/// Why a stored job must not run, as a condition's reason and message.
pub fn fault(object: Result<Node<'_>, &ParseError>, settings: &Settings) -> Option<(&'static str, String)> {
    let object = match object {
        Ok(object) => object,
        Err(error) => return Some(("Undecodable", format!("The job cannot be read: {error}"))),
    };
    let namespace = object.get("metadata").get("namespace").text();
    if settings.excludes(namespace) {
        return Some((
            "NamespaceExcluded",
            "The webhooks leave out this namespace, so nobody checked the creator's rights".to_owned(),
        ));
    }
    // A mode decides what is admitted, not what can run. Only a suspected typo is a matter of opinion.
    let defaults = Settings::default();
    let report = Report::new(&defaults, namespace, None);
    rules::ephemeral_job::spec(&report, object);
    let minds_typos = settings.mode(&SCHEMA_MISSPELT, namespace) == Mode::Enforce;
    let findings = report.finish();
    let faults = findings.of(Mode::Enforce).filter(|found| minds_typos || found.rule.id != SCHEMA_MISSPELT.id);
    let lines: Vec<String> = faults.take(3).map(|found| format!("{}: {found}", found.path)).collect();
    (!lines.is_empty()).then(|| ("Invalid", lines.join(". ")))
}
