//! The rules, described for people.

use anstream::adapter::strip_str;

use super::style::{BOLD, GREEN, RED};
use crate::finding::{Needs, Rule};
use crate::rules::catalogue;
use crate::text::spelling::nearest;
use crate::text::words::Quoted;

/// One rule in full if `wanted` is its id, and otherwise a line for each rule that starts so.
pub fn explain(wanted: &str) -> anyhow::Result<String> {
    // As copied from a message or a config file.
    let wanted = wanted.trim_matches(['[', ']', '*']);
    // `job` means the family, and not `jobset/` too.
    let mut matching = starting_with(&format!("{wanted}/"));
    if matching.is_empty() {
        matching = starting_with(wanted);
    }
    // Most of the causes that `why` gives are named after one.
    if matching.is_empty() {
        matching = starting_with(&format!("preflight/{wanted}"));
    }
    if matching.is_empty() {
        let meant = nearest(wanted, catalogue::ALL.iter().map(|rule| rule.id)).map_or("", |(meant, _)| meant);
        anyhow::bail!(
            "there is no rule {}; the nearest is {meant}, and `jobgate explain` lists them all",
            Quoted(wanted)
        );
    }
    Ok(match matching.iter().find(|rule| rule.id == wanted) {
        Some(rule) => in_full(rule, indented),
        None => matching.into_iter().map(in_one_line).collect(),
    })
}

fn starting_with(prefix: &str) -> Vec<&'static Rule> {
    catalogue::ALL.iter().copied().filter(|rule| rule.id.starts_with(prefix)).collect()
}

fn in_one_line(rule: &Rule) -> String {
    format!("{BOLD}{:<29}{BOLD:#} {:<7}  {}\n", rule.id, rule.mode.name(), rule.reason)
}

fn needs(rule: &Rule) -> &'static str {
    match rule.needs {
        Needs::Nothing => "",
        Needs::Cluster => "a cluster",
        Needs::Setting => "a setting",
    }
}

/// What `explain` says of a rule, with no colour.
pub(super) fn help_text(rule: &Rule) -> String {
    strip_str(&in_full(rule, indented)).to_string()
}

pub(super) fn help_markdown(rule: &Rule) -> String {
    strip_str(&in_full(rule, |yaml| format!("\n```yaml\n{yaml}\n```\n\n"))).to_string()
}

fn indented(yaml: &str) -> String {
    format!("  {}\n", yaml.replace('\n', "\n  "))
}

/// `block` sets a piece of YAML apart.
fn in_full(rule: &Rule, block: fn(&str) -> String) -> String {
    let Rule { id, reason, mode, example, .. } = rule;
    let mut text = format!("{BOLD}{id}{BOLD:#} ({} by default", mode.name());
    if rule.needs != Needs::Nothing {
        text += &format!(", needs {}", needs(rule));
    }
    text += &format!(")\n\n{reason}\n\n");
    for (label, yaml) in
        [("With this --config", &example.config), ("Given", &example.given), ("Stored as", &example.before)]
    {
        if !yaml.is_empty() {
            text += &format!("{label}:\n{}", block(yaml));
        }
    }
    text += &format!("In {}, this {RED}fails{RED:#}", example.place.describe());
    if example.when.is_empty() {
        text += &format!(":\n{}and ", block(example.fails));
    } else {
        text += &format!(" when {}:\n{}and otherwise ", example.when, block(example.fails));
    }
    text += &format!("this {GREEN}passes{GREEN:#}:\n{}\n", block(example.passes));

    let other_mode = if mode.name() == "enforce" { "warn" } else { "enforce" };
    text += "To change its mode to enforce, warn, audit or off, put this in the --config file:\n";
    text + &block(&format!("rules:\n  {id}: {other_mode}"))
}

/// The page docs/rules.md.
pub fn markdown() -> String {
    let mut page = "# Rules\n\nTo see a failing and a passing example of a rule, run:\n\n```sh\njobgate explain \
         job/completion-mode\n```\n\n[Configuration](configuration.md) says how to change a rule's \
         mode. A rule that needs a cluster is skipped without one,\nunless you give `jobgate check` \
         the cluster's objects in [files](check.md#facts-from-the-input).\n\nThis page is generated \
         from `src/rules/`.\n"
        .to_owned();
    let family = |rule: &Rule| rule.id.split('/').next().unwrap_or_default();
    for rules in catalogue::ALL.chunk_by(|a, b| family(a) == family(b)) {
        page += &format!(
            "\n## {}\n\n| Rule | Default | Needs | What it checks, and why |\n|---|---|---|---|\n",
            rules.first().map_or("", |rule| family(rule))
        );
        for rule in rules {
            page += &format!("| `{}` | {} | {} | {} |\n", rule.id, rule.mode.name(), needs(rule), rule.reason);
        }
    }
    page
}
