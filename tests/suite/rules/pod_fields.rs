//! The less common fields of a pod template. Each row is one fault, and its twin that has none.

use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says};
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
fn a_hook_sleeps_within_the_grace_period() {
    let sleep = "lifecycle: {preStop: {sleep: {seconds: ?}}}";
    let rows =
        [("lifecycle.preStop.sleep.seconds", sleep, "31", "30"), ("lifecycle.preStop.sleep.seconds", sleep, "-1", "1")];
    in_a_container("container/probes", &rows);
}

#[test]
fn a_probe_names_a_valid_port() {
    let probe = "livenessProbe: {tcpSocket: {port: ?}}";
    let rows = [
        ("livenessProbe.tcpSocket.port", probe, "Web_1", "web-1"),
        ("livenessProbe.tcpSocket.port", probe, "65536", "65535"),
    ];
    in_a_container("container/probes", &rows);
}

#[test]
fn a_probes_settings_have_valid_values() {
    let rows = [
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
fn rejects_a_malformed_windows_user() {
    let (field, user) =
        ("securityContext.windowsOptions.runAsUserName", "securityContext: {windowsOptions: {runAsUserName: '?'}}");
    let names = [(". .", "a.b"), ("a@b", "a b"), (r"a\b\c", r"a\b"), (r".corp\a", r"corp.example\a")];
    in_a_container("container/security-context", &names.map(|(refused, accepted)| (field, user, refused, accepted)));
}

#[test]
fn hugepages_come_with_cpu_or_memory() {
    let limits = "resources: {limits: {hugepages-2Mi: 2Mi, ?: 1Gi}}";
    in_a_container("resources/limits", &[("resources", limits, "ephemeral-storage", "memory")]);
    let overhead = "{runtimeClassName: kata, overhead: {hugepages-2Mi: 2Mi, ?: 1Gi}}";
    in_a_pod("resources/limits", &[("overhead", overhead, "ephemeral-storage", "memory")]);
}

#[test]
fn the_hosts_network_fixes_the_ports() {
    let ports = "{hostNetwork: true, containers: [{name: c, image: 'i:1', ports: [{containerPort: 80, hostPort: ?}]}]}";
    in_a_pod("container/ports", &[("containers[0].ports[0].hostPort", ports, "81", "80")]);
}

#[test]
fn rejects_a_host_name_override_that_cannot_hold() {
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
fn a_projected_file_has_a_relative_path() {
    let item = "volumes: [{name: v, configMap: {name: c, items: [{key: k, ?}]}}]";
    let rows = [
        ("volumes[0].configMap.items[0].path", item, "path: ../a", "path: a/b"),
        ("volumes[0].configMap.items[0].path", item, "path: /a", "path: a"),
    ];
    in_a_pod("pod/volumes", &rows);
}

#[test]
fn a_projected_file_has_a_valid_mode() {
    let item = "volumes: [{name: v, configMap: {name: c, items: [{key: k, ?}]}}]";
    let downward = "volumes: [{name: v, downwardAPI: {defaultMode: ?}}]";
    let rows = [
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

#[test]
fn an_overhead_comes_with_a_runtime_class() {
    in_a_pod("pod/settings", &[("overhead", "{overhead: {cpu: 1}, runtimeClassName: ?}", "null", "kata")]);
}

#[test]
fn a_resolver_option_has_a_name() {
    let rows = [("dnsConfig.options[0].name", "dnsConfig: {options: [{?}]}", "value: '2'", "name: ndots, value: '2'")];
    in_a_pod("pod/dns", &rows);
}

#[test]
fn a_search_domain_is_well_formed() {
    let (domain, search) = ("dnsConfig.searches[0]", "dnsConfig: {searches: ['?']}");
    let rows = [
        (domain, search, "a+b.example", "a_b.example"),
        (domain, search, "aBc.example", "a-c.example."),
        (domain, search, "a_.example", "_a.example"),
        (domain, search, "..", "."),
    ];
    in_a_pod("pod/dns", &rows);
}

#[test]
fn an_operating_system_is_linux_or_windows() {
    let rows = [("os.name", "os: {name: ?}", "Linux", "linux"), ("os.name", "os: {name: ?}", "Windows", "windows")];
    in_a_pod("pod/os", &rows);
}

#[test]
fn a_sysctl_is_well_named() {
    let field = "securityContext.sysctls[0].name";
    let alone = "securityContext: {sysctls: [{name: '?', value: '1'}]}";
    let rows = [
        (field, alone, "net.core.Somaxconn", "net.core.somaxconn"),
        (field, alone, "net..ip_forward", "net/ipv4/ip_forward"),
    ];
    in_a_pod("pod/security-context", &rows);
}

#[test]
fn a_sysctl_leaves_the_node_alone() {
    let field = "securityContext.sysctls[0].name";
    let on_the_network = "{hostNetwork: true, securityContext: {sysctls: [{name: '?', value: '1'}]}}";
    let with_ipc = "{hostIPC: true, securityContext: {sysctls: [{name: '?', value: '1'}]}}";
    let rows = [
        (field, on_the_network, "net.core.somaxconn", "kernel.shmmax"),
        (field, with_ipc, "kernel.shmmax", "net.core.somaxconn"),
        (field, with_ipc, "fs.mqueue.msg_max", "fs.file-max"),
    ];
    in_a_pod("pod/security-context", &rows);
}

fn host_process(of_pod: Option<bool>, own: Option<bool>, host_network: bool) -> Answer {
    let context = |is_set: Option<bool>| is_set.map(|is_set| json!({"windowsOptions": {"hostProcess": is_set}}));
    let containers = [container(json!({"securityContext": context(own)}))];
    let pod = json!({"hostNetwork": host_network, "securityContext": context(of_pod), "containers": containers});
    Offline::on("1.35").create(&jobset_of(pod))
}

#[test]
fn a_host_process_needs_the_hosts_network() {
    for (of_pod, own) in [(Some(true), None), (None, Some(true)), (Some(true), Some(true))] {
        host_process(of_pod, own, true).silent();
        host_process(of_pod, own, false).denied("pod/host", &format!("{POD}.hostNetwork"));
    }
}

#[test]
fn a_container_agrees_with_its_pod_on_being_a_host_process() {
    let field = format!("{POD}.containers[0].securityContext.windowsOptions.hostProcess");
    host_process(Some(true), Some(false), true).denied("pod/host", &field);
    host_process(Some(false), Some(true), true).denied("pod/host", &field);
    host_process(Some(false), None, false).silent();
}

#[test]
fn an_apparmor_profile_has_at_most_4095_characters() {
    let judge = |length: usize| {
        let profile = json!({"type": "Localhost", "localhostProfile": "a".repeat(length)});
        let containers = [container(json!({"securityContext": {"appArmorProfile": profile}}))];
        Offline::on("1.35").create(&jobset_of(json!({"containers": containers})))
    };
    let field = format!("{POD}.containers[0].securityContext.appArmorProfile.localhostProfile");
    judge(4096).denied("container/security-context", &field);
    judge(4095).silent();
}

#[test]
fn from_1_36_a_resize_restarts_no_init_container_but_a_sidecar() {
    let judge = |version: &str, on_resize: &str, own_policy: Option<&str>| {
        let resize = json!([{"resourceName": "cpu", "restartPolicy": on_resize}]);
        let init = container(json!({"resizePolicy": resize, "restartPolicy": own_policy}));
        Offline::on(version).create(&jobset_of(json!({"initContainers": [init]})))
    };
    let field = format!("{POD}.initContainers[0].resizePolicy[0].restartPolicy");
    judge("1.36", "RestartContainer", None).denied("container/policies", &field);
    judge("1.36", "NotRequired", None).silent();
    judge("1.36", "RestartContainer", Some("Always")).silent();
    judge("1.35", "RestartContainer", None).silent();
}

#[test]
fn a_claim_name_that_is_too_long_says_by_how_much() {
    let judge = |length: usize| {
        let name = "a".repeat(length - "-demo".len());
        let spec = yaml("{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
        let policies = json!([{"templates": [{"metadata": {"name": name}, "spec": spec}]}]);
        let mounting = container(json!({"volumeMounts": [{"name": name, "mountPath": "/data"}]}));
        let jobset = jobset_of(json!({"containers": [mounting]}));
        Offline::on("1.35").create(&with(&jobset, json!({"spec": {"volumeClaimPolicies": policies}})))
    };
    let field = "spec.volumeClaimPolicies[0].templates[0].metadata.name";
    assert_says(judge(65).denied("jobset/claims", field), &["remove 2 characters"]);
    judge(63).silent();
}
