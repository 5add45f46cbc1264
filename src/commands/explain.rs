//! `jobgate explain`.

use super::output;
use crate::render::rules;

#[derive(clap::Args)]
pub struct Args {
    /// A rule's id, or the start of one, such as kueue/
    rule: Option<String>,
    /// Print the list as the page docs/rules.md
    #[arg(long, hide = true, conflicts_with = "rule")]
    markdown: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let wanted = args.rule.as_deref().unwrap_or_default();
    let text = if args.markdown { rules::markdown() } else { rules::explain(wanted)? };
    output::print(&text).map(drop)
}
