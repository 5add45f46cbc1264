//! `pods/ephemeralcontainers`.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::{Api, Cluster};
use crate::rig::objects::{KRUISE, env, ephemeral_job, pod};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{Ran, items, text, until, with};

fn container(pod: &Value, name: &str) -> Value {
    items(&pod["spec"]["ephemeralContainers"]).iter().find(|container| container["name"] == name).unwrap().clone()
}

fn debug(namespace: &str, args: &str) -> Ran {
    SHARED.cluster.kubectl(&format!("debug -n {namespace} shop-0 --profile general {args}"), "")
}

/// A pod in a new namespace, with the debug containers `one` and `two`.
fn debugged_twice(namespace: &'static str) -> (Api<'static>, Value) {
    let (api, shop) = (api_in(namespace), pod("shop-0"));
    api.create(&shop).allowed();
    debug(namespace, "--image busybox -c one --env SECRET=hunter2").ok();
    debug(namespace, "--image busybox -c two --env JOBGATE_REQUESTED_BY=bob").ok();
    (api, shop)
}

#[test]
fn kubectl_debug_is_marked_with_its_user() {
    let (api, shop) = debugged_twice("debug-marked");
    let stored = api.get(&shop).allowed();
    assert_eq!(env(&container(&stored, "one")), json!({"JOBGATE_REQUESTED_BY": "admin", "SECRET": "hunter2"}));
    assert_eq!(env(&container(&stored, "two")), json!({"JOBGATE_REQUESTED_BY": "admin"}));
}

#[test]
fn rejects_a_name_that_the_pod_has() {
    let (api, shop) = debugged_twice("debug-names");
    let before = api.get(&shop).allowed();
    debug("debug-names", "--image busybox -c app")
        .failed_with(&["belongs to the pod itself", "such as \"app-2\" [debug/duplicate-name]"]);
    let reused = api.add_ephemeral(&shop, json!([{"name": "one", "image": "alpine"}]));
    assert_says(
        reused.denied("debug/duplicate-name", "spec.ephemeralContainers[0].name"),
        &["a debug container of admin", "one-2"],
    );
    debug("debug-names", "--image alpine -c two").failed_with(&["\"two\" is already in use"]);
    // The general profile edits the container that is already there. This one's patch changes nothing.
    let silent_no_op = SHARED.cluster.kubectl("debug -n debug-names shop-0 --profile legacy --image alpine -c two", "");
    assert_says(&silent_no_op.stderr, &["Warning", "[debug/no-op]"]);
    assert_eq!(api.get(&shop).allowed()["spec"], before["spec"]);
}

#[test]
fn rejects_a_forged_marker() {
    let (api, shop) = debugged_twice("debug-forged");
    let before = api.get(&shop).allowed();
    for marker in ["KRUISE_EJOB_ID", "JOBGATE_OWNER_UID"] {
        debug("debug-forged", &format!("--image busybox -c three --env {marker}=x"))
            .failed_with(&["spec.ephemeralContainers[2].env[0].name", "[debug/forged-marker]"]);
    }
    assert_eq!(api.get(&shop).allowed()["spec"], before["spec"]);
}

#[test]
fn only_an_admitted_container_is_logged() {
    let server = &SHARED.server;
    debugged_twice("debugged");
    assert_ne!(debug("debugged", "--image busybox -c app").code, 0);
    assert_ne!(debug("debugged", "--image busybox -c three --env KRUISE_EJOB_ID=x").code, 0);
    let mut lines = server.logged("admitted an ephemeral container");
    lines.retain(|line| text(&line["pod"]).starts_with("debugged/"));
    assert_eq!(
        lines.iter().map(|line| ["user", "pod", "container", "image"].map(|key| text(&line[key]))).collect::<Vec<_>>(),
        [["admin", "debugged/shop-0", "one", "busybox"], ["admin", "debugged/shop-0", "two", "busybox"]]
    );
    assert!(!server.output().contains("hunter2"));
}

#[test]
fn a_job_that_no_watch_has_seen_already_owns_its_container() {
    let cluster = Cluster::with_flags(|state| {
        let policy = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, resources: [{resources: [pods/ephemeralcontainers]}]}]";
        std::fs::write(state.join("audit.yaml"), policy).unwrap();
        format!("--audit-policy-file={0}/audit.yaml --audit-log-path={0}/audit.log", state.display())
    });
    cluster.install_crds_with_stand_in_jobsets();
    cluster.install_chart(json!({}));
    // Without the watch, only a live look-up can find a job.
    cluster.revoke("jobgate", "ephemeraljobs", "watch");
    let _server = cluster.serve(&[]);
    cluster.grant(KRUISE, "patch", "pods/ephemeralcontainers");
    let (api, pods) = (cluster.api(), [pod("shop-0"), pod("shop-1")]);
    api.create_all(&pods);

    let job = api.create(&ephemeral_job("probe", json!({}))).allowed();
    let (uid, bare) = (&job["metadata"]["uid"], json!({"name": "probe", "image": "busybox:1"}));
    assert_says(
        api.add_ephemeral(&pods[0], json!([bare])).denied("debug/reserved-name", "spec.ephemeralContainers[0].name"),
        &["EphemeralJob probe"],
    );

    let markers = json!({
        "KRUISE_EJOB_ID": uid, "JOBGATE_OWNER_KIND": "EphemeralJob", "JOBGATE_OWNER_NAME": "probe", "JOBGATE_OWNER_UID": uid,
        "JOBGATE_REQUESTED_BY": "admin",
    });
    for (pod, sent) in pods.iter().zip([with(&bare, json!({"env": [{"name": "KRUISE_EJOB_ID", "value": uid}]})), bare])
    {
        let stored = api.user(KRUISE, &[]).add_ephemeral(pod, json!([sent])).allowed();
        assert_eq!(env(&container(&stored, "probe")), markers);
    }
    let entry =
        json!(r#"[{"user":"admin","pod":"default/shop-1","container":"probe","image":"busybox:1","job":"probe"}]"#);
    let annotation = format!("\"debug.jobgate.dev/ephemeral-containers\":{entry}");
    until("the audit annotation", || std::fs::read_to_string(cluster.file("audit.log")).unwrap().contains(&annotation));

    // A marker on a container that is already there is nobody's forgery.
    api.add_ephemeral(&pods[0], json!([{"name": "later", "image": "busybox"}])).silent();
}

