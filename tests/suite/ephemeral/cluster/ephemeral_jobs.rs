//! An EphemeralJob against the live cluster.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{ephemeral_job, node, owned_by, pod};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{text, until, with};

const NAME: &str = "spec.template.ephemeralContainers[0].name";
const REQUESTED_BY: &str = "jobgate.dev/requested-by";

fn annotated(job: &Value, key: &str, value: impl Into<Value>) -> Value {
    with(job, json!({"metadata": {"annotations": {key: value.into()}}}))
}

#[test]
fn denies_a_name_that_a_pod_has_or_another_job_claims() {
    let api = api_in("name-clashes");
    api.create(&ephemeral_job("early", json!({}))).warned("ephemeraljob/few-matches", "spec.selector");
    let unscheduled: Vec<Value> =
        (0..7).map(|index| with(&pod(&format!("shop-{index}")), json!({"spec": {"nodeName": null}}))).collect();
    api.create_all(&unscheduled);

    let clash = api.create(&ephemeral_job("app", json!({})));
    assert_says(
        clash.denied("ephemeraljob/name-clash", NAME),
        &["shop-0, shop-1, shop-2, shop-3, shop-4 and 2 more", "the pod itself", "\"app-2\""],
    );
    api.add_ephemeral(&unscheduled[3], json!([{"name": "shell", "image": "busybox"}])).allowed();
    assert_says(
        api.create(&ephemeral_job("shell", json!({}))).denied("ephemeraljob/name-clash", NAME),
        &["on shop-3,", "of admin"],
    );
    api.set_status(&unscheduled[3], json!({"phase": "Succeeded"})).allowed();
    api.create(&ephemeral_job("shell", json!({}))).silent();

    let rival = ephemeral_job("late", json!({"name": "early"}));
    assert_says(
        api.create(&rival).denied("ephemeraljob/name-claimed", NAME),
        &["by EphemeralJob early", "\"early-2\""],
    );
    for phase in ["Error", "Failed"] {
        api.set_status(&ephemeral_job("early", json!({})), json!({"phase": phase})).allowed();
        api.dry_run().create(&rival).allowed();
    }
}

#[test]
fn a_job_is_judged_against_its_targets() {
    let (cluster, _server) = Cluster::start_with_stand_in_jobsets(json!({}));
    let api = cluster.api();
    let now = Timestamp::now().to_string();
    let healthy = |heartbeat: &str| json!([{"type": "Ready", "status": "True"}, {"type": "KernelDeadlock", "status": "False", "lastHeartbeatTime": heartbeat}]);
    let on = |name: &str, node: Value| with(&pod(name), json!({"spec": {"nodeName": node}}));
    api.create_all(&[
        node("node1", healthy(&now)),
        node("quiet", healthy("2020-01-01T00:00:00Z")),
        node("down", json!([{"type": "Ready", "status": "False"}])),
        with(&pod("a"), json!({"spec": {"volumes": [{"name": "data"}]}})),
        on("b", json!("quiet")),
        on("c", json!("down")),
        on("d", Value::Null),
    ]);

    a_mounted_volume_must_be_in_the_pods(&cluster);
    too_few_matches_are_counted(&cluster);
    a_dry_run_says_who_is_left_out(&cluster);
    only_the_current_revision_of_each_workload_is_kept(&cluster);
    a_node_condition_is_guarded(&cluster);
}

fn a_mounted_volume_must_be_in_the_pods(cluster: &Cluster) {
    let api = cluster.api();
    let mounting =
        |volume: &str| ephemeral_job("probe", json!({"volumeMounts": [{"name": volume, "mountPath": "/v"}]}));
    let field = "spec.template.ephemeralContainers[0].volumeMounts[0].name";
    api.dry_run().create(&mounting("none")).denied("ephemeraljob/missing-target", field);
    assert_says(
        api.dry_run().create(&mounting("data")).warned("ephemeraljob/missing-target", field),
        &["missing from b, c, d"],
    );
}

fn too_few_matches_are_counted(cluster: &Cluster) {
    let api = cluster.api();
    let job = ephemeral_job("probe", json!({}));
    let too_many = api.dry_run().create(&with(&job, json!({"spec": {"replicas": 5}})));
    assert_says(too_many.warned("ephemeraljob/few-matches", "spec.replicas"), &["matches 4 pods"]);
}

