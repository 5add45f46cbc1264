//! Puts each object through the server's defaults and rules, as a create.

use std::collections::BTreeSet;

use serde_json::Value;

use super::diagnostic::{Diagnostic, Outcome, Severity};
use super::input::{File, Input, Object};
use crate::admission::{self, Stage};
use crate::api::review::{Request, Subject};
use crate::api::{KubeVersion, Timestamp};
use crate::facts::Facts;
use crate::field::Document;
use crate::field::words::Plain;
use crate::inventory::Inventory;
use crate::rules::catalogue::{SCHEMA_MISSPELT, SCHEMA_UNKNOWN};
use crate::rules::{self, Findings, Mode, Report, Violation};
use crate::settings::Settings;

pub struct Options<'a> {
    pub settings: &'a Settings,
    pub kubernetes: Option<KubeVersion>,
    pub namespace: Option<&'a str>,
    pub is_live: bool,
}

pub fn all(mut input: Input, options: &Options<'_>) -> Outcome {
    let home = home_namespace(&input, options).to_owned();
    let inventory = inventory(&input, &home);
    let mut outcome = Outcome::default();
    for file in &mut input.files {
        for object in &file.objects {
            match findings(object, object.namespace().unwrap_or(&home), &inventory, options) {
                Ok(Some(findings)) => record(&mut outcome, file, object, &findings),
                Ok(None) => {
                    outcome.summary.skipped += 1;
                    outcome.summary.facts += usize::from(object.is_fact());
                }
                Err(error) => {
                    let place = Diagnostic::at(&file.name, &file.text, Some(object.tree.place));
                    outcome
                        .diagnostics
                        .push(Diagnostic { message: format!("this object cannot be checked: {error}"), ..place });
                    outcome.summary.unreadable += 1;
                }
            }
        }
        outcome.summary.unreadable += usize::from(file.fault.is_some());
        outcome.diagnostics.extend(file.fault.take());
    }
    outcome
}

fn objects(input: &Input) -> impl Iterator<Item = &Object> {
    input.files.iter().flat_map(|file| &file.objects)
}

/// Where objects that name no namespace go. If the facts all come from one, as after `kubectl get pods`, it is that one.
fn home_namespace<'a>(input: &'a Input, options: &Options<'a>) -> &'a str {
    let facts = objects(input).filter(|object| object.is_fact());
    let named: BTreeSet<&str> = facts.filter_map(Object::namespace).collect();
    options.namespace.or(named.first().copied().filter(|_| named.len() == 1)).unwrap_or("default")
}

fn inventory(input: &Input, home: &str) -> Inventory {
    let mut inventory = Inventory::default();
    let mut add = |kind: &str, json: &[u8]| {
        if let Ok(document) = Document::parse(json) {
            inventory.add(kind, document.root().get("metadata").get("namespace").text_or(home), document.root());
        }
    };
    for object in objects(input).filter(|object| object.is_fact()) {
        add(&object.kind, &serde_json::to_vec(&object.tree).unwrap_or_default());
    }
    input.background.iter().for_each(|(kind, json)| add(kind, json.as_bytes()));
    inventory
}

/// `None` for a kind that is not ours.
fn findings(
    object: &Object,
    namespace: &str,
    inventory: &Inventory,
    options: &Options<'_>,
) -> anyhow::Result<Option<Findings>> {
    let Some((api_version, kind)) = rules::schema::intended_kind(&object.api_version, &object.kind) else {
        return Ok(None);
    };
    let written = serde_json::to_vec(&object.tree)?;
    let written = Document::parse(&written)?;
    if (api_version, kind) != (object.api_version.as_str(), object.kind.as_str()) {
        let report = Report::new(options.settings, namespace, None);
        rules::schema::kind(&report, written.root(), api_version, kind);
        return Ok(Some(report.finish()));
    }

    let subject = if kind == crate::api::jobset::KIND { Subject::JobSet } else { Subject::EphemeralJob };
    let defaults = admission::judge(
        Stage::Mutate,
        &Request::creating(subject, written.root(), namespace),
        options.settings,
        &Facts::default(),
    );
    let mut defaulted: Value = written.root().to_json();
    json_patch::patch(&mut defaulted, defaults.patch.operations())?;
    let defaulted = serde_json::to_vec(&defaulted)?;
    let defaulted = Document::parse(&defaulted)?;

    let request = Request::creating(subject, defaulted.root(), namespace);
    let known = inventory.facts(&request, Timestamp::now(), options.settings.max_heartbeat_age());
    let facts = Facts { kubernetes: options.kubernetes, no_api_server: !options.is_live, ..known };
    Ok(Some(admission::judge(Stage::Validate, &request, options.settings, &facts).findings))
}

fn record(outcome: &mut Outcome, file: &File, object: &Object, findings: &Findings) {
    let summary = &mut outcome.summary;
    summary.checked += 1;
    summary.errors += findings.count(Mode::Enforce);
    summary.warnings += findings.count(Mode::Warn);
    summary.unlisted += [Mode::Enforce, Mode::Warn, Mode::Audit].map(|mode| findings.count(mode)).iter().sum::<usize>()
        - findings.violations.len();
    let mut diagnostics: Vec<Diagnostic> =
        findings.violations.iter().map(|violation| diagnostic(file, object, violation)).collect();
    diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    outcome.diagnostics.append(&mut diagnostics);
}

fn diagnostic(file: &File, object: &Object, violation: &Violation) -> Diagnostic {
    let is_about_the_key = [SCHEMA_MISSPELT.id, SCHEMA_UNKNOWN.id].contains(&violation.rule.id);
    let place = object.tree.locate(&violation.path, is_about_the_key);
    let name = object
        .tree
        .get("metadata")
        .map_or(String::new(), |metadata| [metadata.text("name"), metadata.text("generateName")].concat());
    let is_template =
        file.text.get(place.start..place.end).is_some_and(|source| source.contains("{{") && source.contains("}}"));
    Diagnostic {
        severity: match violation.mode {
            Mode::Enforce => Severity::Error,
            Mode::Warn => Severity::Warning,
            Mode::Audit | Mode::Off => Severity::Note,
        },
        rule: Some(violation.rule.id),
        object: Some(format!("{}/{}", Plain(&object.kind), Plain(&name))),
        field: Some(violation.path.to_string()),
        message: violation.problem.clone(),
        fix: Some(if is_template {
            "render this template before checking it".to_owned()
        } else {
            violation.fix.clone()
        }),
        ..Diagnostic::at(&file.name, &file.text, Some(place))
    }
}
