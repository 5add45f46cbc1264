//! One entry of an object's `status.conditions`.

use super::metadata::{Timestamp, timestamp};
use crate::document::Field;

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub is_true: bool,
    pub reason: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Condition {
    pub fn find(status: Field<'_>, kind: &str) -> Option<Self> {
        let condition = status.get("conditions").items().find(|condition| condition.get("type").text() == kind)?;
        Some(Self {
            is_true: condition.get("status").text() == "True",
            reason: condition.get("reason").text().to_owned(),
            message: condition.get("message").text().to_owned(),
            since: timestamp(condition.get("lastTransitionTime")),
        })
    }

    /// The condition of this type, if it is true.
    pub fn holding(status: Field<'_>, kind: &str) -> Option<Self> {
        Self::find(status, kind).filter(|condition| condition.is_true)
    }
}
