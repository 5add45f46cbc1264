//! Puts each object through the server's defaults and rules, as a create.

use std::collections::BTreeSet;

use json_patch::PatchOperation;
use rayon::prelude::*;
use serde_json::Value;

use super::apply_patch::apply_patch;
use super::diagnostic::{Diagnostic, Replacement, Severity, Summary};
use super::file::{self, File};
use super::input::{self, Input};
use super::rehearsal::Rehearsal;
use super::unrendered;
use crate::admission::{self, Stage};
use crate::api::review::{Request, Subject};
use crate::api::{KubeVersion, Timestamp};
use crate::document::{Document, Edit};
use crate::facts::{Facts, LookUpMode, Question, Store};
use crate::finding::{Finding, Findings, Mode};
use crate::manifest::{Object, Span, Unreadable, notation};
use crate::policy::{Ignored, Modes, Settings};
use crate::rules::schema::{SCHEMA_DUPLICATE_KEY, SCHEMA_MISSPELT, SCHEMA_UNKNOWN};
use crate::rules::{self, Report};
use crate::text::words::Plain;

/// As many as a report keeps of other findings.
const MAX_DUPLICATES_LISTED: usize = 50;

/// Findings can outweigh the input, so they are made and handed on in rounds, with this many tasks for each thread.
const TASKS_A_THREAD: usize = 32;

pub struct Options<'a> {
    pub settings: &'a Settings,
    pub kubernetes: Option<KubeVersion>,
    /// The namespace of the objects that name none.
    pub home: &'a str,
    pub store: &'a Store,
    pub asking: LookUpMode<'a>,
    pub now: Timestamp,
    /// The objects come from a cluster, whose CRDs have seen them.
    pub are_stored: bool,
    pub rehearsal: Option<&'a Rehearsal>,
    /// Jobs and CronJobs are judged too.
    pub batch_jobs: bool,
    /// The facts stand for a whole cluster, so a kind that they lack is reported.
    pub expects_all_facts: bool,
}

impl<'a> Options<'a> {
    /// For manifests, with no cluster to ask.
    pub fn offline(
        settings: &'a Settings,
        kubernetes: Option<KubeVersion>,
        home: &'a str,
        store: &'a Store,
        now: Timestamp,
    ) -> Self {
        Self {
            settings,
            kubernetes,
            home,
            store,
            asking: LookUpMode::Nobody,
            now,
            are_stored: false,
            rehearsal: None,
            batch_jobs: false,
            expects_all_facts: false,
        }
    }
}

/// What the rules would like to ask the API server about the input.
pub fn questions(input: &Input, options: &Options<'_>) -> BTreeSet<Question> {
    let questions_about = |file: &File| {
        let facts = options.facts();
        file.manifest.for_each_object(|object| {
            let Ok(object) = object else { return };
            if let Some(subject) = input::subject(&object, options.batch_jobs) {
                let namespace = file::namespace(&object).unwrap_or(options.home);
                // A fault shows when the object is judged in earnest.
                _ = findings(&object, subject, namespace, &facts, options.settings);
            }
        });
        facts.into_questions()
    };
    input.files.par_iter().flat_map_iter(questions_about).collect()
}

impl<'a> Options<'a> {
    pub(super) fn facts(&self) -> Facts<'a> {
        let mut facts = Facts::new(self.store, self.asking, self.kubernetes, self.now);
        facts.no_api_server = !self.are_stored;
        facts
    }
}

/// Hands each diagnostic to `emit`, in the order of the input.
pub fn all(input: &Input, options: &Options<'_>, mut emit: impl FnMut(Diagnostic)) -> Summary {
    let mut summary = Summary { with_batch_jobs: options.batch_jobs, ..Summary::default() };
    let mut round = Vec::new();
    let mut finish = |round: &mut Vec<(&File, Task<'_>)>| {
        let judges: Vec<_> = round.par_drain(..).map(|(file, task)| Judge::run(options, file, task)).collect();
        for judge in judges {
            summary.add(&judge.summary);
            judge.diagnostics.into_iter().for_each(&mut emit);
        }
    };
    let passed_over = for_each_task(input, options.batch_jobs, |file, task| {
        round.push((file, task));
        if round.len() >= TASKS_A_THREAD * rayon::current_num_threads() {
            finish(&mut round);
        }
    });
    finish(&mut round);
    summary.add(&passed_over);
    summary
}

