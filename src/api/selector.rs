//! Label selectors.

use std::fmt;

use super::{Labels, PackedStrings};
use crate::document::Field;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    pub key: String,
    operator: String,
    values: PackedStrings,
}

impl Requirement {
    pub fn is_met_by(&self, label: Option<&str>) -> bool {
        let is_listed = || label.is_some_and(|label| self.values.contains(label));
        match self.operator.as_str() {
            "In" => is_listed(),
            "NotIn" => !is_listed(),
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => false,
        }
    }

    /// For a label that is there with a value that nobody knows yet. `None` if the value matters.
    pub fn is_met_by_any_value(&self) -> Option<bool> {
        match self.operator.as_str() {
            "Exists" => Some(true),
            "DoesNotExist" => Some(false),
            _ => None,
        }
    }
}

impl Selector {
    /// As Kubernetes reads a selector, where an empty one selects everything.
    pub fn selects(&self, labels: &Labels) -> bool {
        self.0.iter().all(|requirement| requirement.is_met_by(labels.get(&requirement.key)))
    }

    pub fn read(selector: Field<'_>) -> Self {
        let requirement = |key: &str, operator: &str, values: PackedStrings| Requirement {
            key: key.to_owned(),
            operator: operator.to_owned(),
            values,
        };
        let labels = selector
            .get("matchLabels")
            .fields()
            .map(|label| requirement(label.key(), "In", PackedStrings::from_texts([label.text()].into_iter())));
        let expressions = selector.get("matchExpressions").items().map(|expression| {
            let values = PackedStrings::from_texts(expression.get("values").items().map(Field::text));
            requirement(expression.get("key").text(), expression.get("operator").text(), values)
        });
        Self(labels.chain(expressions).collect())
    }

    pub fn requirements(&self) -> &[Requirement] {
        &self.0
    }

    /// An empty selector matches nothing here: no job should enter every pod by omission.
    pub fn matches<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        !self.0.is_empty() && self.0.iter().all(|requirement| requirement.is_met_by(label(&requirement.key)))
    }
}

/// The form that a list request takes.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, Requirement { key, operator, values }) in self.0.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "," })?;
            let values: Vec<&str> = values.iter().collect();
            match (operator.as_str(), values.as_slice()) {
                ("Exists", _) => write!(f, "{key}")?,
                ("DoesNotExist", _) => write!(f, "!{key}")?,
                ("In", [value]) => write!(f, "{key}={value}")?,
                _ => write!(f, "{key} {} ({})", operator.to_lowercase(), values.join(","))?,
            }
        }
        Ok(())
    }
}