fn a_dry_run_says_who_is_left_out(cluster: &Cluster) {
    let api = cluster.api();
    let job = ephemeral_job("probe", json!({}));
    let picky = annotated(&job, "jobgate.dev/node-conditions", "KernelDeadlock=False");
    assert_says(
        api.dry_run().create(&picky).warned("ephemeraljob/preview", "spec.selector"),
        &[
            "will run in 1 pod; left out: 1 not scheduled, 1 on a node that is not Ready, 1 on a node with KernelDeadlock=Unknown",
        ],
    );
}

fn a_node_condition_is_guarded(cluster: &Cluster) {
    let api = cluster.api();
    let job = ephemeral_job("probe", json!({}));
    let picky = annotated(&job, "jobgate.dev/node-conditions", "KernelDeadlock=False");
    let field = "metadata.annotations[jobgate.dev/node-conditions]";
    api.create(&annotated(&job, "jobgate.dev/node-conditions", "KernelDeadlock"))
        .denied("ephemeraljob/targeting", field);
    cluster.add_namespace("kruise-system", json!({}));
    api.create(&crate::rig::objects::kruise_lease()).allowed();
    api.create(&picky).warned("ephemeraljob/kruise-ignores", field);
    api.patch(&picky, json!({"metadata": {"annotations": {"jobgate.dev/node-conditions": null}}}))
        .denied("ephemeraljob/immutable", field);
}

fn only_the_current_revision_of_each_workload_is_kept(cluster: &Cluster) {
    cluster.add_namespace("revisions", json!({}));
    let api = cluster.api().within("revisions");
    let template = json!({"selector": {"matchLabels": {"app": "shop"}}, "template": {"metadata": {"labels": {"app": "shop"}}, "spec": pod("")["spec"]}});
    let apps = |kind: &str, name: &str, rest: Value| {
        with(&json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}}), rest)
    };
    let hashed = |name: &str, hash: &str, owner: Value| {
        with(&with(&pod(name), owner), json!({"metadata": {"labels": {"controller-revision-hash": hash}}}))
    };

    // The older ReplicaSet was rolled back to, and so has the higher revision and the two pods.
    for (name, revision, pods) in [("rolled-back", "3", 2), ("abandoned", "2", 1)] {
        let set = with(&apps("ReplicaSet", name, json!({"spec": template})), owned_by("Deployment", "web", "web-uid"));
        let set = api.create(&annotated(&set, "deployment.kubernetes.io/revision", revision)).allowed();
        (0..pods).for_each(|index| {
            _ = api
                .create(&with(
                    &pod(&format!("{name}-{index}")),
                    owned_by("ReplicaSet", name, text(&set["metadata"]["uid"])),
                ))
                .allowed()
        });
    }
    let stateful = api.create(&apps("StatefulSet", "db", json!({"spec": template}))).allowed();
    api.set_status(&stateful, json!({"replicas": 2, "updateRevision": "db-new"})).allowed();
    for (revision, hash) in [(1, "old"), (2, "new")] {
        let (db, agent) = (
            owned_by("StatefulSet", "db", text(&stateful["metadata"]["uid"])),
            owned_by("DaemonSet", "agent", "agent-uid"),
        );
        let record =
            json!({"revision": revision, "data": {}, "metadata": {"labels": {"controller-revision-hash": hash}}});
        api.create_all(&[
            hashed(&format!("db-{hash}"), &format!("db-{hash}"), db),
            hashed(&format!("agent-{hash}"), hash, agent.clone()),
            with(&apps("ControllerRevision", &format!("agent-{hash}"), record), agent),
        ]);
    }
    let job = annotated(&ephemeral_job("probe", json!({})), "jobgate.dev/revision", "current");
    assert_says(
        api.dry_run().create(&job).warned("ephemeraljob/preview", "spec.selector"),
        &["run in 4 pods; left out: 3 not the current revision"],
    );
}

