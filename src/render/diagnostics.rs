//! The reports for people, for tools and for GitHub Actions, one diagnostic at a time.

use clap::ValueEnum;

use crate::check::diagnostic::{Diagnostic, Excerpt, Severity, Summary};
use crate::render::{BLUE, BOLD, RED, YELLOW};
use crate::text::words::counted;
use crate::text::words::harmless;

const JSON_START: &str = "{\n  \"diagnostics\": [";

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub struct Renderer {
    format: Format,
    has_begun: bool,
}

impl Renderer {
    pub fn new(format: Format) -> Self {
        Self { format, has_begun: false }
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> anyhow::Result<String> {
        let before = if self.has_begun { "," } else { JSON_START };
        self.has_begun = true;
        Ok(match self.format {
            Format::Text => compiler_style(diagnostic),
            Format::Json => format!("{before}\n    {}", nested_json(diagnostic, "\n    ")?),
            Format::Github => github(diagnostic),
        })
    }

    pub fn end(self, totals: &Summary) -> anyhow::Result<String> {
        let before = if self.has_begun { "\n  " } else { JSON_START };
        Ok(match self.format {
            Format::Text | Format::Github => summary(totals),
            Format::Json => format!("{before}],\n  \"summary\": {}\n}}\n", nested_json(totals, "\n  ")?),
        })
    }
}

fn nested_json(value: &impl serde::Serialize, new_line: &str) -> anyhow::Result<String> {
    Ok(crate::render::json(value)?.trim_end().replace('\n', new_line))
}

fn compiler_style(diagnostic: &Diagnostic) -> String {
    let (level, colour) = match diagnostic.severity {
        Severity::Error => ("error", RED),
        Severity::Warning => ("warning", YELLOW),
        Severity::Note => ("note", BLUE),
    };
    let rule = diagnostic.rule.map(|rule| format!("[{rule}]")).unwrap_or_default();
    let number = diagnostic.line.map(|line| line.to_string()).unwrap_or_default();
    let position = diagnostic.column.map(|column| format!(":{number}:{column}")).unwrap_or_default();
    let gutter = " ".repeat(number.len());
    // The whole path is at the end, and the heading names just the field.
    let subject = diagnostic.field.as_deref().map(|path| format!("{}: ", last_field(path))).unwrap_or_default();

    let mut lines = vec![
        format!("{colour}{level}{rule}{colour:#}{BOLD}: {}{BOLD:#}", harmless(&(subject + &diagnostic.message))),
        format!("{gutter}{BLUE}-->{BLUE:#} {}{position}", harmless(&diagnostic.file)),
    ];
    if let Some(Excerpt { before, marked, after }) = &diagnostic.excerpt {
        let (indent, marks) = (" ".repeat(before.chars().count()), "^".repeat(marked.chars().count().max(1)));
        lines.push(format!("{gutter} {BLUE}|{BLUE:#}"));
        lines.push(format!("{BLUE}{number} |{BLUE:#} {before}{marked}{after}"));
        lines.push(format!("{gutter} {BLUE}|{BLUE:#} {indent}{colour}{marks}{colour:#}"));
    }
    let whereabouts =
        diagnostic.object.as_ref().zip(diagnostic.field.as_ref()).map(|(object, field)| format!("{object}, {field}"));
    for (label, note) in [("in", &whereabouts), ("fix", &diagnostic.fix)] {
        lines.extend(
            note.iter().map(|note| format!("{gutter} {BLUE}={BLUE:#} {BOLD}{label}{BOLD:#}: {}", harmless(note))),
        );
    }
    lines.join("\n") + "\n\n"
}

/// `containers[0].resources.limits[nvidia.com/gpu]` ends in `limits[nvidia.com/gpu]`.
fn last_field(path: &str) -> &str {
    let before_key = if path.ends_with(']') { path.rfind('[').unwrap_or(0) } else { path.len() };
    path.get(..before_key).and_then(|head| head.rfind('.')).and_then(|dot| path.get(dot + 1..)).unwrap_or(path)
}

fn summary(summary: &Summary) -> String {
    let mut line = match summary.checked {
        0 => "Nothing to check: found no JobSet or EphemeralJob.".to_owned(),
        checked => format!(
            "Checked {}: {}, {}.",
            counted(checked, "object"),
            counted(summary.errors, "error"),
            counted(summary.warnings, "warning")
        ),
    };
    let notes = [
        (summary.unlisted, format!(" {} not listed; fix these first.", counted(summary.unlisted, "finding"))),
        (summary.skipped, format!(" Skipped {} of other kinds.", counted(summary.skipped, "object"))),
        (summary.facts, format!(" Took facts from {} of them.", summary.facts)),
        (summary.unreadable, format!(" Could not read {}.", counted(summary.unreadable, "input"))),
    ];
    line.extend(notes.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note));
    line + "\n"
}

fn github(diagnostic: &Diagnostic) -> String {
    let data = |text: &str| harmless(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = property(diagnostic.file.strip_prefix("./").unwrap_or(&diagnostic.file));
    let position = diagnostic
        .line
        .zip(diagnostic.column)
        .map(|(line, column)| format!(",line={line},col={column}"))
        .unwrap_or_default();
    let field = diagnostic.field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default();
    let fix = diagnostic.fix.as_ref().map(|fix| format!("; {fix}")).unwrap_or_default();
    let message = data(&format!("{field}{}{fix}", diagnostic.message));
    format!("::{level} file={file}{position},title={}::{message}\n", diagnostic.rule.unwrap_or("unreadable"))
}
