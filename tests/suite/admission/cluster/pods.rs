use serde_json::json;

use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, env, ephemeral_job, jobset_of, owned_by, pod};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{items, until, with};

fn jobset_pod() -> serde_json::Value {
    let labels = json!({
        "jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/jobset-uid": "u-1", "jobset.sigs.k8s.io/replicatedjob-name": "worker",
        "jobset.sigs.k8s.io/job-index": "1", "jobset.sigs.k8s.io/job-global-index": "2", "jobset.sigs.k8s.io/global-replicas": "3",
        "jobset.sigs.k8s.io/restart-attempt": "0",
    });
    with(
        &with(&pod("train-worker-1"), owned_by("Job", "train-worker-1", "u-2")),
        json!({"metadata": {"labels": labels}}),
    )
}

#[test]
fn a_jobsets_pod_is_stored_with_its_markers() {
    let api = api_in("unmarked");
    let own = json!([{"name": "JOBSET_NAME", "value": "mine"}, {"name": "JOBGATE_OWNER_NAME", "value": "forged"}, {"name": "RANK", "value": "$(JOBSET_JOB_INDEX)"}]);
    let pod_of_jobset =
        with(&jobset_pod(), json!({"spec": {"initContainers": [{"name": "init", "image": "i", "env": own}]}}));
    let stored = api.create(&pod_of_jobset).allowed();
    let markers = json!({
        "JOBGATE_OWNER_KIND": "JobSet", "JOBGATE_OWNER_NAME": "train", "JOBGATE_OWNER_UID": "u-1", "JOBSET_NAME": "train",
        "JOBSET_REPLICATED_JOB": "worker", "JOBSET_JOB_INDEX": "1", "JOBSET_JOB_GLOBAL_INDEX": "2", "JOBSET_GLOBAL_REPLICAS": "3",
        "JOBSET_RESTART_ATTEMPT": "0",
    });
    assert_eq!(env(&stored["spec"]["containers"][0]), markers);
    let init = &stored["spec"]["initContainers"][0];
    assert_eq!(env(init), with(&markers, json!({"JOBSET_NAME": "mine", "RANK": "$(JOBSET_JOB_INDEX)"})));
    assert_eq!(items(&init["env"]).last().unwrap()["name"], "RANK");
}

#[test]
fn another_pod_is_marked_only_where_the_namespace_asks() {
    let api = api_in("not-marked");
    SHARED.cluster.add_namespace("marked", json!({"jobgate.dev/markers": "enabled"}));
    let env_in = |namespace: &str, pod| {
        env(&api.create(&with(pod, json!({"metadata": {"namespace": namespace}}))).allowed()["spec"]["containers"][0])
    };
    let (owned, bare) = (with(&pod("web"), owned_by("ReplicaSet", "web-1", "u-3")), pod("bare"));
    assert_eq!(
        env_in("marked", &owned),
        json!({"JOBGATE_OWNER_KIND": "ReplicaSet", "JOBGATE_OWNER_NAME": "web-1", "JOBGATE_OWNER_UID": "u-3"})
    );
    assert_eq!(env_in("marked", &bare), json!({}));
    assert_eq!(env_in("not-marked", &owned), json!({}));
}

#[test]
fn jobgate_serves_with_the_api_server_out_of_reach() {
    let cluster = Cluster::bare();
    cluster.install_crds("jobs");
    let ca = std::fs::read_to_string(cluster.file("pki/ca.crt")).unwrap();
    cluster
        .install_chart(json!({"tls": {"mode": "existingSecret", "existingSecret": {"name": "own", "caBundle": ca}}}));
    let pair = crate::rig::tls::signed_by(
        &ca,
        &std::fs::read_to_string(cluster.file("pki/ca.key")).unwrap(),
        "jobgate.jobgate-system.svc",
    );
    let [certificate, key] = pair.write(&cluster.file("served"));

    // It accepts connections and never answers, which is worse than refusing them.
    let black_hole = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = std::fs::read_to_string(cluster.file("jobgate.kubeconfig")).unwrap();
    let port = |port: u16| format!("127.0.0.1:{port}");
    std::fs::write(
        cluster.file("jobgate.kubeconfig"),
        kubeconfig.replace(&port(cluster.webhook_port - 3), &port(black_hole.local_addr().unwrap().port())),
    )
    .unwrap();
    let server =
        cluster.serve(&[&format!("--tls-cert={certificate}"), &format!("--tls-key={key}"), "--lookup-timeout=500ms"]);

    a_pod_is_still_marked(&cluster);
    a_jobset_is_judged_on_the_object_alone(&cluster);
    an_ephemeral_job_fails_closed(&cluster);
    until("the cache's age to show", || {
        !server.admin("/metrics").contains("jobgate_cache_age_seconds{kind=\"EphemeralJob\"} 0")
    });
}

fn a_pod_is_still_marked(cluster: &Cluster) {
    let api = cluster.api();
    assert_eq!(env(&api.create(&jobset_pod()).allowed()["spec"]["containers"][0])["JOBSET_NAME"], "train");
}

fn a_jobset_is_judged_on_the_object_alone(cluster: &Cluster) {
    let api = cluster.api();
    api.create(&jobset_of(json!({"serviceAccountName": "unknown"}))).silent();
    api.create(&jobset_of(json!({"hostname": "-"}))).denied("pod/dns", &format!("{POD}.hostname"));
}

fn an_ephemeral_job_fails_closed(cluster: &Cluster) {
    let api = cluster.api();
    let refused = api.create(&ephemeral_job("a", json!({})));
    assert!(refused.denied("ephemeraljob/rights", "spec").contains("could not be checked"));
}
