//! An object that stands between a job and its pods, such as a ReplicaSet.

use super::declaration::StoredFact;
use crate::api::Owner;

#[derive(PartialEq)]
pub struct OwnerLink {
    pub uid: String,
    pub owner: Owner,
}

impl StoredFact for OwnerLink {
    fn parent(&self) -> Option<&str> {
        Some(&self.owner.uid)
    }

    fn is_same(&self, other: &dyn StoredFact) -> bool {
        other.downcast_ref() == Some(self)
    }
}
