//! Whether a node can run pods at this moment. The rules judge what lasts, and do without it.

use super::declaration::{Fact, Source};
use crate::api::condition::Condition;
use crate::api::taints::Taint;
use crate::api::{Timestamp, kinds, timestamp};
use crate::document::Field;

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

#[derive(PartialEq)]
pub struct NodeReadiness {
    pub created: Option<Timestamp>,
    /// Its Ready condition, if that is not true.
    pub not_ready: Option<Condition>,
    /// Its kubelet has stopped reporting.
    pub is_unreachable: bool,
    /// Those that it has while it starts, ails or is being replaced.
    pub passing_taints: Vec<Taint>,
}

impl Fact for NodeReadiness {
    const SOURCE: Source = Source::for_diagnosis(kinds::NODE, "To see whether a node is joining or has failed");

    fn read(node: Field<'_>) -> Self {
        let not_ready = Condition::find(node.get("status"), "Ready").filter(|condition| !condition.is_true);
        let passing_taints = Taint::passing(node.get("spec").get("taints"));
        let has_gone_quiet = not_ready.as_ref().is_some_and(|condition| condition.reason == "NodeStatusUnknown");
        Self {
            created: timestamp(node.get("metadata").get("creationTimestamp")),
            is_unreachable: has_gone_quiet || passing_taints.iter().any(|taint| taint.key == UNREACHABLE),
            not_ready,
            passing_taints,
        }
    }
}

impl NodeReadiness {
    /// Its pods are not known to run.
    pub fn is_down(&self) -> bool {
        self.not_ready.is_some() || self.is_unreachable
    }

    pub fn down_since(&self) -> Option<Timestamp> {
        self.not_ready.as_ref()?.since
    }
}
