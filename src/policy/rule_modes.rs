//! The `rules` key of the config file.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::finding::{Mode, Rule};

/// A `rules` key: modes by rule id, or by a prefix that ends in `*`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct RuleModes(BTreeMap<String, Mode>);

impl RuleModes {
    /// What these make of a rule that has `mode` so far. The longest pattern wins.
    pub(super) fn apply(&self, rule: &Rule, mode: Mode) -> Mode {
        // An optional rule is turned on by its id alone, so that `"*": warn` adds no rule.
        let is_dormant = rule.mode == Mode::Off && mode == Mode::Off;
        let by_prefix = self.0.iter().filter(|(pattern, _)| !is_dormant && covers(pattern, rule));
        let longest = by_prefix.max_by_key(|(pattern, _)| pattern.len()).map(|(_, mode)| mode);
        self.0.get(rule.id).or(longest).copied().unwrap_or(mode)
    }
}

pub(super) fn covers(pattern: &str, rule: &Rule) -> bool {
    pattern.strip_suffix('*').map_or(pattern == rule.id, |prefix| rule.id.starts_with(prefix))
}
