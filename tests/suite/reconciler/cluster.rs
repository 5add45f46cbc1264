//! `jobgate reconcile`, under the chart's RBAC and behind the webhook.

mod by_node;
mod interruptions;
mod neighbours;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::{exited, names, recorded, running};
use crate::rig::objects::{KRUISE, env, ephemeral_job, kruise_lease, node, pod, ready_node};
use crate::rig::process::Process;
use crate::rig::{eventually, items, text, until, with};

const STATUS_WRITES: &str = "jobgate_reconciler_writes_total{target=\"status\"}";

/// A cluster with a Ready node and that many pods, `shop-0` and on.
fn start(pods: usize, own_crd: bool) -> (Cluster, Process) {
    let (cluster, server) =
        Cluster::start_with_stand_in_jobsets(json!({"reconciler": {"enabled": true, "installCRD": own_crd}}));
    cluster.api().create(&ready_node()).allowed();
    (0..pods).for_each(|index| _ = cluster.api().create(&shop(index)).allowed());
    (cluster, server)
}

fn shop(index: usize) -> Value {
    pod(&format!("shop-{index}"))
}

fn reconciler(cluster: &Cluster) -> Process {
    cluster.run_deployment("jobgate-reconciler", &["--lease-duration=3s"])
}

fn create(cluster: &Cluster, name: &str, spec: Value) -> Value {
    cluster.api().create(&with(&ephemeral_job(name, json!({})), json!({"spec": spec}))).allowed()
}

/// The job's status, once it has these values.
#[track_caller]
fn status(cluster: &Cluster, job: &Value, wanted: Value) -> Value {
    let current = || cluster.api().get(job).allowed()["status"].take();
    eventually(&format!("the status {wanted}"), || {
        Some(current()).filter(|status| status.is_object() && with(status, wanted.clone()) == *status)
    })
}

#[track_caller]
fn condition(cluster: &Cluster, job: &Value, kind: &str) -> String {
    eventually(kind, || {
        let job = cluster.api().get(job).allowed();
        let found = items(&job["status"]["conditions"])
            .iter()
            .find(|found| found["type"] == kind && found["status"] == "True")?;
        Some(format!("{}: {}", text(&found["reason"]), text(&found["message"])))
    })
}

#[track_caller]
fn entered(cluster: &Cluster, container: &str, expected: &[&str]) {
    let pods =
        eventually("the containers", || Some(cluster.pods_with(container)).filter(|pods| pods.len() >= expected.len()));
    assert_eq!(names(&pods), expected);
}

/// Returns once the reconciler has been through a job that was created after this call began.
fn let_it_work(cluster: &Cluster) {
    let canary = create(
        cluster,
        &format!("canary-{}", fastrand::u32(..)),
        json!({"selector": {"matchLabels": {"app": "none"}}, "activeDeadlineSeconds": 2}),
    );
    status(cluster, &canary, json!({"phase": "Failed"}));
}

