//! How much of a ResourceQuota is in use. It changes with every pod, so the webhook does without it.

use super::declaration::{Fact, Source};
use super::resource_quota::ResourceQuota;
use crate::api::Amounts;
use crate::document::Field;

#[derive(PartialEq)]
pub struct QuotaUsage {
    pub hard: Amounts,
    pub used: Amounts,
    /// It counts only some of the pods.
    pub has_scopes: bool,
}

impl Fact for QuotaUsage {
    const SOURCE: Source = Source::for_diagnosis(ResourceQuota::SOURCE.kind, "To see whether a quota is used up");

    fn read(quota: Field<'_>) -> Self {
        let status = quota.get("status");
        Self {
            hard: Amounts::read(status.get("hard")),
            used: Amounts::read(status.get("used")),
            has_scopes: ["scopes", "scopeSelector"].into_iter().any(|key| !quota.get("spec").get(key).is_empty()),
        }
    }
}
