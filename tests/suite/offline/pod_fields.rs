//! The less common fields of a pod template. Each row is one fault, and its twin that has none.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{JOB, POD, jobset, jobset_of, replicated_job};
use crate::rig::{with, yaml};

/// The field, some YAML with a `?` in it, the value there that is refused, and one that is not.
type Row = (&'static str, &'static str, &'static str, &'static str);

#[track_caller]
fn assert_twins(rule: &str, base: &str, build: fn(Value) -> Value, rows: &[Row]) {
    for (field, template, refused, accepted) in rows {
        let judge = |value| Offline::on("1.35").create(&build(yaml(&template.replace('?', value))));
        judge(refused).denied(rule, &format!("{base}.{field}"));
        judge(accepted).silent();
    }
}

#[track_caller]
fn in_a_pod(rule: &str, rows: &[Row]) {
    assert_twins(rule, POD, jobset_of, rows);
}

fn container(patch: Value) -> Value {
    with(&json!({"name": "c", "image": "i:1"}), patch)
}

#[track_caller]
fn in_a_container(rule: &str, rows: &[Row]) {
    let build = |patch| jobset_of(json!({"containers": [container(patch)]}));
    assert_twins(rule, &format!("{POD}.containers[0]"), build, rows);
}

#[test]
fn probes_and_hooks_name_a_port_and_sleep_within_the_grace_period() {
    let (sleep, probe) = ("lifecycle: {preStop: {sleep: {seconds: ?}}}", "livenessProbe: {tcpSocket: {port: ?}}");
    let rows = [
        ("lifecycle.preStop.sleep.seconds", sleep, "31", "30"),
        ("lifecycle.preStop.sleep.seconds", sleep, "-1", "1"),
        ("livenessProbe.tcpSocket.port", probe, "Web_1", "web-1"),
        ("livenessProbe.tcpSocket.port", probe, "65536", "65535"),
        ("livenessProbe.successThreshold", "livenessProbe: {grpc: {port: 1}, successThreshold: ?}", "2", "1"),
        ("startupProbe.periodSeconds", "startupProbe: {grpc: {port: 1}, periodSeconds: ?}", "-1", "0"),
        ("startupProbe.httpGet.scheme", "startupProbe: {httpGet: {port: 1, scheme: ?}}", "https", "HTTPS"),
    ];
    in_a_container("container/probes", &rows);
}

#[test]
fn only_a_sidecar_among_init_containers_has_a_lifecycle() {
    let judge = |patch| Offline::on("1.34").create(&jobset_of(json!({"initContainers": [container(yaml(patch))]})));
    let field = format!("{POD}.initContainers[0].lifecycle");
    judge("lifecycle: {preStop: {exec: {command: [a]}}}").denied("container/probes", &field);
    judge("lifecycle: {stopSignal: SIGINT}").warned("container/probes", &field);
    judge("{restartPolicy: Always, lifecycle: {preStop: {exec: {command: [a]}}}}").silent();
}

#[test]
fn a_field_reference_is_to_version_1() {
    let variable = "env: [{name: A, valueFrom: {fieldRef: {apiVersion: ?, fieldPath: metadata.name}}}]";
    in_a_container("container/env", &[("env[0].valueFrom.fieldRef.apiVersion", variable, "v2", "v1")]);
}

#[test]
fn a_windows_user_has_a_name_and_at_most_one_domain() {
    let (field, user) =
        ("securityContext.windowsOptions.runAsUserName", "securityContext: {windowsOptions: {runAsUserName: '?'}}");
    let names = [(". .", "a.b"), ("a@b", "a b"), (r"a\b\c", r"a\b"), (r".corp\a", r"corp.example\a")];
    in_a_container("container/security-context", &names.map(|(refused, accepted)| (field, user, refused, accepted)));
}

#[test]
fn hugepages_come_with_cpu_or_memory() {
    let limits = "resources: {limits: {hugepages-2Mi: 2Mi, ?: 1Gi}}";
    in_a_container("resources/limits", &[("resources", limits, "ephemeral-storage", "memory")]);
}

#[test]
fn the_hosts_network_fixes_ports_and_the_host_name() {
    let ports = "{hostNetwork: true, containers: [{name: c, image: 'i:1', ports: [{containerPort: 80, hostPort: ?}]}]}";
    in_a_pod("container/ports", &[("containers[0].ports[0].hostPort", ports, "81", "80")]);
    let rows = [
        ("hostnameOverride", "{hostnameOverride: a, hostNetwork: ?}", "true", "false"),
        ("hostnameOverride", "{hostnameOverride: a, setHostnameAsFQDN: ?}", "true", "false"),
        ("hostnameOverride", "hostnameOverride: ?", "a_b", "a.b"),
    ];
    in_a_pod("pod/dns", &rows);
}

#[test]
fn a_node_field_is_matched_against_one_name() {
    let term = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: ?}]}]}}}";
    let field = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution\
                 .nodeSelectorTerms[0].matchFields[0].values";
    in_a_pod("pod/affinity", &[(field, term, "[a, b]", "[a]")]);
}

#[test]
fn projected_files_have_a_relative_path_and_a_mode() {
    let item = "volumes: [{name: v, configMap: {name: c, items: [{key: k, ?}]}}]";
    let downward = "volumes: [{name: v, downwardAPI: {defaultMode: ?}}]";
    let rows = [
        ("volumes[0].configMap.items[0].path", item, "path: ../a", "path: a/b"),
        ("volumes[0].configMap.items[0].path", item, "path: /a", "path: a"),
        ("volumes[0].configMap.items[0].mode", item, "path: a, mode: 512", "path: a, mode: 511"),
        ("volumes[0].downwardAPI.defaultMode", downward, "512", "511"),
    ];
    in_a_pod("pod/volumes", &rows);
}

#[test]
fn a_claims_source_with_no_group_is_another_claim() {
    let claim = "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], \
                 resources: {requests: {storage: 1Gi}}, dataSourceRef: {name: a, ?}}}}}]";
    let field = "volumes[0].ephemeral.volumeClaimTemplate.spec.dataSourceRef.kind";
    let twins = ["kind: PersistentVolumeClaim", "kind: VolumeSnapshot, apiGroup: snapshot.storage.k8s.io"];
    in_a_pod("pod/claim-spec", &twins.map(|accepted| (field, claim, "kind: VolumeSnapshot", accepted)));
}

#[test]
fn a_deletion_cost_is_a_plain_32_bit_number() {
    let build = |metadata| {
        let template = json!({"template": {"spec": {"template": {"metadata": metadata}}}});
        jobset("demo", json!([with(&replicated_job("w", json!({})), template)]))
    };
    let field = "annotations[controller.kubernetes.io/pod-deletion-cost]";
    let cost = "annotations: {controller.kubernetes.io/pod-deletion-cost: '?'}";
    let rows = [("2147483648", "2147483647"), ("+1", "-1"), ("01", "0")].map(|(bad, good)| (field, cost, bad, good));
    assert_twins("pod/settings", &format!("{JOB}.template.metadata"), build, &rows);
}

#[test]
fn a_priority_that_is_set_by_hand_is_doubted() {
    let judge = |pod| Offline::default().create(&jobset_of(yaml(pod)));
    judge("priority: 5").warned("pod/settings", &format!("{POD}.priority"));
    judge("preemptionPolicy: Never").warned("pod/settings", &format!("{POD}.preemptionPolicy"));
    judge("{priority: 0, preemptionPolicy: PreemptLowerPriority}").silent();
    judge("{priority: 5, priorityClassName: high}").silent();
}
