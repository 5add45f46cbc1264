//! PyTorchJob and its siblings, and MPIJob.

use serde_json::{Value, json};

use super::objects::{
    assert_found, assert_noted, assert_silent, hardened, named, object, plain, queued, restricted_namespace, template,
    whole_node,
};
use crate::rig::with;

fn role(replicas: u32, template: Value) -> Value {
    json!({"replicas": replicas, "template": template})
}

fn pytorch_job(roles: Value) -> Value {
    object("kubeflow.org/v1", "PyTorchJob", json!({"pytorchReplicaSpecs": roles}))
}

fn tf_job(roles: Value) -> Value {
    object("kubeflow.org/v1", "TFJob", json!({"tfReplicaSpecs": roles}))
}

fn mpi_job(launcher: Value, workers: Value) -> Value {
    let roles = json!({"Launcher": role(1, launcher), "Worker": workers});
    object("kubeflow.org/v2beta1", "MPIJob", json!({"mpiReplicaSpecs": roles}))
}

#[test]
fn an_mpi_jobs_workers_must_fit_at_once() {
    let job = |workers| mpi_job(plain("mpi"), role(workers, whole_node("mpi")));
    assert_found(&job(5), &[], "preflight/nodes", "spec.mpiReplicaSpecs.Worker.replicas");
    assert_silent(&job(4), &[]);
}

#[test]
fn an_mpi_job_has_no_workers_unless_it_gives_their_number() {
    let too_large = template("mpi", json!({"resources": {"requests": {"cpu": "200"}}}), json!({}));
    let field = "spec.mpiReplicaSpecs.Worker.template.spec.containers[0].resources.requests[cpu]";
    assert_found(&mpi_job(plain("mpi"), role(1, too_large.clone())), &[], "preflight/nodes", field);
    assert_silent(&mpi_job(plain("mpi"), json!({"template": too_large})), &[]);
}

#[test]
fn an_mpi_jobs_pod_may_mount_the_keys_that_the_operator_adds() {
    let job = |volume: &str| {
        let mounts = json!({"volumeMounts": [{"name": volume, "mountPath": "/keys"}]});
        mpi_job(template("mpi", mounts, json!({})), role(1, plain("mpi")))
    };
    let field = "spec.mpiReplicaSpecs.Launcher.template.spec.containers[0].volumeMounts[0].name";
    assert_found(&job("keys"), &[], "container/mounts", field);
    assert_silent(&job("ssh-auth"), &[named("Secret", "other"), named("ConfigMap", "other")]);
}

#[test]
fn a_tf_jobs_chief_counts_with_its_workers() {
    let job = |chief| tf_job(json!({"Chief": role(1, chief), "Worker": role(4, whole_node("tensorflow"))}));
    assert_found(&job(whole_node("tensorflow")), &[], "preflight/nodes", "spec.tfReplicaSpecs");
    assert_silent(&job(plain("tensorflow")), &[]);
}

#[test]
fn only_a_pytorch_jobs_workers_get_an_init_container() {
    let pytorch = pytorch_job(json!({"Master": role(1, hardened("pytorch")), "Worker": role(1, hardened("pytorch"))}));
    assert_found(&pytorch, &[restricted_namespace()], "preflight/pod-security", "spec.pytorchReplicaSpecs.Worker");
    let tf = tf_job(json!({"Master": role(1, hardened("tensorflow")), "Worker": role(1, hardened("tensorflow"))}));
    assert_silent(&tf, &[restricted_namespace()]);
}

#[test]
fn workers_with_no_master_get_no_init_container() {
    assert_silent(&pytorch_job(json!({"Worker": role(2, hardened("pytorch"))})), &[restricted_namespace()]);
}

fn elastic(policy: Value, workers: Value) -> Value {
    with(&pytorch_job(json!({"Worker": workers})), json!({"spec": {"elasticPolicy": policy}}))
}

#[test]
fn an_elastic_job_needs_only_its_minimum() {
    let job = |fewest: u32| elastic(json!({"minReplicas": fewest, "maxReplicas": 8}), role(8, whole_node("pytorch")));
    assert_found(&job(5), &[], "preflight/nodes", "spec.elasticPolicy.minReplicas");
    assert_silent(&job(4), &[]);
}

