//! Puts each object through the server's defaults and rules, as a create.

use std::collections::BTreeSet;

use super::diagnostic::{Diagnostic, Severity, Summary};
use super::input::{self, File, Input};
use super::patched::patched;
use crate::admission::{self, Stage};
use crate::api::review::{Request, Subject};
use crate::api::{KubeVersion, Timestamp};
use crate::document::Document;
use crate::facts::Facts;
use crate::inventory::Inventory;
use crate::manifest::{Object, Span, Unreadable};
use crate::policy::Mode;
use crate::policy::Settings;
use crate::rules::schema::{SCHEMA_DUPLICATE_KEY, SCHEMA_MISSPELT, SCHEMA_UNKNOWN};
use crate::rules::{self, Findings, Report, Violation};
use crate::text::words::Plain;

/// As many as a report keeps of other findings.
const MAX_DUPLICATES_LISTED: usize = 50;

pub struct Options<'a> {
    pub settings: &'a Settings,
    pub kubernetes: Option<KubeVersion>,
    pub namespace: Option<&'a str>,
    pub is_live: bool,
}

/// Hands each diagnostic to `emit`, in the order of the input.
pub fn all(input: &Input, options: &Options<'_>, emit: impl FnMut(Diagnostic)) -> Summary {
    let home = home_namespace(input, options);
    let mut judge = Judge { options, home, inventory: inventory(input, home), summary: Summary::default(), emit };
    for file in &input.files {
        file.manifest.for_each_object(|object| match object {
            Ok(object) => judge.object(file, &object),
            Err(fault) => judge.unreadable(file, &fault),
        });
        if let Some(fault) = &file.fault {
            judge.unreadable(file, fault);
        }
    }
    judge.summary
}

struct Judge<'a, Emit> {
    options: &'a Options<'a>,
    home: &'a str,
    inventory: Inventory,
    summary: Summary,
    emit: Emit,
}

impl<Emit: FnMut(Diagnostic)> Judge<'_, Emit> {
    fn object(&mut self, file: &File, object: &Object<'_>) {
        let namespace = input::namespace(object).unwrap_or(self.home);
        match findings(object, namespace, &self.inventory, self.options) {
            Ok(Some(findings)) => self.record(file, object, namespace, findings),
            Ok(None) => {
                self.summary.skipped += 1;
                self.summary.facts += usize::from(input::is_fact(object));
            }
            Err(error) => {
                let problem = format!("this object cannot be checked: {error}");
                self.unreadable(file, &Unreadable { span: Some(object.span()), problem });
            }
        }
    }

    fn unreadable(&mut self, file: &File, fault: &Unreadable) {
        self.summary.unreadable += 1;
        (self.emit)(Diagnostic { message: fault.problem.clone(), ..Diagnostic::at(file, fault.span) });
    }

    fn record(&mut self, file: &File, object: &Object<'_>, namespace: &str, findings: Findings) {
        let mut found = 0;
        let mut count = |mode: Mode, more: usize| {
            found += more;
            self.summary.errors += if mode == Mode::Enforce { more } else { 0 };
            self.summary.warnings += if mode == Mode::Warn { more } else { 0 };
        };
        for mode in [Mode::Enforce, Mode::Warn, Mode::Audit] {
            count(mode, findings.count(mode));
        }

        let mut listed: Vec<(Span, Violation)> = Vec::new();
        let mode = self.options.settings.mode(&SCHEMA_DUPLICATE_KEY, namespace);
        if mode != Mode::Off {
            object.for_each_duplicate_key(|path, earlier, key| {
                count(mode, 1);
                if listed.len() < MAX_DUPLICATES_LISTED {
                    listed.push((key, rules::schema::duplicate_key(mode, path, file.manifest.place(earlier).line)));
                }
            });
        }
        for violation in findings.violations {
            let is_about_the_key = [SCHEMA_MISSPELT.id, SCHEMA_UNKNOWN.id].contains(&violation.rule.id);
            listed.push((object.locate(&violation.path, is_about_the_key), violation));
        }
        self.summary.checked += 1;
        self.summary.unlisted += found - listed.len();

        let name = [object.metadata("name"), object.metadata("generateName")].concat();
        let title = format!("{}/{}", Plain(object.kind), Plain(&name));
        listed.sort_by_key(|(span, _)| span.start);
        for (span, violation) in listed {
            (self.emit)(diagnostic(file, &title, span, violation));
        }
    }
}

/// Where objects that name no namespace go. If the facts all come from one, as after `kubectl get pods`, it is that one.
fn home_namespace<'a>(input: &'a Input, options: &Options<'a>) -> &'a str {
    let mut named = BTreeSet::new();
    input.for_each_fact(|fact| named.extend(input::namespace(&fact)));
    options.namespace.or(named.first().copied().filter(|_| named.len() == 1)).unwrap_or("default")
}

fn inventory(input: &Input, home: &str) -> Inventory {
    let mut inventory = Inventory::default();
    let mut add = |kind: &str, json: &[u8]| {
        if let Ok(document) = Document::parse(json) {
            inventory.add(kind, document.root().get("metadata").get("namespace").text_or(home), document.root());
        }
    };
    input.for_each_fact(|fact| add(fact.kind, fact.to_json().unwrap_or_default().as_bytes()));
    input.background.iter().for_each(|(kind, json)| add(kind, json.as_bytes()));
    inventory
}

/// `None` for a kind that is not ours.
fn findings(
    object: &Object<'_>,
    namespace: &str,
    inventory: &Inventory,
    options: &Options<'_>,
) -> anyhow::Result<Option<Findings>> {
    let Some((api_version, kind)) = rules::schema::intended_kind(object.api_version, object.kind) else {
        return Ok(None);
    };
    let json = object.to_json()?;
    let written = Document::parse(json.as_bytes())?;
    if (api_version, kind) != (object.api_version, object.kind) {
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
    drop(written);
    let operations: json_patch::Patch = serde_json::from_slice(defaults.patch.to_json().as_deref().unwrap_or(b"[]"))?;
    let defaulted = patched(&json, &operations)?;
    let defaulted = Document::parse(defaulted.as_bytes())?;

    let request = Request::creating(subject, defaulted.root(), namespace);
    let known = inventory.facts(&request, Timestamp::now(), options.settings.max_heartbeat_age());
    let facts = Facts { kubernetes: options.kubernetes, no_api_server: !options.is_live, ..known };
    Ok(Some(admission::judge(Stage::Validate, &request, options.settings, &facts).findings))
}

fn diagnostic(file: &File, object: &str, span: Span, violation: Violation) -> Diagnostic {
    let source = file.manifest.text().get(span.start..span.end).unwrap_or_default();
    let is_template = source.contains("{{") && source.contains("}}");
    Diagnostic {
        severity: match violation.mode {
            Mode::Enforce => Severity::Error,
            Mode::Warn => Severity::Warning,
            Mode::Audit | Mode::Off => Severity::Note,
        },
        rule: Some(violation.rule.id),
        object: Some(object.to_owned()),
        field: Some(violation.path.to_string()),
        message: violation.problem,
        fix: Some(if is_template { "render this template before checking it".to_owned() } else { violation.fix }),
        ..Diagnostic::at(file, Some(span))
    }
}
