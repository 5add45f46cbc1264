//! Cluster facts taken from manifests instead of an API server. A kind that is absent is unknown, not missing.

use std::collections::HashMap;
use std::sync::Arc;

use crate::api::ephemeral_job::{self, EphemeralJob};
use crate::api::jobset::JobSet;
use crate::api::kueue::{self, LocalQueue, Queues, QuotaHolder};
use crate::api::node::NodeHealth;
use crate::api::pod::Pod;
use crate::api::review::{Request, Subject};
use crate::api::{SignedDuration, Timestamp};
use crate::document::Field;
use crate::ephemeral::targets::Scene;
use crate::facts::{Facts, Lookup, ReferenceKind};
use crate::rules::jobset::references;

type ByNamespace<T> = HashMap<String, Vec<Arc<T>>>;

#[derive(Default)]
pub struct Inventory {
    pods: ByNamespace<Pod>,
    jobs: ByNamespace<EphemeralJob>,
    local_queues: ByNamespace<LocalQueue>,
    /// As JSON, by namespace and name.
    claims: HashMap<(String, String), String>,
    nodes: Option<Vec<Arc<NodeHealth>>>,
    cluster_queues: Option<Vec<Arc<QuotaHolder>>>,
    cohorts: Option<Vec<Arc<QuotaHolder>>>,
    max_pod_sets: Option<usize>,
}

impl Inventory {
    /// Whether an object says something that a rule can use.
    pub fn wants(group: &str, kind: &str, name: &str) -> bool {
        matches!(
            (group, kind, name),
            ("", "Pod" | "Node" | "PersistentVolumeClaim", _)
                | (ephemeral_job::GROUP, ephemeral_job::KIND, _)
                | (kueue::GROUP, "LocalQueue" | "ClusterQueue" | "Cohort", _)
                | ("apiextensions.k8s.io", "CustomResourceDefinition", kueue::WORKLOAD_CRD)
        )
    }

    pub fn add(&mut self, kind: &str, namespace: &str, object: Field<'_>) {
        fn file<T>(all: &mut ByNamespace<T>, namespace: &str, object: T) {
            all.entry(namespace.to_owned()).or_default().push(Arc::new(object));
        }
        let name = object.get("metadata").get("name").text();
        match kind {
            "Pod" => file(&mut self.pods, namespace, Pod::read_in(namespace, object)),
            ephemeral_job::KIND => file(&mut self.jobs, namespace, EphemeralJob::read_in(namespace, object)),
            "LocalQueue" => file(&mut self.local_queues, namespace, LocalQueue::read(object)),
            "PersistentVolumeClaim" => {
                _ = self.claims.insert((namespace.to_owned(), name.to_owned()), object.to_json().to_string())
            }
            "Node" => self.nodes.get_or_insert_default().push(Arc::new(NodeHealth::read(object))),
            "ClusterQueue" => self.cluster_queues.get_or_insert_default().push(Arc::new(QuotaHolder::read(object))),
            "Cohort" => self.cohorts.get_or_insert_default().push(Arc::new(QuotaHolder::read(object))),
            "CustomResourceDefinition" => self.max_pod_sets = kueue::max_pod_sets(object),
            _ => {}
        }
    }

    pub fn facts(&self, request: &Request<'_>, now: Timestamp, max_heartbeat_age: SignedDuration) -> Facts {
        fn known<T>(all: &ByNamespace<T>, namespace: &str) -> Option<Vec<Arc<T>>> {
            (!all.is_empty()).then(|| all.get(namespace).cloned().unwrap_or_default())
        }
        let namespace = request.namespace;
        if request.subject != Subject::JobSet {
            let scene = |pods| Scene { pods, nodes: self.nodes.clone(), revisions: Vec::new(), now, max_heartbeat_age };
            let scene = known(&self.pods, namespace).map(scene).map_or(Lookup::NotMade, Lookup::Made);
            return Facts { scene, jobs: known(&self.jobs, namespace).unwrap_or_default(), ..Facts::default() };
        }

        let mut wanted = references::wanted(JobSet::new(request.object));
        wanted.retain(|reference| reference.kind == ReferenceKind::PersistentVolumeClaim && !self.claims.is_empty());
        let references = wanted.into_iter().map(|claim| {
            let found = self.claims.get(&(namespace.to_owned(), claim.name.clone())).cloned();
            (claim, found)
        });
        let queues = Queues {
            local: known(&self.local_queues, namespace),
            cluster: self.cluster_queues.clone(),
            cohorts: self.cohorts.clone(),
            max_pod_sets: self.max_pod_sets,
        };
        Facts { queues, references: references.collect(), ..Facts::default() }
    }
}
