//! Our pod sets against the pods that the real operators made, in `tests/fixtures/stuck/kinds/`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Exclusive, PodSet, expand, kinds};
use crate::api::{Labels, Timestamp, requests};
use crate::document::{Document, Field};
use crate::facts::{Facts, LookUpMode, Store, Trust};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stuck/kinds");
/// The fields of a pod's spec that decide where it can run and whether it is admitted, beside its containers.
const POD_FIELDS: [&str; 8] = [
    "nodeSelector",
    "tolerations",
    "affinity",
    "securityContext",
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "restartPolicy",
];

/// What is compared of one pod. What the API server adds to any pod is left out.
fn describe(pod: Field<'_>, restart_policy: &str) -> Value {
    let containers = |list: &'static str| -> Vec<Value> {
        let describe = |container: Field<'_>| {
            json!({
                "name": container.get("name"),
                "requests": format!("{:?}", requests::requests(container)),
                "limits": format!("{:?}", requests::limits(container)),
                "securityContext": container.get("securityContext").filled(),
            })
        };
        pod.get(list).items().map(describe).collect()
    };
    let mut all = json!({"containers": containers("containers"), "initContainers": containers("initContainers")});
    for key in POD_FIELDS {
        all[key] = json!(pod.get(key).filled());
    }
    let is_default = |toleration: &Field<'_>| toleration.get("key").text().starts_with("node.kubernetes.io/");
    all["tolerations"] = json!(pod.get("tolerations").items().filter(|it| !is_default(it)).collect::<Vec<_>>());
    all["restartPolicy"] = json!(restart_policy);
    all
}

/// Exclusive placement is modelled as a bound on the gang. In a real pod it is an affinity or a selector for that key.
fn without_exclusive_placement(mut real: Value, set: PodSet<'_>) -> Value {
    if let Exclusive::ByAffinity(topology) = set.exclusive() {
        let placement = json!([real["affinity"].take(), real["nodeSelector"].take()]);
        assert!(placement.to_string().contains(topology.text()), "{placement}");
    }
    real
}

/// By the labels, or else the only set whose pods have a Job or have none, as this one.
fn is_of_set(pod: Field<'_>, set: PodSet<'_>) -> bool {
    let metadata = pod.get("metadata");
    let labels = Labels::read(metadata.get("labels"));
    let is_named = |other: PodSet<'_>| {
        set.workload.kind.set_name(&labels).is_some_and(|name| name.eq_ignore_ascii_case(other.name))
    };
    let has_a_job = metadata.get("ownerReferences").each("kind").any(|kind| kind.text() == "Job");
    is_named(set) || (!set.workload.pod_sets().any(is_named) && set.job_spec.is_some() == has_a_job)
}

/// Returns how many pods were compared.
fn compare(case: Field<'_>, dump: Field<'_>) -> usize {
    let (id, job) = (case.get("id").text(), case.get("object"));
    let mut store = Store::default();
    for object in case.get("given").items() {
        store.add(object.get("apiVersion").text(), object.get("kind").text(), object, id, Trust::Dump);
    }
    let facts = Facts::new(&store, LookUpMode::Nobody, None, Timestamp::UNIX_EPOCH);
    let pods: Vec<Field<'_>> = dump.get("items").items().filter(|object| object.get("kind").text() == "Pod").collect();
    let job = job.as_origin();
    expand(kinds::read(job).unwrap().kind, job, id, &facts).with_workload(|workload| {
        let wanted: i64 = workload.pod_sets().map(PodSet::pod_count).sum();
        assert_eq!(Some(wanted), case.get("observed").get("wanted").int(), "{id}");
        let mut compared = 0;
        for set in workload.pod_sets() {
            let made: Vec<Field<'_>> = pods.iter().copied().filter(|pod| is_of_set(*pod, set)).collect();
            let count = i64::try_from(made.len()).unwrap();
            // In a stuck case, some pods may have been refused.
            let is_whole = i64::try_from(pods.len()) == Ok(wanted);
            assert!(if is_whole { count == set.pod_count() } else { count <= set.pod_count() }, "{id} {}", set.name);
            for pod in &made {
                let real = describe(pod.get("spec"), pod.get("spec").get("restartPolicy").text());
                let ours = describe(set.pod, set.restart_policy);
                assert_eq!(ours, without_exclusive_placement(real, set), "{id} {}", set.name);
            }
            compared += made.len();
        }
        assert_eq!(compared, pods.len(), "{id}");
        compared
    })
}

#[test]
fn our_pod_sets_are_the_pods_that_the_operators_made() {
    let mut compared: BTreeMap<String, usize> = BTreeMap::new();
    for line in std::fs::read_to_string(format!("{FOLDER}/cases.jsonl")).unwrap().lines() {
        let case = Document::parse(line.as_bytes()).unwrap();
        let dump = std::fs::read(format!("{FOLDER}/dumps/{}.json", case.root().get("id").text())).unwrap();
        let pods = compare(case.root(), Document::parse(&dump).unwrap().root());
        *compared.entry(case.root().get("object").get("kind").text().to_owned()).or_default() += pods;
    }
    for kind in ["TrainJob", "PyTorchJob", "RayCluster", "RayJob", "LeaderWorkerSet"] {
        assert!(compared[kind] > 0, "{compared:?}");
    }
}
