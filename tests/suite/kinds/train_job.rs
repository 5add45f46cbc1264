//! TrainJob, and the runtimes that it is made from.

use serde_json::{Value, json};

use super::objects::{assert_found, assert_noted, assert_silent, named, object, plain, template, whole_node};
use crate::rig::answer::assert_says;
use crate::rig::with;

const API: &str = "trainer.kubeflow.org/v1alpha1";

/// A replicatedJob. Trainer knows what it is for by its `step`.
fn replicated_job(name: &str, step: Option<&str>, pod: Value) -> Value {
    let labels = step.map_or(json!({}), |step| json!({"trainer.kubeflow.org/trainjob-ancestor-step": step}));
    json!({"name": name, "template": {"metadata": {"labels": labels}, "spec": {"template": pod}}})
}

fn runtime(policy: Value, jobs: Value) -> Value {
    let spec = json!({"mlPolicy": policy, "template": {"spec": {"replicatedJobs": jobs}}});
    json!({"apiVersion": API, "kind": "ClusterTrainingRuntime", "metadata": {"name": "torch"}, "spec": spec})
}

fn torch_runtime(pod: Value) -> Value {
    runtime(json!({"numNodes": 1, "torch": {}}), json!([replicated_job("node", Some("trainer"), pod)]))
}

fn mpi_runtime(launcher_is_a_node: bool, launcher: Value, node: Value) -> Value {
    let jobs = json!([replicated_job("launcher", Some("trainer"), launcher), replicated_job("node", None, node)]);
    runtime(json!({"numNodes": 1, "mpi": {"runLauncherAsNode": launcher_is_a_node}}), jobs)
}

fn train_job(spec: Value) -> Value {
    object(API, "TrainJob", with(&json!({"runtimeRef": {"name": "torch"}}), spec))
}

fn with_nodes(count: u32) -> Value {
    train_job(json!({"trainer": {"numNodes": count}}))
}

fn patched(pod: Value) -> Value {
    let jobs = json!([{"name": "node", "template": {"spec": {"template": {"spec": pod}}}}]);
    let patch =
        json!({"manager": "example.com/me", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}});
    train_job(json!({"runtimePatches": [patch]}))
}

#[test]
fn too_many_nodes_are_reported_at_num_nodes() {
    let runtime = [torch_runtime(whole_node("node"))];
    assert_found(&with_nodes(5), &runtime, "preflight/nodes", "spec.trainer.numNodes");
    assert_silent(&with_nodes(4), &runtime);
}

#[test]
fn the_runtime_must_exist() {
    let runtime = [torch_runtime(plain("node"))];
    let misspelt = train_job(json!({"runtimeRef": {"name": "troch"}}));
    assert_found(&misspelt, &runtime, "jobset/missing-reference", "spec.runtimeRef.name");
    assert_silent(&train_job(json!({})), &runtime);
}

#[test]
fn a_runtime_is_not_called_missing_while_runtimes_are_unknown() {
    assert_noted(&train_job(json!({})), "preflight/not-judged", "spec.runtimeRef.name");
}

#[test]
fn a_namespaces_own_runtime_is_used_only_when_its_kind_is_named() {
    let own =
        with(&torch_runtime(whole_node("node")), json!({"kind": "TrainingRuntime", "metadata": {"namespace": "lab"}}));
    let runtimes = [own, torch_runtime(plain("node"))];
    let job = with(&with_nodes(5), json!({"spec": {"runtimeRef": {"kind": "TrainingRuntime"}}}));
    assert_found(&job, &runtimes, "preflight/nodes", "spec.trainer.numNodes");
    assert_silent(&with_nodes(5), &runtimes);
}

#[test]
fn a_runtime_is_checked_by_itself() {
    let mounting = |volumes: Value| {
        let mounts = json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]});
        torch_runtime(template("node", mounts, json!({"volumes": volumes})))
    };
    let field = "spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].volumeMounts[0].name";
    assert_found(&mounting(json!([])), &[], "container/mounts", field);
    assert_silent(&mounting(json!([{"name": "data", "emptyDir": {}}])), &[]);
}

