//! Label selectors.

use std::fmt;

use crate::field::Node;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    pub key: String,
    operator: String,
    values: Vec<String>,
}

impl Requirement {
    pub fn is_met_by(&self, label: Option<&str>) -> bool {
        let is_listed = || label.is_some_and(|label| self.values.iter().any(|value| value == label));
        match self.operator.as_str() {
            "In" => is_listed(),
            "NotIn" => !is_listed(),
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => false,
        }
    }
}

impl Selector {
    pub fn read(selector: Node<'_>) -> Self {
        let requirement = |key: &str, operator: &str, values: Vec<String>| Requirement {
            key: key.to_owned(),
            operator: operator.to_owned(),
            values,
        };
        let labels = selector
            .get("matchLabels")
            .fields()
            .map(|label| requirement(label.key(), "In", vec![label.text().to_owned()]));
        let expressions = selector.get("matchExpressions").items().map(|expression| {
            let values = expression.get("values").items().map(|value| value.text().to_owned()).collect();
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
