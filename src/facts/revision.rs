//! The revisions of workloads, for `jobgate.dev/revision: current`.

use super::{Fact, Feed, Source};
use crate::api::kinds;
use crate::api::revision::Revision;
use crate::document::Field;

const WHY: &str = "To say on a dry run which pods are not of the current revision";

#[derive(PartialEq)]
pub struct ReplicaSet(pub Option<Revision>);

impl Fact for ReplicaSet {
    const SOURCE: Source = Source::new(kinds::REPLICA_SET, Feed::ListOnRequest, WHY);

    fn read(object: Field<'_>) -> Self {
        Self(Revision::from_replica_set(object))
    }
}

#[derive(PartialEq)]
pub struct StatefulSet(pub Option<Revision>);

impl Fact for StatefulSet {
    const SOURCE: Source = Source::new(kinds::STATEFUL_SET, Feed::ListOnRequest, WHY);

    fn read(object: Field<'_>) -> Self {
        Self(Revision::from_stateful_set(object))
    }
}

#[derive(PartialEq)]
pub struct ControllerRevision(pub Option<Revision>);

impl Fact for ControllerRevision {
    const SOURCE: Source = Source::new(kinds::CONTROLLER_REVISION, Feed::ListOnRequest, WHY);

    fn read(object: Field<'_>) -> Self {
        Self(Revision::from_controller_revision(object))
    }
}