#[test]
fn a_runtime_may_leave_its_image_to_the_job() {
    let runtime = torch_runtime(template("node", json!({"image": null}), json!({})));
    assert_silent(&runtime, &[]);
    assert_silent(&train_job(json!({"trainer": {"image": "busybox:1"}})), &[runtime]);
}

#[test]
fn a_fault_in_the_runtime_is_reported_at_the_reference() {
    let runtime = [torch_runtime(template("node", json!({}), json!({"serviceAccountName": "trainer"})))];
    let said = assert_found(&train_job(json!({})), &runtime, "jobset/missing-reference", "spec.runtimeRef");
    assert_says(
        &said,
        &["torch", "spec.template.spec.replicatedJobs[0].template.spec.template.spec.serviceAccountName"],
    );
    assert_silent(&patched(json!({"serviceAccountName": "default"})), &runtime);
}

#[test]
fn a_patchs_tolerations_replace_the_runtimes() {
    let runtime = [torch_runtime(whole_node("node"))];
    let field = "spec.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec.tolerations";
    assert_found(
        &patched(json!({"tolerations": [{"key": "spot", "operator": "Exists"}]})),
        &runtime,
        "preflight/nodes",
        field,
    );
    assert_silent(&patched(json!({"nodeSelector": {"example.com/rack": "r0"}})), &runtime);
}

#[test]
fn resources_per_node_are_merged_into_the_runtimes() {
    let runtime = [torch_runtime(template("node", json!({"resources": {"limits": {"cpu": "1"}}}), json!({})))];
    let job = |cpu: &str| train_job(json!({"trainer": {"resourcesPerNode": {"requests": {"cpu": cpu}}}}));
    assert_found(&job("2"), &runtime, "resources/limits", "spec.trainer.resourcesPerNode.requests[cpu]");
    assert_silent(&job("1"), &runtime);
}

#[test]
fn an_initializers_secret_must_exist() {
    let step = "dataset-initializer";
    let jobs =
        json!([replicated_job(step, Some(step), plain(step)), replicated_job("node", Some("trainer"), plain("node"))]);
    let cluster = [runtime(json!({"torch": {}}), jobs), named("Secret", "hub")];
    let job = |secret: &str| train_job(json!({"initializer": {"dataset": {"secretRef": {"name": secret}}}}));
    assert_found(&job("hbu"), &cluster, "jobset/missing-reference", "spec.initializer.dataset.secretRef.name");
    assert_silent(&job("hub"), &cluster);
}

#[test]
fn an_mpi_runtimes_launcher_is_not_repeated_for_each_node() {
    let runtime = [mpi_runtime(false, plain("node"), whole_node("node"))];
    assert_found(&with_nodes(5), &runtime, "preflight/nodes", "spec.trainer.numNodes");
    assert_silent(&with_nodes(4), &runtime);
}

#[test]
fn a_launcher_that_runs_as_a_node_is_one_of_num_nodes() {
    let runtime = [mpi_runtime(true, whole_node("node"), whole_node("node"))];
    assert_found(&with_nodes(5), &runtime, "preflight/nodes", "spec.trainer");
    assert_silent(&with_nodes(4), &runtime);
}

#[test]
fn an_mpi_runtime_may_mount_the_keys_that_trainer_adds() {
    let mounts = json!({"volumeMounts": [{"name": "mpi-ssh-auth", "mountPath": "/keys"}]});
    let runtime = mpi_runtime(false, plain("node"), template("node", mounts, json!({})));
    assert_silent(&runtime, &[]);
    assert_silent(&with_nodes(2), &[runtime, named("Secret", "other"), named("ConfigMap", "other")]);
}

#[test]
fn exclusive_placement_comes_from_the_runtime() {
    // A rack has two of the nodes with GPUs.
    let metadata = json!({"annotations": {"alpha.jobset.sigs.k8s.io/exclusive-topology": "example.com/rack"}});
    let runtime = torch_runtime(whole_node("node"));
    let exclusive = [with(&runtime, json!({"spec": {"template": {"metadata": metadata}}}))];
    assert_found(&with_nodes(3), &exclusive, "preflight/nodes", "spec.trainer.numNodes");
    assert_silent(&with(&with_nodes(3), json!({"metadata": metadata})), &[runtime]);
}
