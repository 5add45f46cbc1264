//! ServiceAccounts, by name alone.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(Debug, PartialEq)]
pub struct ServiceAccount;

impl Fact for ServiceAccount {
    const SOURCE: Source = Source::new(
        Kind::namespaced("", "v1", "ServiceAccount", "serviceaccounts"),
        Feed::WatchMetadata,
        "To check that the pods' ServiceAccount exists",
    );

    fn read(_: Field<'_>) -> Self {
        Self
    }
}
