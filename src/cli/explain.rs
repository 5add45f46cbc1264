//! `jobgate explain`.

use super::output;
use crate::policy::{Needs, Rule};
use crate::render::{BOLD, GREEN, RED};
use crate::rules::catalogue;
use crate::text::words::{Quoted, nearest};

#[derive(clap::Args)]
pub struct Args {
    /// A rule's id, or the start of one, such as kueue/
    rule: Option<String>,
    /// Print the list as the page docs/rules.md
    #[arg(long, hide = true, conflicts_with = "rule")]
    markdown: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // As copied from a message or a config file.
    let wanted = args.rule.as_deref().unwrap_or_default().trim_matches(['[', ']', '*']);
    let starting = |prefix: &str| {
        catalogue::ALL.iter().copied().filter(|rule| rule.id.starts_with(prefix)).collect::<Vec<&Rule>>()
    };
    let matching =
        Some(starting(&format!("{wanted}/"))).filter(|family| !family.is_empty()).unwrap_or_else(|| starting(wanted));
    let text = match matching.iter().find(|rule| rule.id == wanted) {
        _ if args.markdown => markdown(),
        Some(rule) => one(rule),
        None if matching.is_empty() => {
            let meant = nearest(wanted, catalogue::ALL.iter().map(|rule| rule.id)).map_or("", |(meant, _)| meant);
            anyhow::bail!(
                "there is no rule {}; the nearest is {meant}, and `jobgate explain` lists them all",
                Quoted(wanted)
            );
        }
        None => matching
            .iter()
            .map(|rule| format!("{BOLD}{:<29}{BOLD:#} {:<7}  {}\n", rule.id, rule.mode.name(), rule.reason))
            .collect(),
    };
    output::print(&text).map(drop)
}

fn needs(rule: &Rule) -> &'static str {
    match rule.needs {
        Needs::Nothing => "",
        Needs::Cluster => "a cluster",
        Needs::Setting => "a setting",
    }
}

fn one(rule: &Rule) -> String {
    let Rule { id, reason, mode, example, .. } = rule;
    let needs =
        Some(needs(rule)).filter(|needs| !needs.is_empty()).map(|needs| format!(", needs {needs}")).unwrap_or_default();
    let setting = [("With this --config", &example.config), ("Given", &example.given), ("Stored as", &example.before)];
    let setting: String = setting
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| format!("{label}:\n  {text}\n"))
        .collect();
    let (when, otherwise) = Some(example.when)
        .filter(|when| !when.is_empty())
        .map_or((String::new(), ""), |when| (format!(" when {when}"), "otherwise "));
    format!(
        "{BOLD}{id}{BOLD:#} ({} by default{needs})\n\n{reason}\n\n{setting}In {}, this {RED}fails{RED:#}{when}:\n  {}\nand {otherwise}this {GREEN}passes{GREEN:#}:\n  {}\n\n\
         To change its mode to enforce, warn, audit or off, put this in the --config file:\n  rules:\n    {id}: {}\n",
        mode.name(),
        example.place.describe(),
        example.fails,
        example.passes,
        if mode.name() == "enforce" { "warn" } else { "enforce" },
    )
}

fn markdown() -> String {
    let mut page = "# Rules\n\n\
        `jobgate explain RULE` shows a failing and a passing example of each, and [configuration](configuration.md) says how to change a mode.\n\
        A rule that needs a cluster is idle without one, except that `jobgate check` takes facts from its input.\n\n\
        This page is generated from the declarations in `src/rules/`.\n"
        .to_owned();
    let family = |rule: &Rule| rule.id.split('/').next().unwrap_or_default();
    for rules in catalogue::ALL.chunk_by(|a, b| family(a) == family(b)) {
        page += &format!(
            "\n## {}\n\n| Rule | Default | Needs | What holds, and why |\n|---|---|---|---|\n",
            rules.first().map_or("", |rule| family(rule))
        );
        page.extend(
            rules
                .iter()
                .map(|rule| format!("| `{}` | {} | {} | {} |\n", rule.id, rule.mode.name(), needs(rule), rule.reason)),
        );
    }
    page
}
