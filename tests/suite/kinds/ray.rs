//! RayCluster, RayJob and RayService.

use serde_json::{Value, json};

use super::objects::{
    assert_found, assert_silent, hardened, hardened_context, named, object, plain, queued, quota, restricted_namespace,
    template, whole_node,
};
use crate::rig::with;

fn cluster_spec(head: Value, counts: Value, worker: Value) -> Value {
    let group = with(&json!({"groupName": "gpu", "template": worker}), counts);
    json!({"headGroupSpec": {"template": head}, "workerGroupSpecs": [group]})
}

fn gpu_cluster(counts: Value, is_autoscaled: bool) -> Value {
    let spec = cluster_spec(plain("head"), counts, whole_node("worker"));
    object("ray.io/v1", "RayCluster", with(&spec, json!({"enableInTreeAutoscaling": is_autoscaled})))
}

fn head_only(head: Value, more: Value) -> Value {
    object("ray.io/v1", "RayCluster", with(&json!({"headGroupSpec": {"template": head}}), more))
}

fn ray_job(mode: &str, head: Value) -> Value {
    let cluster = json!({"headGroupSpec": {"template": head}});
    let spec = json!({"submissionMode": mode, "shutdownAfterJobFinishes": true, "rayClusterSpec": cluster});
    object("ray.io/v1", "RayJob", spec)
}

fn head_with_cpu(cpu: &str) -> Value {
    template("head", json!({"resources": {"requests": {"cpu": cpu}}}), json!({}))
}

#[test]
fn an_autoscaled_group_needs_only_its_minimum() {
    let cluster = |fewest: u32| gpu_cluster(json!({"replicas": 8, "minReplicas": fewest, "maxReplicas": 8}), true);
    assert_found(&cluster(5), &[], "preflight/nodes", "spec.workerGroupSpecs[0].minReplicas");
    assert_silent(&cluster(4), &[]);
}

#[test]
fn a_fixed_group_needs_all_its_replicas() {
    let cluster = |replicas: u32| gpu_cluster(json!({"replicas": replicas, "minReplicas": 1}), false);
    assert_found(&cluster(5), &[], "preflight/nodes", "spec.workerGroupSpecs[0].replicas");
    assert_silent(&cluster(4), &[]);
}

#[test]
fn a_groups_replicas_are_kept_between_its_bounds() {
    let raised = gpu_cluster(json!({"replicas": 1, "minReplicas": 5}), false);
    assert_found(&raised, &[], "preflight/nodes", "spec.workerGroupSpecs[0].minReplicas");
    assert_silent(&gpu_cluster(json!({"replicas": 9, "maxReplicas": 4}), false), &[]);
}

#[test]
fn a_suspended_group_has_no_pods() {
    assert_silent(&gpu_cluster(json!({"replicas": 5, "suspend": true}), false), &[]);
}

#[test]
fn a_ray_services_cluster_must_fit() {
    let service = |replicas: u32| {
        let cluster = cluster_spec(plain("head"), json!({"replicas": replicas}), whole_node("worker"));
        object("ray.io/v1", "RayService", json!({"rayClusterConfig": cluster}))
    };
    assert_found(&service(5), &[], "preflight/nodes", "spec.rayClusterConfig.workerGroupSpecs[0].replicas");
    assert_silent(&service(4), &[]);
}

#[test]
fn a_submitter_sidecar_must_fit_on_the_heads_node() {
    // The largest node that it tolerates has 7910m, and the submitter asks for 500m.
    let field = "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests[cpu]";
    assert_found(&ray_job("SidecarMode", head_with_cpu("7500m")), &[], "preflight/nodes", field);
    assert_silent(&ray_job("K8sJobMode", head_with_cpu("7500m")), &[]);
}

#[test]
fn a_submitter_sidecar_is_no_pod_of_its_own() {
    let one_pod = [quota(json!({"pods": "1"}))];
    assert_found(&ray_job("K8sJobMode", plain("head")), &one_pod, "preflight/quota", "spec.submitterPodTemplate");
    assert_silent(&ray_job("SidecarMode", plain("head")), &one_pod);
}