/// Has admission answer 403, as RBAC does, to any container that is added to this pod.
fn forbid_entry(cluster: &Cluster, pod: &Value) {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods/ephemeralcontainers"], "resourceNames": [pod["metadata"]["name"]]});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "reason": "Forbidden"}]});
    let binding = json!({"policyName": "closed", "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "closed"}, "spec": spec});
        cluster.kubectl("create -f -", object.to_string()).ok();
    }
    let container = json!([{"name": "try", "image": "busybox:1"}]);
    until("the policy", || cluster.api().dry_run().add_ephemeral(pod, container.clone()).code == 403);
}

#[test]
fn runs_a_job_to_its_end_within_its_limits_under_both_crds() {
    for own_crd in [true, false] {
        let (cluster, _server) = start(5, own_crd);
        let (api, mut leader) = (cluster.api(), reconciler(&cluster));
        let template = ephemeral_job("probe", json!({"ports": [], "env": [{"name": "OWN", "value": "1"}]}));
        let job = api.create(&with(&template, json!({"spec": {"parallelism": 2, "replicas": 4}}))).allowed();
        entered(&cluster, "probe", &["shop-0", "shop-1"]);
        let uid = &job["metadata"]["uid"];
        assert_eq!(
            env(&cluster.pods_with("probe")[0]["spec"]["ephemeralContainers"][0]),
            json!({"KRUISE_EJOB_ID": uid, "JOBGATE_OWNER_UID": uid, "JOBGATE_OWNER_KIND": "EphemeralJob", "JOBGATE_OWNER_NAME": "probe", "JOBGATE_REQUESTED_BY": "admin", "OWN": "1"})
        );
        cluster.report(&shop(0), "probe", running());
        status(&cluster, &job, json!({"phase": "Running", "running": 1, "waiting": 1, "match": 5}));

        api.patch(&job, json!({"spec": {"paused": true}})).allowed();
        status(&cluster, &job, json!({"phase": "Paused"}));
        cluster.report(&shop(0), "probe", exited(0));
        api.delete(&shop(0)).allowed();
        status(&cluster, &job, json!({"succeeded": 1, "waiting": 1}));
        entered(&cluster, "probe", &["shop-1"]);

        // A new leader neither forgets the deleted pod nor writes anything for its own sake.
        leader.signal("TERM");
        assert_eq!(leader.exit_code(), Some(0));
        let version = api.get(&job).allowed()["metadata"]["resourceVersion"].take();
        let leader = reconciler(&cluster);
        let_it_work(&cluster);
        assert_eq!(api.get(&job).allowed()["metadata"]["resourceVersion"], version);
        assert_eq!(leader.metric(STATUS_WRITES), 2, "the canary's two");

        api.patch(&job, json!({"spec": {"paused": false}})).allowed();
        entered(&cluster, "probe", &["shop-1", "shop-2"]);
        cluster.report(&shop(1), "probe", exited(3));
        cluster.report(&shop(2), "probe", exited(0));
        entered(&cluster, "probe", &["shop-1", "shop-2", "shop-3"]);
        cluster.report(&shop(3), "probe", exited(0));
        let end =
            status(&cluster, &job, json!({"phase": "Failed", "succeeded": 3, "failed": 1, "running": 0, "waiting": 0}));
        entered(&cluster, "probe", &["shop-1", "shop-2", "shop-3"]);
        if own_crd {
            let runs: Vec<Value> = items(&end["runs"])
                .iter()
                .map(|run| json!([run["pod"], run["state"], run["exitCode"], run["finishedAt"].is_string()]))
                .collect();
            assert_eq!(
                json!(runs),
                json!([
                    ["shop-0", "Succeeded", 0, true],
                    ["shop-1", "Failed", 3, true],
                    ["shop-2", "Succeeded", 0, true],
                    ["shop-3", "Succeeded", 0, true]
                ])
            );
            assert_says(
                &cluster.kubectl("get ejob probe", "").ok(),
                &["STATUS", "MATCH", "SUCCEED", "FAILED", "RUNNING", "WAITING", "AGE", "Failed"],
            );
        } else {
            assert_says(&condition(&cluster, &job, "RunsPruned"), &["has no status.runs"]);
        }
        until("the last event", || cluster.kubectl("get events", "").ok().contains("3 succeeded and 1 failed"));
        assert_says(&cluster.kubectl("get events", "").ok(), &["Started", "On shop-1: Error, exit code 3"]);
        assert!(api.get(&job).allowed()["metadata"]["finalizers"].is_null());

        api.patch(&job, json!({"spec": {"ttlSecondsAfterFinished": 1}})).allowed();
        until("the TTL to delete the job", || api.get(&job).code == 404);
    }
}

#[test]
fn a_container_that_cannot_start_stops_its_job() {
    let (cluster, _server) = start(4, true);
    let _leader = reconciler(&cluster);

    a_typo_stops_after_one_batch(&cluster);
    a_pull_back_off_waits_until_the_deadline(&cluster);
}

fn a_typo_stops_after_one_batch(cluster: &Cluster) {
    let typo = create(cluster, "typo", json!({"parallelism": 2}));
    entered(cluster, "typo", &["shop-0", "shop-1"]);
    cluster.report(&shop(0), "typo", recorded("command-not-found-later"));
    cluster.report(&shop(1), "typo", recorded("invalid-image-name"));
    assert_says(&condition(cluster, &typo, "JobFailed"), &["FirstBatchFailed", "2 pods left"]);
    entered(cluster, "typo", &["shop-0", "shop-1"]);
}

fn a_pull_back_off_waits_until_the_deadline(cluster: &Cluster) {
    let pull = create(cluster, "pull", json!({"activeDeadlineSeconds": 3600}));
    entered(cluster, "pull", &["shop-0"]);
    cluster.report(&shop(0), "pull", recorded("image-pull-fails"));
    assert_says(&condition(cluster, &pull, "ContainersWaiting"), &["ImagePullBackOff", "shop-0"]);
    cluster.api().patch(&pull, json!({"spec": {"activeDeadlineSeconds": 1}})).allowed();
    assert_says(&condition(cluster, &pull, "JobFailed"), &["DeadlineExceeded"]);
    cluster.report(&shop(0), "pull", exited(0));
    status(cluster, &pull, json!({"phase": "Failed", "succeeded": 1}));
    entered(cluster, "pull", &["shop-0"]);
}

#[test]
fn a_job_outlasts_targets_that_fail_it() {
    let (cluster, _server) = start(0, true);
    let _leader = reconciler(&cluster);
    let job = create(&cluster, "probe", json!({"parallelism": 3, "replicas": 9}));

    it_waits_for_a_target(&cluster, &job);
    pods_that_refuse_or_go_count_as_failed(&cluster, &job);
}

fn it_waits_for_a_target(cluster: &Cluster, job: &Value) {
    let api = cluster.api();
    assert_says(&condition(cluster, job, "MatchedEmpty"), &["matches no pod"]);

    let down = api.create(&node("node2", json!([{"type": "Ready", "status": "False"}]))).allowed();
    let on_node2 = |index| with(&shop(index), json!({"spec": {"nodeName": "node2"}}));
    (0..=3).for_each(|index| _ = api.create(&on_node2(index)).allowed());
    forbid_entry(cluster, &shop(0));
    until("the reason", || condition(cluster, job, "MatchedEmpty").contains("4 on a node that is not Ready"));
    api.set_status(&down, ready_node()["status"].take()).allowed();
    entered(cluster, "probe", &["shop-1", "shop-2", "shop-3"]);
}

fn pods_that_refuse_or_go_count_as_failed(cluster: &Cluster, job: &Value) {
    let api = cluster.api();
    cluster.report(&shop(1), "probe", running());
    status(cluster, job, json!({"running": 1, "waiting": 2, "failed": 1}));
    api.delete(&shop(1)).allowed();
    api.delete(&shop(2)).allowed();
    api.create(&with(&shop(2), json!({"metadata": {"labels": {"app": "stranger"}}}))).allowed();
    cluster.report(&shop(3), "probe", exited(0));
    let end = status(cluster, job, json!({"phase": "Failed", "succeeded": 1, "failed": 3}));
    let runs: Vec<Value> = items(&end["runs"])
        .iter()
        .map(|run| {
            json!([run["reason"], run["startedAt"].is_string(), run["finishedAt"].is_string(), run["estimated"]])
        })
        .collect();
    assert_eq!(
        json!(runs),
        json!([
            ["Refused", false, false, null],
            ["PodDeleted", true, true, true],
            ["PodDeleted", false, false, null],
            ["Completed", true, true, null]
        ])
    );
    entered(cluster, "probe", &["shop-3"]);
}

#[test]
fn takes_over_when_kruise_goes() {
    let (cluster, _server) = start(2, true);
    let api = cluster.api();
    cluster.add_namespace("kruise-system", json!({}));
    api.create(&kruise_lease()).allowed();
    let finalized = json!({"metadata": {"finalizers": ["apps.kruise.io/ephemeralcontainers-cleanup", "example.com/other"]}, "spec": {"replicas": 9}});
    let job = api.create(&with(&ephemeral_job("probe", json!({})), finalized)).allowed();
    cluster.grant(KRUISE, "patch", "pods/ephemeralcontainers");
    api.user(KRUISE, &[]).add_ephemeral(&shop(0), json!([{"name": "probe", "image": "busybox:1"}])).allowed();
    cluster.report(&shop(0), "probe", exited(0));

    let standby = reconciler(&cluster);

    stands_by_while_kruise_leads(&cluster, &job, &standby);
    sets_bad_jobs_aside_once_it_leads(&cluster);
    finishes_the_job_that_kruise_began(&cluster, &job);
}

fn stands_by_while_kruise_leads(cluster: &Cluster, job: &Value, standby: &Process) {
    let api = cluster.api();
    assert_says(
        text(&eventually("the reason", || standby.logged("standing by").pop())["why"]),
        &["Kruise's manager kruise-0"],
    );
    assert!(api.get(job).allowed()["status"].is_null());
    until("readiness", || standby.is_ready());
}

fn sets_bad_jobs_aside_once_it_leads(cluster: &Cluster) {
    let api = cluster.api();
    let unchecked = api
        .create(&with(&ephemeral_job("unchecked", json!({})), json!({"metadata": {"namespace": "jobgate-system"}})))
        .allowed();
    cluster.kubectl("delete validatingwebhookconfiguration,mutatingwebhookconfiguration jobgate", "").ok();
    let deep = (0..110).fold(json!(1), |inner, _| json!([inner]));
    let broken = [("mistyped", json!([{"name": 7}]), "Invalid"), ("deep", deep, "Undecodable")].map(
        |(name, containers, reason)| {
            let job = with(
                &ephemeral_job(name, json!({})),
                json!({"spec": {"template": {"ephemeralContainers": containers}}}),
            );
            (
                eventually("the webhooks to go", || Some(api.create(&job)).filter(|answer| answer.is_allowed())).body,
                reason,
            )
        },
    );

    api.delete(&kruise_lease()).allowed();
    for (job, reason) in broken.iter().chain([&(unchecked, "NamespaceExcluded")]) {
        assert_says(&condition(cluster, job, "JobError"), &[reason]);
        status(cluster, job, json!({"phase": "Error"}));
    }
}

fn finishes_the_job_that_kruise_began(cluster: &Cluster, job: &Value) {
    let api = cluster.api();
    entered(cluster, "probe", &["shop-0", "shop-1"]);
    cluster.report(&shop(1), "probe", exited(0));
    status(cluster, job, json!({"phase": "Succeeded", "succeeded": 2}));
    assert_eq!(api.get(job).allowed()["metadata"]["finalizers"], json!(["example.com/other"]));
}

#[test]
fn a_job_stays_exact_when_its_leader_is_killed_at_random() {
    let (replicas, parallelism) = (30, 3);
    let (cluster, _server) = start(45, true);
    let mut rng = fastrand::Rng::with_seed(6);
    let mut pair = [reconciler(&cluster), reconciler(&cluster)];
    let job = create(&cluster, "probe", json!({"parallelism": parallelism, "replicas": replicas}));
    let (mut results, mut kills) = (BTreeMap::new(), 0);
    while !cluster.api().get(&job).allowed()["status"]["completionTime"].is_string() {
        let in_flight = eventually("progress", || {
            let pods = cluster
                .pods_with("probe")
                .into_iter()
                .filter(|pod| !results.contains_key(text(&pod["metadata"]["name"])));
            Some(pods.collect::<Vec<_>>()).filter(|pods| !pods.is_empty() || results.len() == replicas)
        });
        assert!(
            in_flight.len() <= parallelism && results.len() + in_flight.len() <= replicas,
            "{:?} after {results:?}",
            names(&in_flight)
        );
        let Some(pod) = in_flight.first() else { continue };
        // The pod may be gone before any leader has recorded its result. A standby has seen it.
        let code = rng.i64(0..2);
        cluster.report(pod, "probe", exited(code));
        results.insert(text(&pod["metadata"]["name"]).to_owned(), code);
        if rng.bool() {
            cluster.api().delete(pod).allowed();
        }
        if results.len() % 5 == 2 {
            std::thread::sleep(std::time::Duration::from_millis(rng.u64(0..120)));
            let leader = eventually("a leader", || {
                pair.iter().position(|replica| replica.metric("jobgate_reconciler_leader") == 1)
            });
            pair[leader].signal("KILL");
            until("the standby to lead", || pair[1 - leader].metric("jobgate_reconciler_leader") == 1);
            let_it_work(&cluster);
            pair[leader] = reconciler(&cluster);
            until("the new standby's watches", || pair[leader].is_ready());
            kills += 1;
        }
    }
    let end = status(&cluster, &job, json!({"phase": "Failed"}));
    let recorded: BTreeMap<String, i64> = items(&end["runs"])
        .iter()
        .map(|run| (text(&run["pod"]).to_owned(), run["exitCode"].as_i64().unwrap_or(-1)))
        .collect();
    assert_eq!((recorded.len(), kills), (replicas, 6));
    assert_eq!(recorded, results);
}
