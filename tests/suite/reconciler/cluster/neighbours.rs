//! What the reconciler must leave to others: their fields, their static pods, and Kruise's turn.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{condition, entered, let_it_work, reconciler, shop, start, status};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::exited;
use crate::rig::objects::{ephemeral_job, kruise_lease, ready_node};
use crate::rig::{eventually, items, text, until, with};

const MANAGER: &str = "jobgate-reconciler";

fn fields_of(object: &Value, manager: &str) -> Value {
    let entries = items(&object["metadata"]["managedFields"]).iter();
    entries.filter(|entry| entry["manager"] == manager).map(|entry| entry["fieldsV1"].clone()).collect()
}

fn seconds_ago(seconds: i64) -> String {
    format!("{:.6}", Timestamp::now() - SignedDuration::from_secs(seconds))
}

#[test]
fn each_writer_owns_only_its_own_fields() {
    let (cluster, _server) = start(1, true);
    let api = cluster.api();
    let job = with(&ephemeral_job("probe", json!({})), json!({"metadata": {"labels": {"team": "a"}}}));
    cluster.kubectl("apply --server-side --field-manager gitops -f -", job.to_string()).ok();
    let applied = fields_of(&api.get(&job).allowed(), "gitops");
    assert_says(&applied.to_string(), &["f:team", "f:selector"]);

    let _leader = reconciler(&cluster);
    entered(&cluster, "probe", &["shop-0"]);
    cluster.report(&shop(0), "probe", exited(0));
    status(&cluster, &job, json!({"phase": "Succeeded"}));
    assert_eq!(fields_of(&api.get(&job).allowed(), "gitops"), applied);

    let lease = api.fetch("/apis/coordination.k8s.io/v1/namespaces/jobgate-system/leases/jobgate-reconciler").allowed();
    let event = eventually("an event", || {
        items(&api.fetch("/apis/events.k8s.io/v1/namespaces/default/events").allowed()["items"])
            .iter()
            .find(|event| event["regarding"]["name"] == "probe" && event["action"] == "Reconcile")
            .cloned()
    });
    for (object, field) in [
        (api.get(&job).allowed(), "f:phase"),
        (api.get(&shop(0)).allowed(), "f:ephemeralContainers"),
        (lease, "f:holderIdentity"),
        (event, "f:note"),
    ] {
        assert_says(&fields_of(&object, MANAGER).to_string(), &[field]);
    }
}

#[test]
fn targets_exactly_the_pods_that_can_be_entered() {
    let (cluster, _server) = start(1, true);
    let api = cluster.api();
    let old = |kind: &str| json!({"type": kind, "status": "False", "lastHeartbeatTime": "2020-01-01T00:00:00Z"});
    let conditions = json!([{"type": "Ready", "status": "True"}, old("NetworkUnavailable"), old("KernelDeadlock")]);
    api.set_status(&ready_node(), json!({"conditions": conditions})).allowed();
    api.create(&with(&shop(1), json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}}))).allowed();
    let [network, deadlock, any] = [
        ("network", "NetworkUnavailable=False"),
        ("deadlock", "KernelDeadlock=False"),
        ("any", "Ready=True"),
    ]
    .map(|(name, wanted)| {
        let change =
            json!({"metadata": {"annotations": {"jobgate.dev/node-conditions": wanted}}, "spec": {"parallelism": 2}});
        api.create(&with(&ephemeral_job(name, json!({})), change)).allowed()
    });

    let _leader = reconciler(&cluster);
    let_it_work(&cluster);
    let targets = |job: &Value| -> Value {
        items(&api.get(job).allowed()["status"]["runs"]).iter().map(|run| run["pod"].clone()).collect()
    };
    assert_eq!(json!([targets(&network), targets(&deadlock), targets(&any)]), json!([["shop-0"], [], ["shop-0"]]));
    assert_says(
        &condition(&cluster, &deadlock, "MatchedEmpty"),
        &["1 static", "1 on a node with KernelDeadlock=Unknown"],
    );
}

#[test]
fn stands_by_through_a_handover_of_the_lease_that_the_config_names() {
    let values = json!({"reconciler": {"enabled": true}, "config": {"kruiseLease": "addons/kruise-leader"}});
    let (cluster, _server) = Cluster::start_with_stand_in_jobsets(values);
    let api = cluster.api();
    cluster.add_namespace("addons", json!({}));
    let lease = with(&kruise_lease(), json!({"metadata": {"namespace": "addons", "name": "kruise-leader"}}));
    api.create(&lease).allowed();
    // It has just expired, or its holder has just given it up.
    let handovers = [("kruise-0", 15, 16), ("", 1, 2)].map(|(holder, duration, age)| {
        let spec = json!({"holderIdentity": holder, "leaseDurationSeconds": duration, "renewTime": seconds_ago(age)});
        api.patch(&lease, json!({"spec": spec})).allowed();
        let replica = reconciler(&cluster);
        let said = eventually("a decision", || replica.logged("standing by").pop().or(replica.logged("leading").pop()));
        assert_says(text(&said["why"]), &["Kruise's manager", "addons/kruise-leader"]);
        replica
    });
    let picky =
        with(&ephemeral_job("picky", json!({})), json!({"metadata": {"annotations": {"jobgate.dev/order": "newest"}}}));
    let is_warned = || api.dry_run().create(&picky).warnings.join(" ").contains("ephemeraljob/kruise-ignores");
    assert!(is_warned());

    api.patch(&lease, json!({"spec": {"renewTime": seconds_ago(120)}})).allowed();
    until("a leader", || handovers.iter().any(|replica| replica.metric("jobgate_reconciler_leader") == 1));
    assert!(!is_warned());
}