/// What may come to a diagnostic.
enum Task<'a> {
    Job(Object<'a>, Subject),
    Fault(Unreadable),
}

/// Visits them in the order of the input, and counts the objects that are skipped.
fn for_each_task<'a>(input: &'a Input, batch_jobs: bool, mut visit: impl FnMut(&'a File, Task<'a>)) -> Summary {
    let mut summary = Summary::default();
    let dumps = input.dumps.iter().map(|dump| (dump, true));
    for (file, is_dump) in dumps.chain(input.files.iter().map(|file| (file, false))) {
        file.manifest.for_each_object(|object| match object {
            Err(fault) => visit(file, Task::Fault(fault)),
            Ok(_) if is_dump => {}
            Ok(object) => match input::subject(&object, batch_jobs) {
                Some(subject) => visit(file, Task::Job(object, subject)),
                None => {
                    summary.skipped += 1;
                    summary.facts += usize::from(file::is_fact(&object));
                }
            },
        });
        if let Some(fault) = &file.fault {
            visit(file, Task::Fault(fault.clone()));
        }
    }
    summary
}

/// Does one task, and holds what came of it.
struct Judge<'a> {
    options: &'a Options<'a>,
    summary: Summary,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Judge<'a> {
    fn run(options: &'a Options<'a>, file: &File, task: Task<'_>) -> Self {
        let mut judge = Self { options, summary: Summary::default(), diagnostics: Vec::new() };
        match task {
            Task::Job(object, subject) => judge.object(file, &object, subject),
            Task::Fault(fault) => judge.unreadable(file, fault),
        }
        judge
    }

    fn object(&mut self, file: &File, object: &Object<'_>, subject: Subject) {
        let namespace = file::namespace(object).unwrap_or(self.options.home);
        let facts = self.options.facts();
        let found = findings(object, subject, namespace, &facts, self.options.settings);
        if self.options.expects_all_facts {
            self.summary.unread = facts.unread();
        }
        match found {
            Ok(findings) => self.record(file, object, namespace, findings),
            Err(error) => {
                let problem = format!("this object cannot be checked: {error}");
                self.unreadable(file, Unreadable { span: Some(object.span()), problem });
            }
        }
    }

    fn unreadable(&mut self, file: &File, fault: Unreadable) {
        self.summary.unreadable += 1;
        self.diagnostics.push(Diagnostic { message: fault.problem, ..Diagnostic::at(file, fault.span) });
    }

    fn record(&mut self, file: &File, object: &Object<'_>, namespace: &str, mut findings: Findings) {
        let dropped = unrendered::explain(object, &mut findings.listed);
        let mut found = 0;
        let mut count = |mode: Mode, more: usize| {
            found += more;
            self.summary.errors += if mode == Mode::Enforce { more } else { 0 };
            self.summary.warnings += if mode == Mode::Warn { more } else { 0 };
            self.summary.notes += if mode == Mode::Audit { more } else { 0 };
        };
        for mode in [Mode::Enforce, Mode::Warn, Mode::Audit] {
            count(mode, findings.count(mode) - dropped.iter().filter(|its| **its == mode).count());
        }

        let mut listed: Vec<(Span, Finding)> = Vec::new();
        let modes = modes(object, namespace, &self.options.facts(), self.options.settings);
        let mode = modes.unless_ignored(&SCHEMA_DUPLICATE_KEY, modes.for_rule(&SCHEMA_DUPLICATE_KEY));
        if mode != Mode::Off {
            object.for_each_duplicate_key(|path, earlier, key| {
                count(mode, 1);
                if listed.len() < MAX_DUPLICATES_LISTED {
                    listed.push((key, rules::schema::duplicate_key(mode, path, file.manifest.place(earlier).line)));
                }
            });
        }
        let refusals = self.options.rehearsal.into_iter().flat_map(|tried| tried.refusals_of(&file.name, object));
        for finding in refusals.filter_map(|refusal| refusal.finding(&findings, &modes)) {
            count(finding.mode, 1);
            listed.push((object.locate(&finding.path, true), finding));
        }
        for finding in findings.listed {
            let is_about_the_key = [SCHEMA_MISSPELT.id, SCHEMA_UNKNOWN.id].contains(&finding.rule.id);
            listed.push((object.locate(&finding.path, is_about_the_key), finding));
        }
        self.summary.checked += 1;
        self.summary.unlisted += found - listed.len();

        let title = title(object);
        listed.sort_by_key(|(span, _)| span.start);
        for (span, finding) in listed {
            self.diagnostics.push(diagnostic(file, object, &title, span, finding));
        }
    }
}

