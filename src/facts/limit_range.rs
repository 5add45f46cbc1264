//! LimitRanges, with the defaults that the API server gives them.

use std::collections::BTreeMap;

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::api::{Amounts, Quantity};
use crate::document::Field;

#[derive(PartialEq)]
pub struct LimitRange {
    pub items: Vec<Item>,
}

#[derive(PartialEq)]
pub struct Item {
    /// `Container`, `Pod` or `PersistentVolumeClaim`.
    pub applies_to: String,
    pub min: Amounts,
    pub max: Amounts,
    pub max_ratio: Amounts,
    pub default_limits: Amounts,
    pub default_requests: Amounts,
}

impl Fact for LimitRange {
    const SOURCE: Source = Source::new(
        Kind::namespaced("", "v1", "LimitRange", "limitranges"),
        Feed::Watch,
        "To apply defaults to the pods' requests and limits, and check them",
    );

    fn read(range: Field<'_>) -> Self {
        Self { items: range.get("spec").get("limits").items().map(Item::read).collect() }
    }
}

impl Item {
    fn read(item: Field<'_>) -> Self {
        let [min, max, max_ratio, limits, requests] =
            ["min", "max", "maxLimitRequestRatio", "default", "defaultRequest"].map(|key| Amounts::read(item.get(key)));
        let applies_to = item.get("type").text().to_owned();
        let (mut default_limits, mut default_requests) = (Amounts::default(), Amounts::default());
        if applies_to == "Container" {
            default_limits = last_wins([&max, &limits]);
            default_requests = last_wins([&min, &default_limits, &requests]);
        }
        Self { applies_to, min, max, max_ratio, default_limits, default_requests }
    }
}

fn last_wins<const N: usize>(lists: [&Amounts; N]) -> Amounts {
    let merged: BTreeMap<&str, Quantity> = lists.into_iter().flat_map(Amounts::iter).collect();
    merged.into_iter().collect()
}
