//! Namespaces' labels.

use super::{Fact, Feed, Source};
use crate::api::Labels;
use crate::api::kinds::Kind;
use crate::document::Field;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(PartialEq)]
pub struct Namespace {
    pub labels: Labels,
}

impl Fact for Namespace {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("", "v1", "Namespace", "namespaces"),
        Feed::WatchMetadata,
        "To read the Pod Security level, and the labels that a queue selects on",
    );

    fn read(namespace: Field<'_>) -> Self {
        let metadata = namespace.get("metadata");
        let own = metadata.get("labels").fields().map(|label| (label.key(), label.text()));
        // The API server adds this one, and a manifest leaves it out.
        let name = (NAME_LABEL, metadata.get("name").text());
        Self { labels: Labels::from_pairs(own.filter(|(key, _)| *key != NAME_LABEL).chain([name])) }
    }
}
