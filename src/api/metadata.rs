//! What every object has: times, an API group, and perhaps an owner.

pub use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::document::Field;

pub fn timestamp(field: Field<'_>) -> Option<Timestamp> {
    field.str()?.parse().ok()
}

/// The reference to the owner that controls an object, given its metadata.
pub fn controller(metadata: Field<'_>) -> Option<Field<'_>> {
    metadata.get("ownerReferences").items().find(|owner| owner.get("controller").is_true())
}

/// The group of an `apiVersion`, which is empty for the core API.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The object that controls another.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    /// `Kind/name`.
    pub title: String,
    pub uid: String,
}

impl Owner {
    pub fn kind(&self) -> &str {
        self.title.split('/').next().unwrap_or_default()
    }

    pub fn read(metadata: Field<'_>) -> Option<Self> {
        controller(metadata).map(Self::from_reference)
    }

    pub fn from_reference(owner: Field<'_>) -> Self {
        Self {
            title: format!("{}/{}", owner.get("kind").text(), owner.get("name").text()),
            uid: owner.get("uid").text().to_owned(),
        }
    }
}
