//! Rules that move between Kubernetes releases.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::with;

#[test]
fn a_rule_that_was_relaxed_denies_only_on_the_releases_that_have_it() {
    let jobset = jobset_of(json!({"dnsConfig": {"searches": ["_sip.example"]}}));
    let field = format!("{POD}.dnsConfig.searches[0]");
    Offline::on("1.32").create(&jobset).denied("pod/dns", &field);
    Offline::on("1.33").create(&jobset).silent();
    Offline::default().assert_notes(&jobset, None, "pod/dns", &field);
}

#[test]
fn a_field_that_old_releases_drop_is_judged_only_where_it_is_kept() {
    let jobset = jobset_of(json!({"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}));
    let field = format!("{POD}.resources.requests[cpu]");
    Offline::on("1.33").create(&jobset).silent();
    Offline::on("1.34").create(&jobset).denied("resources/limits", &field);
    Offline::default().create(&jobset).warned("resources/limits", &field);
}

#[test]
fn an_unknown_value_is_a_note_on_a_newer_cluster_unless_it_is_a_slip_of_case() {
    let (field, with_policy) = (format!("{POD}.dnsPolicy"), |policy: &str| jobset_of(json!({"dnsPolicy": policy})));
    Offline::on("1.34").create(&with_policy("NodeLocal")).denied("pod/dns", &field);
    Offline::on("1.40").assert_notes(&with_policy("NodeLocal"), None, "pod/dns", &field);
    Offline::on("1.40").create(&with_policy("default")).denied("pod/dns", &field);
}

#[test]
fn a_containers_restart_policy_is_refused_then_dropped_then_checked() {
    let jobset = jobset_of(json!({"containers": [{"name": "a", "image": "i", "restartPolicy": "never"}]}));
    let field = format!("{POD}.containers[0].restartPolicy");
    Offline::on("1.33").create(&jobset).denied("container/policies", &field);
    Offline::on("1.34").create(&jobset).silent();
    Offline::on("1.35").create(&jobset).denied("container/policies", &field);
}

#[test]
fn an_image_volumes_mounts_are_not_judged_before_1_35() {
    let container =
        json!({"name": "a", "image": "i", "volumeMounts": [{"name": "model", "mountPath": "/m", "subPath": "/x"}]});
    let jobset =
        jobset_of(json!({"containers": [container], "volumes": [{"name": "model", "image": {"reference": "m"}}]}));
    Offline::on("1.34").create(&jobset).warned("pod/feature-gate", &format!("{POD}.volumes[0].image"));
    Offline::on("1.35")
        .create(&jobset)
        .denied("container/mounts", &format!("{POD}.containers[0].volumeMounts[0].subPath"));
}

#[test]
fn a_lifecycle_that_is_dropped_whole_is_no_reason_to_deny() {
    let with_lifecycle =
        |lifecycle| jobset_of(json!({"initContainers": [{"name": "a", "image": "i", "lifecycle": lifecycle}]}));
    let field = format!("{POD}.initContainers[0].lifecycle");
    Offline::on("1.34").create(&with_lifecycle(json!({"stopSignal": "SIGINT"}))).warned("container/probes", &field);
    Offline::on("1.34").create(&with_lifecycle(json!({}))).denied("container/probes", &field);
}

fn container(fields: Value) -> Value {
    json!([with(&json!({"name": "a", "image": "i"}), fields)])
}

#[test]
fn what_1_36_changed_is_judged_from_that_release_on() {
    let restarts = |action: &str| json!([{"action": action, "exitCodes": {"operator": "In", "values": [1]}}]);
    let sidecar = container(json!({"restartPolicy": "Always", "restartPolicyRules": restarts("Restart")}));
    let restarting_all =
        container(json!({"restartPolicy": "Never", "restartPolicyRules": restarts("RestartAllContainers")}));
    for (pod, rule, field, refused_in, accepted_in) in [
        (json!({"dnsConfig": {"nameservers": ["010.0.0.1"]}}), "pod/dns", "dnsConfig.nameservers[0]", "1.36", "1.35"),
        (json!({"hostAliases": [{"ip": "::ffff:10.0.0.1"}]}), "pod/dns", "hostAliases[0].ip", "1.36", "1.35"),
        (
            json!({"initContainers": sidecar}),
            "container/policies",
            "initContainers[0].restartPolicyRules",
            "1.35",
            "1.36",
        ),
        (
            json!({"containers": restarting_all}),
            "container/policies",
            "containers[0].restartPolicyRules[0].action",
            "1.35",
            "1.36",
        ),
    ] {
        Offline::on(refused_in).create(&jobset_of(pod.clone())).denied(rule, &format!("{POD}.{field}"));
        Offline::on(accepted_in).create(&jobset_of(pod)).silent();
    }
}

#[test]
fn a_file_key_ref_needs_an_empty_dir() {
    let from_file = container(
        json!({"env": [{"name": "A", "valueFrom": {"fileKeyRef": {"volumeName": "v", "path": "p", "key": "A"}}}]}),
    );
    let volume_name = "containers[0].env[0].valueFrom.fileKeyRef.volumeName";
    let reading =
        |volume| Offline::on("1.35").create(&jobset_of(json!({"containers": from_file, "volumes": [volume]})));
    reading(json!({"name": "v", "emptyDir": {}})).silent();
    reading(json!({"name": "other"})).denied("container/env", &format!("{POD}.{volume_name}"));
    reading(json!({"name": "v", "configMap": {"name": "c"}})).denied("container/env", &format!("{POD}.{volume_name}"));
}

#[test]
fn what_a_gate_may_allow_is_a_note_where_the_gate_exists() {
    for (pod, rule, field) in [
        (
            json!({"tolerations": [{"key": "a", "operator": "Gt", "value": "1"}]}),
            "pod/tolerations",
            "tolerations[0].operator",
        ),
        (json!({"hostUsers": false, "hostNetwork": true}), "pod/host", "hostNetwork"),
    ] {
        Offline::on("1.34").create(&jobset_of(pod.clone())).denied(rule, &format!("{POD}.{field}"));
        Offline::on("1.35").assert_notes(&jobset_of(pod), None, rule, &format!("{POD}.{field}"));
    }
    let grouped = jobset_of(json!({"schedulingGroup": {"podGroupName": "g"}}));
    Offline::on("1.36").create(&grouped).warned("pod/feature-gate", &format!("{POD}.schedulingGroup"));
}