#[test]
fn an_elastic_job_with_no_minimum_needs_its_maximum() {
    let job = |most: u32| elastic(json!({"maxReplicas": most}), role(8, whole_node("pytorch")));
    assert_found(&job(5), &[], "preflight/nodes", "spec.elasticPolicy.maxReplicas");
    assert_silent(&job(4), &[]);
}

#[test]
fn kueue_counts_every_worker_of_an_elastic_job() {
    let worker = template("pytorch", json!({"resources": {"requests": {"cpu": "1"}}}), json!({}));
    let job = elastic(json!({"minReplicas": 1, "maxReplicas": 4}), role(4, worker));
    let (job_over, small_queue) = queued(&job, "3");
    assert_found(&job_over, &small_queue, "kueue/never-fits", "spec.pytorchReplicaSpecs");
    let (job_within, queue) = queued(&job, "4");
    assert_silent(&job_within, &queue);
}

#[test]
fn a_command_may_use_the_variables_that_the_operator_adds() {
    let job = |argument: &str| {
        pytorch_job(json!({"Master": role(1, template("pytorch", json!({"args": [argument]}), json!({})))}))
    };
    let field = "spec.pytorchReplicaSpecs.Master.template.spec.containers[0].args[0]";
    assert_noted(&job("--nodes=$(WORLD)"), "container/unknown-variable", field);
    assert_silent(&job("--nodes=$(WORLD_SIZE)"), &[]);
}

#[test]
fn a_value_cannot_use_a_variable_that_the_operator_adds_after_it() {
    let env = json!({"env": [{"name": "NODES", "value": "$(WORLD_SIZE)"}]});
    let job = pytorch_job(json!({"Master": role(1, template("pytorch", env, json!({})))}));
    let field = "spec.pytorchReplicaSpecs.Master.template.spec.containers[0].env[0].value";
    assert_found(&job, &[], "container/unknown-variable", field);
}

#[test]
fn the_last_workers_name_must_be_a_host_name() {
    let job = |workers: u32| {
        let job = pytorch_job(json!({"Worker": role(workers, plain("pytorch"))}));
        with(&job, json!({"metadata": {"name": "a".repeat(54)}}))
    };
    assert_found(&job(11), &[], "job/name", "metadata.name");
    assert_silent(&job(10), &[]);
}

#[test]
fn on_the_hosts_network_the_operators_port_needs_a_node_for_each_pod() {
    let job = |workers: u32| {
        let tolerations = json!([{"key": "nvidia.com/gpu", "operator": "Exists"}]);
        let one_gpu = json!({"resources": {"limits": {"nvidia.com/gpu": "1"}}});
        let pod = template(
            "pytorch",
            one_gpu,
            json!({"hostNetwork": true, "dnsPolicy": "ClusterFirstWithHostNet", "tolerations": tolerations}),
        );
        pytorch_job(json!({"Worker": role(workers, pod)}))
    };
    assert_found(&job(5), &[], "preflight/nodes", "spec.pytorchReplicaSpecs.Worker.template.spec.hostNetwork");
    assert_silent(&job(4), &[]);
}

#[test]
fn an_mpi_jobs_own_mount_cannot_be_where_the_keys_go() {
    let mounts = json!({"volumeMounts": [{"name": "keys", "mountPath": "/root/.ssh"}]});
    let worker = template("mpi", mounts, json!({"volumes": [{"name": "keys", "emptyDir": {}}]}));
    let job = mpi_job(plain("mpi"), role(1, worker));
    let field = "spec.mpiReplicaSpecs.Worker.template.spec.containers[0].volumeMounts";
    assert_found(&job, &[], "container/mounts", field);
    assert_silent(&with(&job, json!({"spec": {"sshAuthMountPath": "/home/mpi/.ssh"}})), &[]);
}

#[test]
fn a_launcher_must_be_able_to_finish() {
    let job = |policy: &str| {
        let launcher = json!({"spec": {"mpiReplicaSpecs": {"Launcher": {"restartPolicy": policy}}}});
        with(&mpi_job(plain("mpi"), role(1, plain("mpi"))), launcher)
    };
    assert_found(&job("Always"), &[], "job/restart-policy", "spec.mpiReplicaSpecs.Launcher.restartPolicy");
    assert_silent(&job("Never"), &[]);
}
