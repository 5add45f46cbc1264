//! The names of ConfigMaps' keys. No value is kept.

use super::{Fact, Feed, Source};
use crate::api::PackedStrings;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(Default, PartialEq)]
pub struct ConfigMap {
    pub text_keys: PackedStrings,
    /// A volume can have these, and a variable cannot.
    pub binary_keys: PackedStrings,
    /// It is yet to be created, so it may get any key.
    pub is_promised: bool,
}

impl ConfigMap {
    pub fn promised() -> Self {
        Self { is_promised: true, ..Self::default() }
    }
}

impl Fact for ConfigMap {
    const SOURCE: Source = Source::new(
        Kind::namespaced("", "v1", "ConfigMap", "configmaps"),
        Feed::Watch,
        "To check that the pods' ConfigMaps and their keys exist",
    )
    .switched_by("configMaps");

    fn read(config_map: Field<'_>) -> Self {
        let keys_of = |map| PackedStrings::from_texts(config_map.get(map).fields().map(Field::key));
        Self { is_promised: false, text_keys: keys_of("data"), binary_keys: keys_of("binaryData") }
    }
}
