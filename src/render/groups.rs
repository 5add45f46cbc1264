//! What a job's pods printed, and which pods a job would enter.

use super::style::{BOLD, DIM, RED};
use crate::ephemeral::targets::Selection;
use crate::run::output_groups::{Group, Report};
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::counted;

/// A larger group is named by its first pod.
const MAX_NAMED: usize = 5;

pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for group in &report.groups {
        let style = if group.exit_code == Some(0) { BOLD } else { RED };
        text += &format!("{style}{}{style:#}\n", heading(group));
        for line in group.message.iter().flat_map(|message| message.lines()).chain(group.output.lines()) {
            text += &format!("  {}\n", printable(line));
        }
        if group.truncated {
            text += &format!("  {DIM}(truncated; use --output-dir to save all of it){DIM:#}\n");
        }
    }
    text
}

pub fn heading(group: &Group) -> String {
    let exit = group.exit_code.map(|code| format!("exit {code}"));
    let parts: Vec<String> =
        [Some(counted(group.pods.len(), "pod")), exit, group.reason.clone()].into_iter().flatten().collect();
    let place = match &group.node {
        Some(node) if group.pods.len() > 1 => format!("; all on {node}"),
        Some(node) => format!("; on {node}"),
        None => String::new(),
    };
    sanitize_for_terminal(&format!("{} ({}{place})", parts.join(", "), names(&group.pods)))
}

/// Such as `w-0-17, -18, -19`, or `w-0-0 and 60 more`.
fn names(pods: &[String]) -> String {
    let Some((first, rest)) = pods.split_first() else { return String::new() };
    if pods.len() > MAX_NAMED {
        return format!("{first} and {} more", rest.len());
    }
    let stem = first.rsplit_once('-').map(|(stem, _)| stem);
    let endings: Option<Vec<&str>> =
        rest.iter().map(|pod| pod.strip_prefix(stem?).filter(|ending| ending.rfind('-') == Some(0))).collect();
    match endings {
        Some(endings) => [vec![first.as_str()], endings].concat().join(", "),
        None => pods.join(", "),
    }
}

/// One line of a pod's output, behind the pod's name.
pub fn plain_line(pod: &str, line: &[u8]) -> String {
    format!(
        "{}: {}\n",
        sanitize_for_terminal(pod),
        printable(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']))
    )
}

fn printable(line: &str) -> String {
    let stripped = anstream::adapter::strip_str(line).to_string();
    stripped.split('\t').map(sanitize_for_terminal).collect::<Vec<_>>().join("\t")
}

/// As YAML comments, so that they can go above the manifest.
pub fn preview(selection: &Selection<'_>) -> String {
    let mut text = format!("# Would add the container to {}:\n", counted(selection.chosen.len(), "pod"));
    for pod in &selection.chosen {
        text += &format!("#   {} on {}\n", sanitize_for_terminal(&pod.name), sanitize_for_terminal(&pod.node));
    }
    if !selection.left_out.is_empty() {
        text += &format!("# Left out: {}\n", sanitize_for_terminal(&selection.why_left_out()));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_says_briefly_where_the_output_is_from() {
        let head = |pods: &str, node: Option<&str>| {
            heading(&Group {
                pods: pods.split(' ').map(str::to_owned).collect(),
                node: node.map(str::to_owned),
                exit_code: Some(0),
                reason: None,
                message: None,
                output: String::new(),
                truncated: false,
            })
        };
        assert_eq!(head("a b", None), "2 pods, exit 0 (a, b)");
        assert_eq!(head("w-0-17 w-0-18", Some("gpu-7")), "2 pods, exit 0 (w-0-17, -18; all on gpu-7)");
        assert_eq!(head("w-0-1 w-1-1", None), "2 pods, exit 0 (w-0-1, w-1-1)");
        assert_eq!(head("a b c d e f", None), "6 pods, exit 0 (a and 5 more)");
    }

    #[test]
    fn output_has_no_power_over_a_ci_runner() {
        let group = Group {
            pods: vec!["a".to_owned()],
            node: None,
            exit_code: Some(1),
            reason: None,
            message: Some("::warning::a".to_owned()),
            output: "::error::b\n\t:\x1b[0m:error \t::c\nd ##vso[task.complete]".to_owned(),
            truncated: false,
        };
        let mut report = crate::run::output_groups::Grouping::default().report("lab", "look");
        report.groups.push(group);
        let shown = text(&report);
        let lines: Vec<&str> = shown.lines().skip(1).map(str::trim).collect();
        assert_eq!(lines, ["_:warning::a", "_:error::b", "_:error \t_:c", "d ##vso(task.complete]"]);
    }

    #[test]
    fn output_has_no_power_over_the_terminal() {
        assert_eq!(plain_line("a", b"\x1b[2J\x1b[31mred\tx\ry\r\n"), "a: red\tx\u{fffd}y\n");
    }
}
