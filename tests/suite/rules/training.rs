//! Ranks that never meet, and pods that never end.

use serde_json::{Value, json};

use crate::rig::{stuck, text, with, yaml};

/// The JobSet `train`, with two pods in `workers`. Each text is YAML to merge into the container, the pod and the Job.
fn job(container: &str, pod: &str, job: &str) -> Value {
    let container = with(&json!({"name": "main", "image": "i:1"}), yaml(container));
    let template = json!({"spec": with(&json!({"restartPolicy": "Never", "containers": [container]}), yaml(pod))});
    let spec = with(&json!({"parallelism": 2, "completions": 2, "template": template}), yaml(job));
    let sets = json!([{"name": "workers", "template": {"spec": spec}}]);
    json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "train", "namespace": "lab"}, "spec": {"replicatedJobs": sets}})
}

fn running(container: &str) -> Value {
    job(container, "{}", "{}")
}

/// Each finding of these rules, as "severity rule last-key: fix".
fn said_among(object: &Value, given: &[Value]) -> String {
    let all = stuck::check_in_full(object, given, &[]);
    let ours = all
        .iter()
        .filter(|found| text(&found["rule"]).starts_with("training/") || found["rule"] == "container/command");
    let line = |found: &Value| {
        let key = text(&found["field"]).rsplit('.').next().unwrap().to_owned();
        format!("{} {} {key}: {}", text(&found["severity"]), text(&found["rule"]), text(&found["fix"]))
    };
    ours.map(line).collect::<Vec<_>>().join("\n")
}

fn said(object: &Value) -> String {
    said_among(object, &[])
}

fn meeting_at(host: &str) -> String {
    format!("env: [{{name: MASTER_ADDR, value: '{host}'}}]")
}

#[test]
fn an_address_that_is_no_pod_gets_the_right_one() {
    for wrong in [
        "old-workers-0-0.old",
        "train-workers-0-0.workers",
        "train-workers-0-2.train",
        "train-workers-1-0.train",
        "train-worker-0-0.train",
        "train-workers-0.train",
        "train-workers-0-0",
    ] {
        assert_eq!(
            said(&running(&meeting_at(wrong))),
            "warning training/address value: use train-workers-0-0.train",
            "{wrong}"
        );
    }
}

#[test]
fn an_address_that_is_right_or_unknown_is_left_alone() {
    for other in [
        "train-workers-0-1.train",
        "train-workers-0-0.train.lab.svc.cluster.local",
        "etcd-0.etcd",
        "10.0.0.1",
        "localhost",
        "$(JOBSET_NAME)-x-0-0",
    ] {
        assert_eq!(said(&running(&meeting_at(other))), "", "{other}");
    }
}

#[test]
fn an_address_in_a_script_is_read_unless_the_script_computes_it() {
    let script = |line: &str| running(&format!("{}\ncommand: [sh, -c, '{line}']", meeting_at("old-workers-0-0.old")));
    assert!(said(&script("torchrun --master_addr $MASTER_ADDR t.py")).starts_with("warning training/address value"));
    assert_eq!(said(&script("export MASTER_ADDR=$(hostname); torchrun --master_addr $MASTER_ADDR t.py")), "");
}

#[test]
fn an_address_needs_host_names() {
    let object = with(
        &running(&meeting_at("train-workers-0-0.train")),
        json!({"spec": {"network": {"enableDNSHostnames": false}}}),
    );
    assert_eq!(said(&object), "warning training/address value: set enableDNSHostnames to true");
}

#[test]
fn no_finding_quotes_a_value() {
    let found = stuck::check(&running(&meeting_at("hunter2-workers-0-0.hunter2")), &[], &[]);
    assert!(!found.is_empty() && !json!(found).to_string().contains("hunter2"), "{found:?}");
}

#[test]
fn a_launcher_waits_for_as_many_pods_as_run() {
    let nodes = |count: &str| {
        running(&format!("command: [torchrun, '--nnodes={count}', --rdzv-endpoint, 'train-workers-0-0.train:29500']"))
    };
    assert_eq!(said(&nodes("3")), "warning training/size command[1]: set it to 2, or run 3 pods");
    assert_eq!(said(&nodes("1")), "warning training/size command[1]: set it to 2, or run fewer pods");
    assert_eq!(["2", "1:4", "$(COUNT)"].map(|count| said(&nodes(count))), ["", "", ""]);
}

#[test]
fn a_forgotten_count_of_the_job_is_the_field_at_fault() {
    let four = "command: [torchrun, --nnodes, '4']";
    assert_eq!(said(&job(four, "{}", "completions: 4")), "warning training/size parallelism: set parallelism to 4");
    assert_eq!(said(&job(four, "{}", "{completions: 4, parallelism: 4}")), "");
}

#[test]
fn each_process_needs_a_gpu() {
    let with_gpus =
        |setting: &str| job(&format!("{setting}\nresources: {{limits: {{nvidia.com/gpu: 4}}}}"), "hostIPC: true", "{}");
    assert_eq!(
        said(&with_gpus("args: [--nproc_per_node=8]")),
        "warning training/size args[0]: set it to 4, or request 8 GPUs"
    );
    assert_eq!(
        said(&with_gpus("env: [{name: WORLD_SIZE, value: '16'}]")),
        "warning training/size value: set it to 8, or run 4 pods"
    );
    assert_eq!(
        said(&with_gpus("args: [--nproc_per_node=4]")) + &said(&with_gpus("env: [{name: WORLD_SIZE, value: '8'}]")),
        ""
    );
}

