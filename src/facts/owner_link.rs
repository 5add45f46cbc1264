//! An object that stands between a job and its pods, such as a ReplicaSet.

use super::declaration::StoredFact;
use crate::api::Owner;
use crate::document::Field;

#[derive(PartialEq)]
pub struct OwnerLink {
    pub uid: String,
    pub owner: Owner,
}

impl OwnerLink {
    /// `None` for an object that nothing owns.
    pub fn read(object: Field<'_>) -> Option<Self> {
        let metadata = object.get("metadata");
        Some(Self { uid: metadata.get("uid").text().to_owned(), owner: Owner::read(metadata)? })
    }
}

impl StoredFact for OwnerLink {
    fn parent(&self) -> Option<&str> {
        Some(&self.owner.uid)
    }

    fn is_same(&self, other: &dyn StoredFact) -> bool {
        other.downcast_ref() == Some(self)
    }
}
