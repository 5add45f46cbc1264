//! SARIF 2.1.0, for GitHub code scanning and editors.
//!
//! The results come first and the rules that they name last, so that no result has to be kept.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{nested_json, rules, unread};
use crate::check::diagnostic::{Diagnostic, Replacement, Summary, UNREADABLE};
use crate::finding::Mode;
use crate::rules::catalogue;
use crate::text::sanitize::sanitize_for_terminal;

/// All that comes before the first result.
pub const START: &str = r#"{
  "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
  "version": "2.1.0",
  "runs": [{
  "columnKind": "unicodeCodePoints",
  "results": ["#;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Log {
    /// What URIs are relative to.
    root: PathBuf,
    /// The rules that results have named, in that order.
    rules: Vec<&'static str>,
}

impl Log {
    pub fn new(root: PathBuf) -> Self {
        Self { root, rules: Vec::new() }
    }

    /// An unreadable file is a result too, because code scanning shows a notification on no line and in no pull request.
    pub fn result(&mut self, diagnostic: &Diagnostic) -> Value {
        let rule = diagnostic.rule.unwrap_or(UNREADABLE);
        if !self.rules.contains(&rule) {
            self.rules.push(rule);
        }
        let mut result = json!({
            "ruleId": rule,
            "ruleIndex": self.rules.iter().position(|known| *known == rule),
            "level": diagnostic.severity,
            "message": {"text": message(diagnostic)},
            "locations": [{
                "physicalLocation": {"artifactLocation": {"uri": self.uri(&diagnostic.file)}, "region": region(diagnostic)},
            }],
        });
        if !diagnostic.replacements.is_empty() {
            let replacements: Vec<Value> = diagnostic.replacements.iter().map(replacement).collect();
            result["fixes"] = json!([{
                "description": {"text": escaped(diagnostic.fix.as_deref().unwrap_or_default())},
                "artifactChanges": [{"artifactLocation": {"uri": self.uri(&diagnostic.file)}, "replacements": replacements}],
            }]);
        }
        let known = [("object", &diagnostic.object), ("field", &diagnostic.field), ("template", &diagnostic.template)];
        for (name, value) in known.into_iter().filter(|(_, value)| value.is_some()) {
            result["properties"][name] = json!(value);
        }
        result
    }

    /// All that comes after the list of results.
    pub fn end(&self, summary: &Summary) -> anyhow::Result<String> {
        let rules: Vec<Value> = self.rules.iter().copied().map(descriptor).collect();
        let tool = json!({"driver": {"name": "jobgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
        let notifications: Vec<Value> = unread::sentences(&summary.unread)
            .map(|sentence| json!({"level": "warning", "message": {"text": escaped(&sentence)}}))
            .collect();
        let invocations = json!([{"executionSuccessful": true, "toolExecutionNotifications": notifications}]);
        let properties = json!({"summary": summary, "unread": summary.unread});
        let mut text = String::new();
        for (key, value) in [("tool", tool), ("invocations", invocations), ("properties", properties)] {
            text += &format!(",\n  \"{key}\": {}", nested_json(&value, "\n  ")?);
        }
        Ok(text + "\n  }]\n}\n")
    }

    /// Relative, unless the file was given by an absolute path outside the root.
    fn uri(&self, file: &str) -> String {
        let path = Path::new(file).strip_prefix(&self.root).unwrap_or(Path::new(file));
        let names = path.components().filter(|part| !matches!(part, Component::CurDir | Component::RootDir));
        let names: Vec<String> =
            names.map(|name| percent_encode(name.as_os_str().as_encoded_bytes(), RESERVED).to_string()).collect();
        format!("{}{}", if path.has_root() { "file:///" } else { "" }, names.join("/"))
    }
}

fn message(diagnostic: &Diagnostic) -> String {
    let object = diagnostic.object.as_ref().map(|object| format!("{object}, ")).unwrap_or_default();
    escaped(&(object + &diagnostic.sentence()))
}

/// In a SARIF message, `{0}` would be an argument and `[a](b)` a link.
fn escaped(text: &str) -> String {
    sanitize_for_terminal(text).replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

fn region(diagnostic: &Diagnostic) -> Value {
    match (diagnostic.line, diagnostic.column, diagnostic.end) {
        (Some(line), Some(column), Some(end)) => {
            json!({"startLine": line, "startColumn": column, "endLine": end.line, "endColumn": end.column})
        }
        // Code scanning wants a line for every result.
        _ => json!({"startLine": 1}),
    }
}

fn replacement(Replacement { start, end, text }: &Replacement) -> Value {
    let deleted =
        json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
    json!({"deletedRegion": deleted, "insertedContent": {"text": text}})
}

fn descriptor(id: &str) -> Value {
    let (reason, mode, help) = match catalogue::ALL.iter().find(|rule| rule.id == id) {
        Some(rule) => {
            (rule.reason, rule.mode, json!({"text": rules::help_text(rule), "markdown": rules::help_markdown(rule)}))
        }
        None => (
            "Every input must be valid YAML or JSON. An input that cannot be read is not checked.",
            Mode::Enforce,
            json!({"text": "Fix the file, render it if it is a template, or skip it with --exclude."}),
        ),
    };
    let level = match mode {
        Mode::Enforce => "error",
        Mode::Warn => "warning",
        Mode::Audit | Mode::Off => "note",
    };
    let first_sentence = reason.split_inclusive(". ").next().unwrap_or(reason).trim_end();
    json!({
        "id": id,
        "shortDescription": {"text": first_sentence},
        "fullDescription": {"text": reason},
        "help": help,
        "defaultConfiguration": {"level": level},
    })
}
