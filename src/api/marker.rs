//! The environment variables that say who owns a container.

use serde::Serialize;

use super::jobset::label;
use crate::document::Field;

pub const OWNER_KIND: &str = "JOBGATE_OWNER_KIND";
pub const OWNER_NAME: &str = "JOBGATE_OWNER_NAME";
pub const OWNER_UID: &str = "JOBGATE_OWNER_UID";
pub const REQUESTED_BY: &str = "JOBGATE_REQUESTED_BY";
/// How Kruise knows a job's containers.
pub const JOB_ID: &str = "KRUISE_EJOB_ID";

/// The variables that a JobSet's pods get, each with the label that gives its value.
pub const FROM_LABELS: [(&str, &str); 7] = [
    ("JOBSET_NAME", label::NAME),
    ("JOBSET_REPLICATED_JOB", label::REPLICATED_JOB),
    ("JOBSET_JOB_INDEX", label::JOB_INDEX),
    ("JOBSET_JOB_GLOBAL_INDEX", label::JOB_GLOBAL_INDEX),
    ("JOBSET_GLOBAL_REPLICAS", label::GLOBAL_REPLICAS),
    ("JOBSET_RESTART_ATTEMPT", label::RESTART_ATTEMPT),
    ("JOBSET_COORDINATOR", label::COORDINATOR),
];

pub fn claims_ownership(variable: &str) -> bool {
    variable == JOB_ID || variable.starts_with("JOBGATE_OWNER_")
}

/// The value of a container's variable. The last of a name wins, as it does on the node.
pub fn read<'a>(container: Field<'a>, name: &str) -> Option<&'a str> {
    container.get("env").items().filter(|variable| variable.get("name").text() == name).last()?.get("value").str()
}

/// The kubelet expands `$(NAME)` in a value, and turns `$$` into `$`.
pub fn escape(value: &str) -> String {
    let mut escaped = String::with_capacity(value.len());
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '$' && matches!(characters.peek(), Some('(' | '$')) {
            escaped.push('$');
        }
        escaped.push(character);
    }
    escaped
}

/// The names in `$(NAME)`, as the kubelet finds them. `$$` is a plain dollar sign.
pub fn references(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        while let Some((_, after)) = rest.split_once('$') {
            if let Some(opened) = after.strip_prefix('(') {
                let (name, tail) = opened.split_once(')')?;
                rest = tail;
                return Some(name);
            }
            rest = after.strip_prefix('$').unwrap_or(after);
        }
        None
    })
}

/// An env entry.
#[derive(Serialize)]
pub struct Variable {
    pub name: &'static str,
    pub value: String,
}

impl Variable {
    /// One that reaches the process as exactly `value`.
    pub fn new(name: &'static str, value: &str) -> Self {
        Self { name, value: escape(value) }
    }
}

pub fn variable(name: &'static str, value: &str) -> serde_json::Value {
    serde_json::json!(Variable::new(name, value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_only_what_the_kubelet_would_change() {
        assert_eq!(super::escape("a$b $(X) $$(Y) $"), "a$b $$(X) $$$$(Y) $");
    }

    #[test]
    fn finds_what_the_kubelet_would_expand() {
        let names: Vec<&str> = super::references("$(A)/$$(B)/$$$(C)/$D/${E}/$()/$(F").collect();
        assert_eq!(names, ["A", "C", ""]);
    }
}
