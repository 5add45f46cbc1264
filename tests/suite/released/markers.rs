//! The variables that pods are given.

use serde_json::json;

use crate::rig::answer::Offline;
use crate::rig::objects::{env, owned_by, pod};
use crate::rig::with;

#[test]
fn a_jobsets_pod_gets_every_marker() {
    let labels = json!({
        "jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/jobset-uid": "u-1", "jobset.sigs.k8s.io/replicatedjob-name": "worker",
        "jobset.sigs.k8s.io/job-index": "1", "jobset.sigs.k8s.io/job-global-index": "2", "jobset.sigs.k8s.io/global-replicas": "3",
        "jobset.sigs.k8s.io/restart-attempt": "0", "jobset.sigs.k8s.io/coordinator": "train-leader-0-0.train",
    });
    let owned = with(&pod("train-worker-1"), owned_by("Job", "train-worker-1", "u-2"));
    let marked = Offline::default().create(&with(&owned, json!({"metadata": {"labels": labels}}))).allowed();
    let markers = json!({
        "JOBGATE_OWNER_KIND": "JobSet", "JOBGATE_OWNER_NAME": "train", "JOBGATE_OWNER_UID": "u-1", "JOBSET_NAME": "train",
        "JOBSET_REPLICATED_JOB": "worker", "JOBSET_JOB_INDEX": "1", "JOBSET_JOB_GLOBAL_INDEX": "2", "JOBSET_GLOBAL_REPLICAS": "3",
        "JOBSET_RESTART_ATTEMPT": "0", "JOBSET_COORDINATOR": "train-leader-0-0.train",
    });
    super::assert_keeps(&env(&marked["spec"]["containers"][0]), &markers, "env");
}
