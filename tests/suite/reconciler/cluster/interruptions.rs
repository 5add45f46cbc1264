//! A job under way meets a pause, a deletion, a lost right or a new leader.

use serde_json::{Value, json};

use super::{condition, create, entered, let_it_work, reconciler, shop, start, status};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::{exited, names};
use crate::rig::process::jobgate;
use crate::rig::{items, run, until};

const POD_WRITES: &str = "jobgate_reconciler_writes_total{target=\"pod\"}";
const PATCHES_AT_ONCE: usize = 16;

#[test]
fn a_pause_or_a_deletion_stops_a_batch() {
    const PODS: usize = 300;
    let (cluster, _server) = start(0, true);
    let api = cluster.api();
    api.create_all(&(0..PODS).map(shop).collect::<Vec<_>>());
    let leader = cluster.run_deployment("jobgate-reconciler", &["--lease-duration=60s"]);
    let job = create(&cluster, "probe", json!({"parallelism": PODS}));

    // The leader is frozen mid-batch, so that what was entered before the change can be counted.
    let interrupt = |sent_before: u64, change: &dyn Fn()| {
        until("the batch to begin", || leader.metric(POD_WRITES) > sent_before);
        leader.signal("STOP");
        change();
        let before = cluster.pods_with("probe").len();
        leader.signal("CONT");
        let_it_work(&cluster);
        let after = cluster.pods_with("probe").len();
        assert!(after <= before + PATCHES_AT_ONCE && after < PODS, "{before} pods became {after}");
    };
    interrupt(0, &|| _ = api.patch(&job, json!({"spec": {"paused": true}})).allowed());
    status(&cluster, &job, json!({"phase": "Paused"}));

    let sent = leader.metric(POD_WRITES);
    api.patch(&job, json!({"spec": {"paused": false}})).allowed();
    interrupt(sent, &|| _ = api.delete(&job).allowed());
}

#[test]
fn a_job_waits_for_a_right_that_the_reconciler_has_lost() {
    let (cluster, _server) = start(2, true);
    let api = cluster.api();
    let url = "/apis/rbac.authorization.k8s.io/v1/clusterroles/jobgate-reconciler";
    let set_rules = |rules: Value| api.send("PATCH", url, "application/merge-patch+json", &json!({"rules": rules}));
    let all = api.fetch(url).allowed()["rules"].take();
    let without =
        |resource: &str| items(&all).iter().filter(|rule| rule["resources"][0] != resource).cloned().collect();
    let account = api.user("system:serviceaccount:jobgate-system:jobgate-reconciler", &[]);

    set_rules(without("ephemeraljobs")).allowed();
    until("the right to go", || account.fetch("/apis/apps.kruise.io/v1alpha1/ephemeraljobs").code == 403);
    let leader = reconciler(&cluster);
    until("a retry", || leader.logged("the leader's watch of jobs failed and will be retried").len() > 1);

    set_rules(without("pods/ephemeralcontainers")).allowed();
    until("the right to go", || account.dry_run().add_ephemeral(&shop(0), json!([])).code == 403);
    let job = create(&cluster, "probe", json!({"parallelism": 2}));
    until("a patch", || leader.metric(POD_WRITES) > 0);
    let_it_work(&cluster);
    assert_eq!(api.get(&job).allowed()["status"]["failed"], 0);
    assert_says(&condition(&cluster, &job, "ContainersWaiting"), &["NotPermitted", "pods/ephemeralcontainers"]);

    set_rules(all).allowed();
    entered(&cluster, "probe", &["shop-0", "shop-1"]);
    (0..2).for_each(|index| cluster.report(&shop(index), "probe", exited(0)));
    let end = status(&cluster, &job, json!({"phase": "Succeeded", "succeeded": 2}));
    let waits = items(&end["conditions"]).iter().find(|found| found["type"] == "ContainersWaiting");
    assert_eq!(waits.unwrap()["status"], "False");
}

fn outcomes(runs: &Value) -> Value {
    items(runs).iter().map(|run| json!([run["pod"], run["reason"]])).collect::<Value>()
}

fn expected(last: Value) -> Value {
    json!([["shop-0", "Completed"], ["shop-1", "Completed"], ["shop-2", "PodDeleted"], ["shop-3", last]])
}

#[test]
fn a_job_stays_exact_from_kruises_crd_to_ours() {
    let (cluster, _server) = start(8, false);

    let (api, mut leader) = (cluster.api(), reconciler(&cluster));
    let job = create(&cluster, "probe", json!({"parallelism": 2, "replicas": 4}));
    entered(&cluster, "probe", &["shop-0", "shop-1"]);
    cluster.report(&shop(0), "probe", exited(0));
    entered(&cluster, "probe", &["shop-0", "shop-1", "shop-2"]);
    status(&cluster, &job, json!({"succeeded": 1, "waiting": 2}));

    leader.signal("TERM");
    assert_eq!(leader.exit_code(), Some(0));
    cluster.report(&shop(1), "probe", exited(0));
    api.delete(&shop(0)).allowed();
    api.delete(&shop(2)).allowed();
    let _leader = reconciler(&cluster);
    let_it_work(&cluster);
    assert_eq!(names(&cluster.pods_with("probe")), ["shop-1", "shop-3"]);
    status(&cluster, &job, json!({"succeeded": 2, "failed": 1, "waiting": 1}));
    status_reads_the_records_under_kruises_crd(&cluster);
    the_records_move_to_our_crd(&cluster, &job);
}

fn status_reads_the_records_under_kruises_crd(cluster: &Cluster) {
    let mut command = jobgate();
    command.args(["status", "ejob/probe", "-o", "json", "--kubeconfig"]).arg(cluster.file("kubeconfig"));
    let report: Value = serde_json::from_str(&run(&mut command, "").ok()).unwrap();
    assert_eq!(outcomes(&report["runs"]), expected(Value::Null));
    assert!(!report["conditions"].to_string().contains("RunRecords"));
}

fn the_records_move_to_our_crd(cluster: &Cluster, job: &Value) {
    let api = cluster.api();
    cluster.kubectl("apply --server-side --force-conflicts -f charts/jobgate/files/ephemeraljobs.yaml", "").ok();
    until("the new schema", || api.dry_run().set_status(job, json!({"runs": []})).body["status"]["runs"].is_array());
    cluster.report(&shop(3), "probe", exited(0));
    status(cluster, job, json!({"phase": "Failed", "succeeded": 3, "failed": 1}));
    until("the records to move", || !api.get(job).allowed()["status"].to_string().contains("RunRecords"));
    assert_eq!(outcomes(&api.get(job).allowed()["status"]["runs"]), expected(json!("Completed")));
}