#[test]
fn a_job_lends_nobody_a_right_that_they_lack() {
    let (cluster, api) = (&SHARED.cluster, api_in("lent-rights"));
    cluster.grant("bob-the-borrower", "create,patch", "ephemeraljobs");
    cluster.grant("group:lenders", "patch", "pods/ephemeralcontainers");
    let (bob, on_call) = (api.user("bob-the-borrower", &[]), api.user("bob-the-borrower", &["lenders"]));
    api.create(&pod("shop-0")).allowed();

    // The name clashes too, but bob is not told about pods.
    assert_says(
        bob.create(&ephemeral_job("app", json!({}))).denied("ephemeraljob/rights", "spec"),
        &["bob-the-borrower is not allowed to patch pods/ephemeralcontainers"],
    );
    let limits = json!({"spec": {"replicas": 1, "parallelism": 2, "paused": true, "activeDeadlineSeconds": 60}});
    let job =
        on_call.create(&annotated(&with(&ephemeral_job("probe", json!({})), limits), REQUESTED_BY, "alice")).allowed();
    assert_eq!(job["metadata"]["annotations"][REQUESTED_BY], "bob-the-borrower");

    for wider in [
        json!({"replicas": 2}),
        json!({"replicas": null}),
        json!({"parallelism": 3}),
        json!({"paused": false}),
        json!({"activeDeadlineSeconds": 61}),
    ] {
        bob.patch(&job, json!({"spec": wider})).denied("ephemeraljob/rights", "spec");
        on_call.dry_run().patch(&job, json!({"spec": wider})).allowed();
    }
    for forged in [json!("alice"), Value::Null] {
        let narrowed = bob.patch(&job, annotated(&json!({"spec": {"parallelism": 1}}), "other", "x")).allowed();
        assert_eq!(narrowed["spec"]["parallelism"], 1);
        let restored = bob.patch(&job, json!({"metadata": {"annotations": {REQUESTED_BY: forged}}})).allowed();
        assert_eq!(restored["metadata"]["annotations"][REQUESTED_BY], "bob-the-borrower");
    }
}

#[test]
fn one_fault_in_the_cluster_hurts_nothing_else() {
    let cluster = Cluster::bare();
    cluster.install_crds("jobsets");
    cluster.install_chart(json!({}));
    let _server = cluster.serve(&[]);
    let (api, shop) = (cluster.api(), pod("shop-0"));
    api.create(&shop).allowed();

    a_missing_crd_stops_no_debugging(&cluster, &shop);
    an_undecodable_job_hides_no_other(&cluster, &shop);
    a_failed_look_up_is_a_warning(&cluster);
}

fn a_missing_crd_stops_no_debugging(cluster: &Cluster, shop: &Value) {
    let api = cluster.api();
    api.add_ephemeral(shop, json!([{"name": "before-the-crd", "image": "busybox"}])).silent();
}

fn an_undecodable_job_hides_no_other(cluster: &Cluster, shop: &Value) {
    let api = cluster.api();
    cluster.install_crds("ephemeraljobs");
    let deep = (0..150).fold(json!(1), |inner, _| json!([inner]));
    for (name, containers) in [("mistyped", json!({"name": 7})), ("deep", deep)] {
        let broken = json!({"metadata": {"namespace": "kube-system"}, "spec": {"template": {"ephemeralContainers": containers}}});
        assert!(api.create(&with(&ephemeral_job(name, json!({})), broken)).is_allowed());
    }
    api.create(&ephemeral_job("probe", json!({}))).silent();
    let by_hand = || api.dry_run().add_ephemeral(shop, json!([{"name": "probe", "image": "busybox"}]));
    by_hand().denied("debug/reserved-name", "spec.ephemeralContainers[0].name");
}

fn a_failed_look_up_is_a_warning(cluster: &Cluster) {
    let api = cluster.api();
    cluster.revoke("jobgate", "pods", "list");
    until("the right to list pods to go", || api.dry_run().create(&ephemeral_job("app", json!({}))).is_allowed());
    assert_says(
        api.create(&ephemeral_job("app", json!({}))).warned("ephemeraljob/lookup-failed", "spec.selector"),
        &["forbidden"],
    );
}

#[test]
fn reads_every_page_of_three_thousand_pods_in_little_memory() {
    let cluster = Cluster::bare();
    cluster.install_crds_with_stand_in_jobsets();
    let mut pods = crate::rig::objects::realistic_pods(3000);
    pods[2999]["spec"]["containers"][0]["name"] = json!("last");
    cluster.api().create_all(&pods);
    // The time that this takes is the benchmark's to judge.
    cluster.install_chart(json!({"webhooks": {"timeoutSeconds": 30}}));
    let server = cluster.serve(&["--lookup-timeout=28s"]);
    assert_says(
        cluster.api().create(&ephemeral_job("last", json!({}))).denied("ephemeraljob/name-clash", NAME),
        &["on shop-02999,"],
    );
    assert!(server.peak_memory_for_data() < 32.0, "{} MiB", server.peak_memory_for_data());
}