#[test]
fn the_debug_policy_binds_every_way_into_a_pod() {
    let policy = json!({"allowedImages": ["registry.example/ops"], "denyPrivileged": true, "maxPerPod": 2, "exemptGroups": ["system:masters"]});
    let (cluster, _server) = Cluster::start_with_stand_in_jobsets(json!({"config": {"debugPolicy": policy}}));
    for user in ["bob", KRUISE] {
        cluster.grant(user, "create,patch", "pods/ephemeralcontainers,ephemeraljobs");
    }
    let (admin, bob, shop) = (cluster.api(), cluster.api().user("bob", &[]), pod("shop-0"));
    admin.create(&shop).allowed();
    let good = json!({"name": "a", "image": "registry.example/ops/toolbox:1"});
    for (change, rule, field) in [
        (json!({"image": "registry.example/ops-evil/toolbox:1"}), "debug/image", "image"),
        (json!({"securityContext": {"privileged": true}}), "debug/privileged", "securityContext.privileged"),
    ] {
        let bad = with(&good, change);
        bob.add_ephemeral(&shop, json!([bad])).denied(rule, &format!("spec.ephemeralContainers[0].{field}"));
        bob.create(&ephemeral_job("a", bad.clone()))
            .denied(rule, &format!("spec.template.ephemeralContainers[0].{field}"));
        admin.dry_run().add_ephemeral(&shop, json!([bad])).allowed();
    }
    bob.add_ephemeral(&shop, json!([good])).silent();

    let exempt = admin.create(&ephemeral_job("exempt", json!({}))).allowed();
    let injected = json!({"name": "exempt", "image": "busybox:1", "env": [{"name": "KRUISE_EJOB_ID", "value": exempt["metadata"]["uid"]}]});
    admin.user(KRUISE, &[]).add_ephemeral(&shop, json!([injected])).silent();

    let third = with(&good, json!({"name": "c"}));
    bob.add_ephemeral(&shop, json!([third])).denied("debug/cap", "spec.ephemeralContainers");
    assert_says(
        bob.create(&ephemeral_job("c", third)).denied("debug/cap", "spec.template.ephemeralContainers"),
        &["pod shop-0"],
    );
}

#[test]
fn a_debug_container_in_a_jobsets_pod_knows_its_rank() {
    let api = api_in("ranks");
    let index = json!({"batch.kubernetes.io/job-completion-index": "17"});
    let labels = json!({"jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/job-index": "2"});
    let ranked =
        api.create(&with(&pod("ranked"), json!({"metadata": {"labels": labels, "annotations": index}}))).allowed();
    let plain = api.create(&with(&pod("plain"), json!({"metadata": {"annotations": index}}))).allowed();
    let probe =
        json!([{"name": "probe", "image": "busybox:1", "env": [{"name": "JOBSET_JOB_INDEX", "value": "mine"}]}]);
    let seen_in = |pod: &Value| {
        let variables = env(&container(&api.add_ephemeral(pod, probe.clone()).allowed(), "probe"));
        json!(["JOBSET_NAME", "JOB_COMPLETION_INDEX", "JOBSET_JOB_INDEX"].map(|name| &variables[name]))
    };
    assert_eq!(seen_in(&ranked), json!(["train", "17", "mine"]));
    assert_eq!(seen_in(&plain), json!([null, null, "mine"]));
}

#[test]
fn warns_that_a_container_added_too_late_will_never_start() {
    let api = api_in("too-late");
    let add = |pod: &Value| api.dry_run().add_ephemeral(pod, json!([{"name": "shell", "image": "busybox:1"}]));
    let warning = |pod: &Value| add(pod).warned("preflight/kubelet", "spec.ephemeralContainers[0]").to_owned();
    for phase in ["Succeeded", "Failed"] {
        let shop = api.create(&pod(&phase.to_lowercase())).allowed();
        api.set_status(&shop, json!({"phase": "Running"})).allowed();
        add(&shop).silent();
        api.set_status(&shop, json!({"phase": phase})).allowed();
        assert_says(&warning(&shop), &["has finished", "will never start", "--copy-to"]);
    }
    let held = api.create(&with(&pod("held"), json!({"metadata": {"finalizers": ["example.com/hold"]}}))).allowed();
    api.delete(&held).allowed();
    assert_says(&warning(&held), &["is being deleted", "will never start"]);
}
