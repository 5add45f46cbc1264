//! The names of Secrets' keys. No value is kept.

use super::{Fact, Feed, Source};
use crate::api::{PackedStrings, kinds};
use crate::document::Field;

/// What a controller adds to a ServiceAccount's token Secret once it is created.
const TOKEN_KEYS: [&str; 3] = ["ca.crt", "namespace", "token"];

#[derive(Default, PartialEq)]
pub struct Secret {
    pub keys: PackedStrings,
    /// It is yet to be created, so it may get any key.
    pub is_promised: bool,
}

impl Secret {
    pub fn promised() -> Self {
        Self { is_promised: true, ..Self::default() }
    }
}

impl Fact for Secret {
    const SOURCE: Source =
        Source::new(kinds::SECRET, Feed::Watch, "To check that the pods' Secrets and their keys exist")
            .switched_by("secrets");

    fn read(secret: Field<'_>) -> Self {
        let written = secret.get("data").fields().chain(secret.get("stringData").fields());
        let mut keys: Vec<&str> = written.map(Field::key).collect();
        if secret.get("type").text() == "kubernetes.io/service-account-token" {
            keys.extend(TOKEN_KEYS);
        }
        Self { is_promised: false, keys: PackedStrings::from_texts(keys.into_iter()) }
    }
}
