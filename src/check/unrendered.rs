//! Findings that come from a placeholder that nothing replaced.
//!
//! Whether text is a placeholder cannot be known, so this never makes a finding. It explains those that there are.

use std::collections::BTreeMap;

use crate::document::{Path, Step};
use crate::finding::{Finding, Fix, Mode};
use crate::manifest::{Object, placeholder};
use crate::rules::schema::SCHEMA_TYPE;
use crate::text::words::Plain;

/// Keeps the gravest finding about each value with a placeholder, and gives it the fix. Returns the others' modes.
pub fn explain(object: &Object<'_>, findings: &mut Vec<Finding>) -> Vec<Mode> {
    let mut by_value: BTreeMap<usize, Vec<Finding>> = BTreeMap::new();
    for finding in std::mem::take(findings) {
        let Some((offset, placeholder)) = cause(object, &finding) else {
            findings.push(finding);
            continue;
        };
        let fix = format!(
            "render this template before checking it, or replace the unrendered placeholder {}",
            Plain(placeholder)
        );
        by_value.entry(offset).or_default().push(Finding { fix: Fix::advice(fix), ..finding });
    }
    let mut dropped = Vec::new();
    for mut alike in by_value.into_values() {
        // The rules about metadata say it most plainly.
        alike.sort_by_key(|finding| (finding.mode, finding.rule.family() != "metadata"));
        let mut alike = alike.into_iter();
        findings.extend(alike.next());
        dropped.extend(alike.map(|finding| finding.mode));
    }
    dropped
}

/// The placeholder that a finding is about, and where its value starts. A finding that is about no value, such as one
/// about a forbidden field, would still be there after rendering.
fn cause<'a>(object: &Object<'a>, finding: &Finding) -> Option<(usize, &'a str)> {
    if is_expanded_in_the_pod(&finding.path) {
        return None;
    }
    let (span, value) = object.written(&finding.path, false);
    if finding.rule.id == SCHEMA_TYPE.id && placeholder::first_in(value) == Some(value) {
        return Some((span.start, value));
    }
    let other_name = finding.object.as_ref().map(|object| object.name.as_str());
    let at_fault = finding.value.as_deref().or(other_name)?;
    // Other names are built from the object's own.
    let name = Path(vec![Step::Key("metadata".to_owned()), Step::Key("name".to_owned())]);
    [(&finding.path, false), (&finding.path, true), (&name, false)].into_iter().find_map(|(path, at_key)| {
        let (span, text) = object.written(path, at_key);
        placeholder::first_in(text).filter(|found| at_fault.contains(found)).map(|found| (span.start, found))
    })
}

/// There, variables are for the kubelet or a shell.
fn is_expanded_in_the_pod(path: &Path) -> bool {
    match path.0.as_slice() {
        [.., Step::Key(list), Step::Index(_), Step::Key(key)] if list == "env" => key == "value",
        [.., Step::Key(key)] | [.., Step::Key(key), Step::Index(_)] => {
            matches!(key.as_str(), "command" | "args" | "subPathExpr")
        }
        _ => false,
    }
}
