//! The reports for people, for tools and for GitHub Actions, one diagnostic at a time.

use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};

use super::{nested_json, sarif, unread};
use crate::check::diagnostic::{Diagnostic, Excerpt, Severity, Summary, UNREADABLE};
use crate::facts::Unread;
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::{self, counted};

const JSON_START: &str = "{\n  \"diagnostics\": [";

/// Wider than any excerpt, which is already cut to size.
const WIDTH: usize = 600;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

pub struct Renderer {
    format: Format,
    has_begun: bool,
    sarif: sarif::Log,
}

impl Renderer {
    pub fn new(format: Format, working_folder: PathBuf) -> Self {
        Self { format, has_begun: false, sarif: sarif::Log::new(working_folder) }
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> anyhow::Result<String> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let before = |start| if is_first { start } else { "," };
        Ok(match self.format {
            Format::Text => compiler_style(diagnostic),
            Format::Json => format!("{}\n    {}", before(JSON_START), nested_json(diagnostic, "\n    ")?),
            Format::Github => github(diagnostic),
            Format::Sarif => {
                format!("{}\n    {}", before(sarif::START), nested_json(&self.sarif.result(diagnostic), "\n    ")?)
            }
        })
    }

    pub fn end(self, totals: &Summary) -> anyhow::Result<String> {
        let before = |start| if self.has_begun { "\n  " } else { start };
        Ok(match self.format {
            Format::Text => summary(totals) + &unread::text(&totals.unread),
            Format::Github => github_unread(&totals.unread) + &summary(totals),
            Format::Json => format!(
                "{}],\n  \"summary\": {},\n  \"unread\": {}\n}}\n",
                before(JSON_START),
                nested_json(totals, "\n  ")?,
                nested_json(&totals.unread, "\n  ")?
            ),
            Format::Sarif => format!("{}]{}", before(sarif::START), self.sarif.end(totals)?),
        })
    }
}

fn compiler_style(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    // The whole path is at the end, and the heading names just the field.
    let heading = match &diagnostic.field {
        Some(path) => format!("{}: {}", words::last_field(path), diagnostic.message),
        None => diagnostic.message.clone(),
    };
    let mut title = level.primary_title(sanitize_for_terminal(&heading));
    if let Some(rule) = diagnostic.rule {
        title = title.id(rule);
    }
    let mut group = with_source(Group::with_title(title), diagnostic);
    if let (Some(object), Some(field)) = (&diagnostic.object, &diagnostic.field) {
        group =
            group.element(Level::NOTE.with_name("in").message(sanitize_for_terminal(&format!("{object}, {field}"))));
    }
    if let Some(template) = &diagnostic.template {
        group = group.element(Level::NOTE.with_name("template").message(sanitize_for_terminal(template)));
    }
    if let Some(fix) = &diagnostic.fix {
        group = group.element(Level::HELP.with_name("fix").message(sanitize_for_terminal(fix)));
    }
    if let Some(is_safe) = diagnostic.safe {
        let lines: Vec<String> = diagnostic.preview.iter().map(|line| sanitize_for_terminal(line)).collect();
        let name = if is_safe { "--fix" } else { "--unsafe-fixes" };
        group = group.element(Level::HELP.with_name(name).message(lines.join("\n")));
    }
    annotate_snippets::Renderer::styled().term_width(WIDTH).render(&[group]) + "\n\n"
}

fn with_source<'a>(group: Group<'a>, diagnostic: &Diagnostic) -> Group<'a> {
    let file = sanitize_for_terminal(&diagnostic.file);
    let (Some(line), Some(column)) = (diagnostic.line, diagnostic.column) else {
        return group.element(Origin::path(file));
    };
    let origin = Origin::path(file.clone()).line(line).char_column(column);
    let Some(Excerpt { before, marked, after }) = &diagnostic.excerpt else { return group.element(origin) };
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source(format!("{before}{marked}{after}")).line_start(line).annotation(mark);
    // A snippet with a path counts the column itself, which is wrong if the line's start was cut off.
    let has_line_start = before.chars().count() + 1 == column;
    if has_line_start { group.element(snippet.path(file)) } else { group.element(origin).element(snippet) }
}

fn summary(summary: &Summary) -> String {
    let mut line = match summary.checked {
        0 if summary.with_batch_jobs => "Nothing to check: found no job.".to_owned(),
        0 => "Nothing to check: found no job. A Job with no accelerator or queue is checked only with --batch-jobs."
            .to_owned(),
        checked => format!(
            "Checked {}: {}, {}{}.",
            counted(checked, "object"),
            counted(summary.errors, "error"),
            counted(summary.warnings, "warning"),
            if summary.notes > 0 { format!(", {}", counted(summary.notes, "note")) } else { String::new() }
        ),
    };
    let notes = [
        (summary.unlisted, format!(" {} not listed; fix these first.", counted(summary.unlisted, "finding"))),
        (summary.skipped, format!(" Skipped {} of other kinds.", counted(summary.skipped, "object"))),
        (summary.facts, format!(" Used {} of them as facts about the cluster.", summary.facts)),
        (summary.unreadable, format!(" Could not read {}.", counted(summary.unreadable, "input"))),
    ];
    line.extend(notes.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note));
    line + "\n"
}

fn github_unread(unread: &Unread) -> String {
    let mut text = String::new();
    for sentence in unread::sentences(unread) {
        text += &format!("::warning title=unread::{}\n", sentence.replace('%', "%25"));
    }
    text
}

fn github(diagnostic: &Diagnostic) -> String {
    let data = |text: &str| sanitize_for_terminal(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = property(diagnostic.file.strip_prefix("./").unwrap_or(&diagnostic.file));
    let position = match (diagnostic.line, diagnostic.column) {
        (Some(line), Some(column)) => format!(",line={line},col={column}"),
        _ => String::new(),
    };
    let message = data(&diagnostic.sentence());
    format!("::{level} file={file}{position},title={}::{message}\n", diagnostic.rule.unwrap_or(UNREADABLE))
}
