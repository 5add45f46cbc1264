//! What a job's target selection looks at, taken from the facts.

use std::sync::Arc;

use super::targets::TargetInputs;
use crate::api::ephemeral_job::EphemeralJob;
use crate::facts::revision::{ControllerRevision, ReplicaSet, StatefulSet};
use crate::facts::{Answer, Fact, Facts};
use crate::policy::Settings;

/// Nodes and revisions are used where the store has them, and asked for only if `in_full`.
pub fn from_facts<'f>(
    job: &EphemeralJob,
    facts: &Facts<'f>,
    in_full: bool,
    settings: &Settings,
) -> Answer<'f, TargetInputs> {
    let pods = facts.list_afresh(&job.namespace, &job.selector.to_string());
    let mut inputs =
        TargetInputs { now: facts.now, max_heartbeat_age: settings.max_heartbeat_age(), ..TargetInputs::default() };
    inputs.nodes = all(facts, job, in_full);
    if job.current_revision_only {
        let replica_sets: Vec<Arc<ReplicaSet>> = all(facts, job, in_full).unwrap_or_default();
        let stateful_sets: Vec<Arc<StatefulSet>> = all(facts, job, in_full).unwrap_or_default();
        let records: Vec<Arc<ControllerRevision>> = all(facts, job, in_full).unwrap_or_default();
        inputs.revisions.extend(replica_sets.iter().filter_map(|set| set.0.clone()));
        inputs.revisions.extend(stateful_sets.iter().filter_map(|set| set.0.clone()));
        inputs.revisions.extend(records.iter().filter_map(|record| record.0.clone()));
    }
    match pods {
        Answer::Present(pods) => Answer::Present(TargetInputs { pods, ..inputs }),
        Answer::Absent => Answer::Absent,
        Answer::Unknown(why) => Answer::Unknown(why),
    }
}

fn all<T: Fact>(facts: &Facts<'_>, job: &EphemeralJob, may_ask: bool) -> Option<Vec<Arc<T>>> {
    if may_ask || facts.is_complete::<T>(&job.namespace) {
        facts.list_afresh(&job.namespace, "").present()
    } else {
        None
    }
}
