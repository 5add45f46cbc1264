//! Jobs of any kind, kept whole so that the rules can judge them.

use super::declaration::StoredFact;
use crate::api::Owner;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct StoredJob {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
    pub owner: Option<Owner>,
    /// The items of a list of a built-in kind do not say what they are, so this may not.
    pub json: String,
}

impl StoredJob {
    pub fn read(kind: Kind, job: Field<'_>) -> Self {
        let metadata = job.get("metadata");
        Self {
            kind,
            name: metadata.get("name").text().to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            owner: Owner::read(metadata),
            json: serde_json::to_string(&job).unwrap_or_default(),
        }
    }
}

impl StoredFact for StoredJob {
    fn parent(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.uid)
    }

    fn is_same(&self, other: &dyn StoredFact) -> bool {
        other.downcast_ref() == Some(self)
    }
}
