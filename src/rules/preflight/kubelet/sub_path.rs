//! The variables in a `subPathExpr`. The kubelet refuses one that is unset or empty.

use std::collections::{HashMap, HashSet};

use crate::api::marker;
use crate::document::Field;
use crate::rules::Check;
use crate::text::spelling::is_typo;
use crate::text::words::Quoted;
use crate::workload::PodSet;
use crate::workload::added_variables::{INDEX_VARIABLE, is_added, may_be_a_service_link};

const MAX_COMPARED: usize = 100;

pub(super) fn check(check: Check<'_>, container: Field<'_>, set: PodSet<'_>) {
    let mut expressions = container.get("volumeMounts").each("subPathExpr").filter_map(Field::filled).peekable();
    if expressions.peek().is_none() {
        return;
    }
    // The last of a name wins.
    let own: HashMap<&str, Field<'_>> =
        container.get("env").items().map(|variable| (variable.get("name").text(), variable)).collect();
    let prefixes: HashSet<&str> = container.get("envFrom").items().map(|source| source.get("prefix").text()).collect();
    for expression in expressions {
        for name in marker::references(expression.text()) {
            match own.get(name) {
                Some(variable) if variable.get("value").is_empty() && !variable.get("valueFrom").exists() => {
                    let problem =
                        format_args!("the variable {} is empty, so the container will not start", Quoted(name));
                    check.fail(expression, problem, "give it a value in env");
                }
                None if !may_be_imported(name, &prefixes)
                    && !is_added(name, set)
                    && !may_be_a_service_link(name, Some(set)) =>
                {
                    let problem =
                        format_args!("the variable {} is not set, so the container will not start", Quoted(name));
                    // No webhook gives a pod its index, or a variable that is a slip for one of its own.
                    let is_certain = name == INDEX_VARIABLE
                        || container
                            .get("env")
                            .each("name")
                            .take(MAX_COMPARED)
                            .any(|known| is_typo(name, known.text()));
                    let check =
                        if is_certain { check.warning("") } else { check.note("unless another webhook adds it") };
                    check.fail(expression, problem, "add it to this container's env");
                }
                _ => {}
            }
        }
    }
}

/// Whether `envFrom` could bring it in. A name too long to be worth searching is taken to be.
fn may_be_imported(name: &str, prefixes: &HashSet<&str>) -> bool {
    let mut starts = (0..name.len()).filter_map(|end| name.get(..end));
    !prefixes.is_empty() && (name.len() > 256 || starts.any(|start| prefixes.contains(start)))
}
