//! The conditions on the nodes, as text.

use std::collections::BTreeMap;

use super::table::{Table, colour_of};
use crate::status::nodes::FleetResults;
use crate::text::words::{counted, some_of};

/// One row for each condition and status, so that a large fleet fits on a screen.
pub fn text(fleet: &FleetResults) -> String {
    let mut rows: BTreeMap<(&str, bool, &str), Vec<&str>> = BTreeMap::new();
    for node in &fleet.nodes {
        for (kind, status) in &node.conditions {
            rows.entry((kind, status == "True", status)).or_default().push(&node.name);
        }
    }
    let mut table = Table::new(["CONDITION", "STATUS", "COUNT", "NODES"]);
    for ((kind, _, status), nodes) in &rows {
        let (colour, names) = match *status {
            "False" => (colour_of("Failed"), nodes.join(", ")),
            _ => (colour_of(status), some_of(nodes.iter().copied())),
        };
        table.add(colour, [kind, status, &nodes.len().to_string(), &names]);
    }
    let mut text =
        if rows.is_empty() { "No node that is Ready has a jobgate.dev/ condition.\n".to_owned() } else { table.text() };
    if fleet.not_ready > 0 {
        text += &format!("\nNot shown because they are not Ready: {}.\n", counted(fleet.not_ready, "node"));
    }
    text
}
