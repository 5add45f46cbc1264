//! The allow-list of fields, as `fields.yaml` has it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::pattern;

/// If the file could not be read, which a test rules out, nothing would be kept.
pub static ALLOW_LIST: LazyLock<AllowList> = LazyLock::new(|| AllowList::parse().unwrap_or_default());

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AllowList {
    pub every_kind: Fields,
    pub kinds: Fields,
}

impl AllowList {
    pub fn parse() -> Result<Self, serde_saphyr::Error> {
        serde_saphyr::from_str(include_str!("fields.yaml"))
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Keep,
    Mask,
    Empty,
    Variable,
    Probe,
    Message,
    #[serde(untagged)]
    Fields(Fields),
}

#[derive(Clone, Default, Deserialize)]
#[serde(from = "BTreeMap<String, Rule>")]
pub struct Fields {
    by_name: BTreeMap<String, Rule>,
    /// The longest first.
    by_pattern: Vec<(String, Rule)>,
}

impl From<BTreeMap<String, Rule>> for Fields {
    fn from(written: BTreeMap<String, Rule>) -> Self {
        let mut fields = Self::default();
        for (names, rule) in written {
            for name in names.split_whitespace().map(str::to_owned) {
                if name.contains('*') {
                    fields.by_pattern.push((name, rule.clone()));
                } else {
                    fields.by_name.insert(name, rule.clone());
                }
            }
        }
        fields.by_pattern.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
        fields
    }
}

impl Fields {
    pub fn rule_for(&self, name: &str) -> Option<&Rule> {
        let by_pattern = || self.by_pattern.iter().find(|(pattern, _)| pattern::matches(pattern, name));
        self.by_name.get(name).or_else(|| by_pattern().map(|(_, rule)| rule))
    }
}