fn modes<'a>(object: &Object<'a>, namespace: &'a str, facts: &Facts<'_>, settings: &'a Settings) -> Modes<'a> {
    settings.modes_in(namespace, facts).ignoring(object.annotation(Ignored::ANNOTATION))
}

pub(super) fn findings(
    object: &Object<'_>,
    subject: Subject,
    namespace: &str,
    facts: &Facts<'_>,
    settings: &Settings,
) -> anyhow::Result<Findings> {
    if let Some(meant) = input::kind_meant(object)
        && (meant.name != object.kind || meant.api_version() != object.api_version || object.has_a_capitalized_key())
    {
        let json = object.to_json()?;
        let report = Report::with_modes(modes(object, namespace, facts, settings), namespace, None);
        rules::schema::kind(&report, Document::parse(json.as_bytes())?.root(), meant);
        return Ok(report.finish());
    }
    let json = with_defaults(object, subject, namespace, facts, settings)?;
    let document = Document::parse(json.as_bytes())?;
    let request = Request::creating(subject, document.root(), namespace);
    Ok(admission::judge(Stage::Validate, &request, settings, facts).findings)
}

/// A job's JSON as the mutating webhook would leave it.
pub(super) fn with_defaults(
    job: &Object<'_>,
    subject: Subject,
    namespace: &str,
    facts: &Facts<'_>,
    settings: &Settings,
) -> anyhow::Result<String> {
    let json = job.to_json_with_its_kind()?;
    if matches!(subject, Subject::Batch | Subject::Operator) {
        // The mutating webhook is not called for these.
        return Ok(json);
    }
    let written = Document::parse(json.as_bytes())?;
    let defaults =
        admission::judge(Stage::Mutate, &Request::creating(subject, written.root(), namespace), settings, facts);
    drop(written);
    let Some(patch) = defaults.patch.to_json() else { return Ok(json) };
    let operations: json_patch::Patch = serde_json::from_slice(&patch)?;
    apply_patch(&json, &operations)
}

/// Such as `JobSet/train`.
pub(super) fn title(object: &Object<'_>) -> String {
    let name = match object.metadata("name") {
        "" => object.metadata("generateName"),
        name => name,
    };
    format!("{}/{}", Plain(object.kind), Plain(name))
}

/// The edits as a JSON Patch and as changes to the text. `None` if they do not apply to the object as it is written.
fn as_written(file: &File, object: &Object<'_>, edits: &[Edit]) -> Option<(Vec<PatchOperation>, Vec<Replacement>)> {
    edits.first()?;
    let old: Value = serde_json::from_str(&object.to_json().ok()?).ok()?;
    let mut new = old.clone();
    let patch = edits.iter().map(|edit| edit.apply(&mut new)).collect::<Option<_>>()?;
    let splices = file.manifest.splices(object, &old, &new).unwrap_or_default();
    Some((patch, splices.into_iter().map(|splice| Replacement::in_file(file, splice)).collect()))
}

fn diagnostic(file: &File, object: &Object<'_>, title: &str, span: Span, finding: Finding) -> Diagnostic {
    let (edits, replacements) = as_written(file, object, &finding.fix.edits).unwrap_or_default();
    Diagnostic {
        severity: match finding.mode {
            Mode::Enforce => Severity::Error,
            Mode::Warn => Severity::Warning,
            Mode::Audit | Mode::Off => Severity::Note,
        },
        rule: Some(finding.rule.id),
        object: Some(title.to_owned()),
        field: Some(finding.path.to_string()),
        message: finding.problem,
        safe: (!edits.is_empty()).then_some(finding.fix.is_safe),
        fix: Some(finding.fix.advice),
        edits,
        replacements,
        preview: notation::preview(&finding.fix.edits),
        ..Diagnostic::at(file, Some(span))
    }
}
