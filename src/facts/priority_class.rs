//! PriorityClasses, and which of them a pod gets when it names none.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(Debug, PartialEq)]
pub struct PriorityClass {
    pub is_default: bool,
}

impl Fact for PriorityClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses"),
        Feed::Watch,
        "To check that the pods' PriorityClass exists, and find the default one for a quota's scope",
    );

    fn read(class: Field<'_>) -> Self {
        Self { is_default: class.get("globalDefault").is_true() }
    }
}
