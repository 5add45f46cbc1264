//! Clusters that are costly to judge, as lists of objects.

use serde_json::{Value, json};

use super::rig::objects::jobset;
use super::rig::preflight::{GPU, asking, kueue, queued, set_of};
use super::rig::with;

const FLAVORS: usize = 60;
const THEN: &str = "2026-01-01T00:00:00Z";

fn pod_spec(cpu: usize) -> Value {
    let resources = json!({"requests": {"cpu": cpu.to_string(), "memory": "1Gi"}, "limits": {GPU: "1"}});
    with(&asking(resources), json!({"restartPolicy": "Never"}))
}

/// ClusterQueues of 60 flavors, ten to a cohort, in a tree. Each has a LocalQueue, and is too small for a job unless it borrows.
pub fn queues(count: usize) -> Vec<Value> {
    let cohorts = count.div_ceil(10);
    let quotas =
        [("cpu", "1"), ("memory", "1Gi"), (GPU, "1")].map(|(name, quota)| json!({"name": name, "nominalQuota": quota}));
    let offers: Value = (0..FLAVORS).map(|index| json!({"name": format!("f{index}"), "resources": quotas})).collect();
    let groups = json!([{"coveredResources": ["cpu", "memory", GPU], "flavors": offers}]);

    let mut all: Vec<Value> =
        (0..FLAVORS).map(|index| kueue("ResourceFlavor", &format!("f{index}"), json!({}))).collect();
    all.push(kueue("Cohort", "c0", json!({})));
    for index in 1..cohorts {
        all.push(kueue("Cohort", &format!("c{index}"), json!({"parentName": format!("c{}", (index - 1) / 4)})));
    }
    for index in 0..count {
        let (name, cohort) = (format!("q{index}"), format!("c{}", index % cohorts));
        all.push(kueue(
            "ClusterQueue",
            &name,
            json!({"namespaceSelector": {}, "cohortName": cohort, "resourceGroups": groups}),
        ));
        all.push(kueue("LocalQueue", &name, json!({"clusterQueue": name})));
    }
    all
}

/// A JobSet for one of those queues. No two of its sets are alike, and each has to borrow.
pub fn borrower(queue: usize, sets: usize) -> Value {
    let sets = (0..sets).map(|index| set_of(&format!("w{index}"), 5, pod_spec(index + 1)));
    with(&queued(sets.collect(), &format!("q{queue}")), json!({"metadata": {"name": format!("j{queue}")}}))
}

pub fn claims(count: usize) -> Vec<Value> {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = |index| {
        let metadata = json!({"name": format!("checkpoints-of-run-{index:05}")});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})
    };
    (0..count).map(claim).collect()
}

/// A JobSet whose claims are missing. Their names are as long as the others', and begin like them.
pub fn with_missing_claims(count: usize) -> Value {
    let volume = |index| json!({"name": format!("v{index}"), "persistentVolumeClaim": {"claimName": format!("checkpoints-of-run-xyz{index:02}")}});
    jobset("reader", json!([set_of("w", 1, json!({"volumes": (0..count).map(volume).collect::<Value>()}))]))
}

fn stored(api_version: &str, kind: &str, name: &str, owner: Option<&Value>, rest: Value) -> Value {
    let owners = owner.map(|owner| {
        let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
        json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true})
    });
    let mut metadata = json!({"name": name, "uid": format!("{kind}-{name}"), "creationTimestamp": THEN});
    if kind != "Node" {
        metadata = with(&metadata, json!({"namespace": "default", "ownerReferences": owners.as_slice()}));
    }
    with(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), rest)
}

/// JobSets of 50 pods each, on nodes whose GPUs are all taken. One pod of each waits.
pub fn waiting(jobs: usize) -> Vec<Value> {
    let nodes = jobs * 49 / 8;
    let room = json!({"cpu": "32", "memory": "256Gi", "pods": "110", GPU: "8"});
    let ready = json!({"status": {"allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}});
    let message = format!(
        "0/{nodes} nodes are available: {nodes} Insufficient {GPU}. \
         preemption: 0/{nodes} nodes are available: {nodes} No preemption victims found for incoming pod."
    );
    let unscheduled = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    let pending = json!({"status": {"phase": "Pending", "conditions": [unscheduled]}});
    let main = json!({"name": "main", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": THEN}}});
    let set = set_of("w", 50, pod_spec(1));

    let mut all: Vec<Value> =
        (0..nodes).map(|index| stored("v1", "Node", &format!("n{index}"), None, ready.clone())).collect();
    for index in 0..jobs {
        let name = format!("j{index}");
        let owner =
            stored("jobset.x-k8s.io/v1alpha2", "JobSet", &name, None, json!({"spec": {"replicatedJobs": [set]}}));
        let labelled =
            json!({"labels": {"jobset.sigs.k8s.io/jobset-name": name, "jobset.sigs.k8s.io/replicatedjob-name": "w"}});
        let active = json!({"metadata": labelled, "spec": set["template"]["spec"], "status": {"active": 50}});
        let job = stored("batch/v1", "Job", &format!("{name}-w-0"), Some(&owner), active);
        for rank in 0..50 {
            let node = format!("n{}", (index * 49 + rank) % nodes);
            let running =
                json!({"spec": {"nodeName": node}, "status": {"phase": "Running", "containerStatuses": [main]}});
            let state = if rank == 0 { pending.clone() } else { running };
            let pod = with(&json!({"metadata": labelled, "spec": pod_spec(1)}), state);
            all.push(stored("v1", "Pod", &format!("{name}-w-0-{rank}"), Some(&job), pod));
        }
        all.extend([owner, job]);
    }
    all
}
