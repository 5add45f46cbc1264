//! ResourceQuotas. Their status is not kept, so a change in what is used changes nothing here.

use super::{Fact, Feed, Source};
use crate::api::Amounts;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct ResourceQuota {
    pub hard: Amounts,
    /// From `scopes` and `scopeSelector`. An object counts only if it is in all of them.
    pub scopes: Vec<Scope>,
}

#[derive(PartialEq)]
pub struct Scope {
    pub name: String,
    operator: String,
    values: Vec<String>,
}

impl Fact for ResourceQuota {
    const SOURCE: Source = Source::new(
        Kind::namespaced("", "v1", "ResourceQuota", "resourcequotas"),
        Feed::Watch,
        "To check that a job can fit in its namespace's quota",
    );

    fn read(quota: Field<'_>) -> Self {
        let spec = quota.get("spec");
        let listed = spec.get("scopes").items().map(|name| Scope {
            name: name.text().to_owned(),
            operator: "Exists".to_owned(),
            values: Vec::new(),
        });
        let selected = spec.get("scopeSelector").get("matchExpressions").items().map(|term| Scope {
            name: term.get("scopeName").text().to_owned(),
            operator: term.get("operator").text().to_owned(),
            values: term.get("values").items().map(|value| value.text().to_owned()).collect(),
        });
        Self { hard: Amounts::read(spec.get("hard")), scopes: listed.chain(selected).collect() }
    }
}

impl Scope {
    /// Whether it takes in an object of this class, which is empty if the object has none.
    pub fn selects(&self, class: &str) -> bool {
        let is_listed = !class.is_empty() && self.values.iter().any(|value| value == class);
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => !class.is_empty(),
            "DoesNotExist" => class.is_empty(),
            _ => false,
        }
    }
}