#[test]
fn pods_fill_their_tpu_slice() {
    let on = |topology: &str| {
        job(
            "resources: {limits: {google.com/tpu: 4}}",
            &format!("nodeSelector: {{cloud.google.com/gke-tpu-topology: {topology}}}"),
            "{}",
        )
    };
    assert!(said(&on("4x4")).starts_with("warning training/size parallelism: run 4 pods for each slice"));
    assert_eq!(said(&on("2x2x2")), "");
}

#[test]
fn the_host_network_needs_cluster_dns_only_for_a_peers_name() {
    let on_the_host = |host: &str| job(&meeting_at(host), "hostNetwork: true", "{}");
    assert_eq!(
        said(&on_the_host("train-workers-0-0.train")),
        "warning training/dns dnsPolicy: set dnsPolicy: ClusterFirstWithHostNet"
    );
    assert_eq!(said(&on_the_host("10.0.0.1")), "");
}

#[test]
fn a_policy_must_let_the_ranks_meet() {
    let under = |spec: &str| {
        let policy =
            json!({"kind": "NetworkPolicy", "metadata": {"name": "closed", "namespace": "lab"}, "spec": yaml(spec)});
        said_among(&running(&meeting_at("train-workers-0-0.train:29500")), &[policy])
    };
    for closed in [
        "podSelector: {}",
        "ingress: [{ports: [{port: 80}]}]",
        "ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]",
    ] {
        assert!(
            under(closed)
                .starts_with("warning training/network-policy metadata: add a NetworkPolicy that allows all ports"),
            "{closed}"
        );
    }
    assert!(under("{policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}").contains("port 53"));
    for open in [
        "ingress: [{from: [{podSelector: {}}]}]",
        "podSelector: {matchLabels: {app: web}}",
        "{policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}, {ports: [{port: 53}]}]}",
    ] {
        assert_eq!(under(open), "", "{open}");
    }
}

#[test]
fn a_mesh_is_a_note_unless_the_pods_opt_out() {
    let namespace =
        [json!({"kind": "Namespace", "metadata": {"name": "lab", "labels": {"istio-injection": "enabled"}}})];
    assert!(said_among(&running("{}"), &namespace).starts_with("note training/sidecar metadata"));
    assert_eq!(
        said_among(&job("{}", "{}", "template: {metadata: {labels: {sidecar.istio.io/inject: 'false'}}}"), &namespace),
        ""
    );
}

#[test]
fn shared_memory_fits_in_the_memory_limit() {
    let container = "{resources: {limits: {memory: 8Gi}}, volumeMounts: [{name: shm, mountPath: /dev/shm}]}";
    let of = |size: &str| {
        job(container, &format!("volumes: [{{name: shm, emptyDir: {{medium: Memory, sizeLimit: {size}}}}}]"), "{}")
    };
    assert!(said(&of("9Gi")).starts_with("note training/shared-memory sizeLimit"));
    assert_eq!(said(&of("8Gi")), "");
}

#[test]
fn a_variable_needs_a_shell_or_brackets() {
    let command = |words: &str| said(&running(&format!("command: {words}")));
    assert_eq!(
        command("[python, '--rank=$JOB_COMPLETION_INDEX']"),
        "warning container/command command[1]: write it as $(NAME)"
    );
    for fine in [
        "[sh, -c, 'python --rank=$JOB_COMPLETION_INDEX']",
        "[python, '--rank=$(JOB_COMPLETION_INDEX)']",
        "[python, 'dir=${model.dir}']",
        "['/opt/my tools/run']",
    ] {
        assert_eq!(command(fine), "", "{fine}");
    }
}

#[test]
fn a_command_line_is_split_only_if_it_needs_no_shell() {
    let fix_for = |line: &str| said(&running(&format!("command: ['{line}']")));
    assert!(fix_for("python a.py").ends_with("make each word an entry of the list"));
    for line in ["DEBUG=1 python a.py", "exec python a.py", "source run.sh", "cd x && python a.py"] {
        assert!(fix_for(line).ends_with("before it in the list"), "{line}");
    }
}

#[test]
fn a_script_is_read_as_far_as_it_is_certain() {
    let of = |script: &str| {
        said(&job(
            &format!("{{command: [sh, -c, \"{script}\"], resources: {{limits: {{nvidia.com/gpu: 1}}}}}}"),
            "{}",
            "{}",
        ))
    };
    assert!(of("N=3; torchrun --nnodes=$N a.py").contains("set it to 2"));
    assert!(of("accelerate launch --num_machines 2 --num_processes 16").contains("set it to 2"));
    for unsure in [
        "N=3; N=2; torchrun --nnodes=$N",
        "cat <<END\\ntorchrun --nnodes=3\\nEND",
        "torchrun --nproc_per_node=9 a.py --backend gloo",
        "python a.py --num_processes 16",
    ] {
        assert_eq!(of(unsure), "", "{unsure}");
    }
}

#[test]
fn a_lone_pod_may_name_itself_without_the_subdomain() {
    assert_eq!(said(&job(&meeting_at("train-workers-0-0"), "{}", "{parallelism: 1, completions: 1}")), "");
}

#[test]
fn an_address_is_corrected_throughout_its_script() {
    let script = |host: &str| format!("until nslookup {host}; do sleep 1; done; torchrun --rdzv-endpoint={host}:29500");
    let found = stuck::check(&running(&format!("command: [sh, -c, '{}']", script("train-workers-0.train"))), &[], &[]);
    assert_eq!(found[0]["edits"][0]["value"], script("train-workers-0-0.train"));
}