#[test]
fn a_job_that_is_submitted_over_http_has_no_submitter() {
    let namespace = [restricted_namespace()];
    assert_found(
        &ray_job("SidecarMode", hardened("head")),
        &namespace,
        "preflight/pod-security",
        "spec.submissionMode",
    );
    assert_silent(&ray_job("HTTPMode", hardened("head")), &namespace);
}

#[test]
fn the_autoscalers_options_can_make_it_restricted() {
    let options = json!({"securityContext": hardened_context()});
    let cluster = head_only(hardened("head"), json!({"enableInTreeAutoscaling": true, "autoscalerOptions": options}));
    assert_silent(&cluster, &[restricted_namespace()]);
}

#[test]
fn the_operator_creates_only_the_autoscalers_default_account() {
    let cluster = |pod| head_only(template("head", json!({}), pod), json!({"enableInTreeAutoscaling": true}));
    let field = "spec.headGroupSpec.template.spec.serviceAccountName";
    assert_found(&cluster(json!({"serviceAccountName": "ray"})), &[], "jobset/missing-reference", field);
    assert_silent(&cluster(json!({})), &[]);
}

#[test]
fn a_workers_fault_is_not_repeated_for_the_init_container_that_copies_it() {
    let env = json!({"env": [{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}]});
    let spec = cluster_spec(plain("head"), json!({"replicas": 1}), template("worker", env, json!({})));
    let field = "spec.workerGroupSpecs[0].template.spec.containers[0].env[0].valueFrom.secretKeyRef.name";
    assert_found(
        &object("ray.io/v1", "RayCluster", spec),
        &[named("Secret", "other")],
        "jobset/missing-reference",
        field,
    );
}

#[test]
fn kueue_does_not_count_the_workers_init_container() {
    let small = |name| template(name, json!({"resources": {"requests": {"cpu": "100m"}}}), json!({}));
    let cluster =
        object("ray.io/v1", "RayCluster", cluster_spec(small("head"), json!({"replicas": 4}), small("worker")));
    let (over, small_queue) = queued(&cluster, "400m");
    assert_found(&over, &small_queue, "kueue/never-fits", "spec");
    let (within, queue) = queued(&cluster, "500m");
    assert_silent(&within, &queue);
}

#[test]
fn kueue_counts_the_autoscaler() {
    let cluster = head_only(head_with_cpu("1"), json!({"enableInTreeAutoscaling": true}));
    let (over, small_queue) = queued(&cluster, "1400m");
    assert_found(&over, &small_queue, "kueue/never-fits", "spec");
    let (within, queue) = queued(&cluster, "1500m");
    assert_silent(&within, &queue);
}

#[test]
fn a_submitter_template_needs_the_restart_policy_of_a_job() {
    let job = |pod: Value| {
        let own = json!({"spec": {"submitterPodTemplate": template("submitter", json!({}), pod)}});
        with(&ray_job("K8sJobMode", plain("head")), own)
    };
    assert_found(&job(json!({})), &[], "job/restart-policy", "spec.submitterPodTemplate.spec.restartPolicy");
    assert_silent(&job(json!({"restartPolicy": "Never"})), &[]);
}

#[test]
fn a_ray_jobs_name_has_at_most_47_characters() {
    let job = |length| with(&ray_job("K8sJobMode", plain("head")), json!({"metadata": {"name": "a".repeat(length)}}));
    assert_found(&job(48), &[], "job/name", "metadata.name");
    assert_silent(&job(47), &[]);
}

#[test]
fn the_secret_with_the_redis_password_must_exist() {
    let password = json!({"valueFrom": {"secretKeyRef": {"name": "redis", "key": "password"}}});
    let cluster = head_only(plain("head"), json!({"gcsFaultToleranceOptions": {"redisPassword": password}}));
    let field = "spec.gcsFaultToleranceOptions.redisPassword.valueFrom.secretKeyRef.name";
    assert_found(&cluster, &[named("Secret", "other")], "jobset/missing-reference", field);
    assert_silent(&cluster, &[with(&named("Secret", "redis"), json!({"data": {"password": ""}}))]);
}
