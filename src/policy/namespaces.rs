//! The entries of the `namespaces` setting, and which namespaces each is for.

use std::collections::BTreeMap;

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use super::rule_modes::RuleModes;
use crate::api::{Labels, Selector};
use crate::document::Document;
use crate::text::format::{Format, LABEL_VALUE, QUALIFIED_NAME, is_lowercase_or_digit};
use crate::text::words::Quoted;

/// One that has both names and a selector is for the namespaces that match both.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenEntry")]
pub(super) struct Entry {
    names: Option<GlobSet>,
    selector: Option<Selector>,
    pub rules: RuleModes,
}

impl Entry {
    pub const KEYS: [&str; 3] = ["names", "selector", "rules"];

    pub fn has_selector(&self) -> bool {
        self.selector.is_some()
    }

    pub fn names_fit(&self, namespace: &str) -> bool {
        self.names.as_ref().is_none_or(|names| names.is_match(namespace))
    }

    pub fn matches(&self, namespace: &str, labels: Option<&Labels>) -> bool {
        let selects = |selector: &Selector| labels.is_some_and(|labels| selector.selects(labels));
        self.names_fit(namespace) && self.selector.as_ref().is_none_or(selects)
    }
}

#[derive(Deserialize)]
struct WrittenEntry {
    names: Option<Vec<String>>,
    selector: Option<WrittenSelector>,
    rules: Option<RuleModes>,
}

/// Strict, because a selector that loses a misspelt part selects more than was meant.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenSelector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Expression {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Deserialize, Serialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl TryFrom<WrittenEntry> for Entry {
    type Error = String;

    fn try_from(entry: WrittenEntry) -> Result<Self, String> {
        if entry.names.is_none() && entry.selector.is_none() {
            return Err("it matches no namespace; give it names or a selector".to_owned());
        }
        Ok(Self {
            names: entry.names.as_deref().map(patterns).transpose()?,
            selector: entry.selector.as_ref().map(selector).transpose()?,
            rules: entry.rules.unwrap_or_default(),
        })
    }
}

fn patterns(names: &[String]) -> Result<GlobSet, String> {
    let is_of_use = |byte: u8| is_lowercase_or_digit(byte) || b"-*?[!]{,}".contains(&byte);
    let mut patterns = GlobSetBuilder::new();
    for name in names {
        // As in `team-.*`, which is a regular expression.
        if name.contains('*') && !name.bytes().all(is_of_use) {
            return Err(format!("{} cannot match any namespace; write a pattern such as team-*", Quoted(name)));
        }
        patterns.add(
            Glob::new(name).map_err(|error| format!("{} is not a valid pattern: {}", Quoted(name), error.kind()))?,
        );
    }
    patterns.build().map_err(|error| error.to_string())
}

fn selector(written: &WrittenSelector) -> Result<Selector, String> {
    for (key, value) in &written.match_labels {
        in_format(key, &QUALIFIED_NAME)?;
        in_format(value, &LABEL_VALUE)?;
    }
    for Expression { key, operator, values } in &written.match_expressions {
        in_format(key, &QUALIFIED_NAME)?;
        values.iter().try_for_each(|value| in_format(value, &LABEL_VALUE))?;
        let takes_values = matches!(operator, Operator::In | Operator::NotIn);
        if takes_values == values.is_empty() {
            return Err(format!("for {}, In and NotIn need values, and the other operators take none", Quoted(key)));
        }
    }
    let json = serde_json::to_vec(written).map_err(|error| error.to_string())?;
    let document = Document::parse(&json).map_err(|error| error.to_string())?;
    Ok(Selector::read(document.root()))
}

fn in_format(text: &str, format: &Format) -> Result<(), String> {
    if (format.accepts)(text) {
        Ok(())
    } else {
        Err(format!("{} is not {}; {}", Quoted(text), format.noun, format.advice))
    }
}
