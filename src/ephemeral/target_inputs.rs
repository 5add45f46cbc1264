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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::SignedDuration;
    use crate::api::node::NodeHealth;
    use crate::api::pod::Pod;
    use crate::ephemeral::targets::tests::{at, job, read};
    use crate::facts::{FactId, LookUpMode, Question, Replies, Reply, Store};

    /// The kinds that a server would list for a job.
    fn listed(store: &Store, revision: &str, in_full: bool) -> Vec<&'static str> {
        let (job, replies) =
            (job(json!({"metadata": {"annotations": {"jobgate.dev/revision": revision}}})), Replies::new());
        let facts = Facts::new(store, LookUpMode::BehindWatches(&replies), None, at(0));
        from_facts(&job, &facts, in_full, &Settings::default());
        let kind = |question| match question {
            Question::List { fact, .. } => fact.declaration().map(|it| it.source.kind.name),
            _ => None,
        };
        facts.into_questions().into_iter().filter_map(kind).collect()
    }

    #[test]
    fn only_pods_are_asked_for_unless_all_is_wanted() {
        let store = Store::default();
        assert_eq!(listed(&store, "current", false), ["Pod"]);
        assert_eq!(listed(&store, "all", true), ["Node", "Pod"]);
        assert_eq!(listed(&store, "current", true), ["Node", "Pod", "ControllerRevision", "ReplicaSet", "StatefulSet"]);
    }

    #[test]
    fn what_the_store_has_in_full_is_always_used() {
        let mut store = Store::default();
        let set = json!({"metadata": {"name": "db", "uid": "db"}, "status": {"updateRevision": "db-2"}});
        read(&set, |set| store.read_into(FactId::for_type::<StatefulSet>(), set, "ns"));
        read(&json!({"metadata": {"name": "a"}}), |pod| store.read_into(FactId::for_type::<Pod>(), pod, "ns"));
        FactId::all().for_each(|(fact, _)| store.complete(fact, None));
        let job = job(json!({"metadata": {"annotations": {"jobgate.dev/revision": "current"}}}));
        let (facts, settings) = (Facts::new(&store, LookUpMode::Nobody, None, at(7)), Settings::default());
        let inputs = from_facts(&job, &facts, false, &settings).present().unwrap();
        assert_eq!((inputs.pods.len(), inputs.revisions[0].id.as_str()), (1, "db-2"));
        assert_eq!(inputs.nodes, Some(Vec::<Arc<NodeHealth>>::new()));
        assert_eq!((inputs.now, inputs.max_heartbeat_age), (at(7), settings.max_heartbeat_age()));
        assert!(inputs.max_heartbeat_age > SignedDuration::ZERO);
    }

    #[test]
    fn a_failed_list_of_pods_comes_back_with_its_error() {
        let fact = FactId::for_type::<Pod>();
        let question = Question::List { fact, namespace: "ns".to_owned(), labels: "app=shop".to_owned() };
        let (store, replies) = (Store::default(), Replies::from([(question, Reply::Failed("timed out".to_owned()))]));
        let facts = Facts::new(&store, LookUpMode::BehindWatches(&replies), None, at(0));
        let answer = from_facts(&job(json!({})), &facts, false, &Settings::default());
        assert!(matches!(answer, Answer::Unknown(Some("timed out"))));
    }
}
