//! The chart's values for managed clusters, and life beside another webhook.

use serde_json::{Value, json};

use super::{find, objects, template};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, jobset_of, pod};
use crate::rig::process::jobgate;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{items, run, text, until, with};

fn spec_of(all: &[Value], deployment: &str) -> Value {
    find(all, "Deployment", deployment)["spec"]["template"]["spec"].clone()
}

fn has_arg(spec: &Value, arg: &str) -> bool {
    items(&spec["containers"][0]["args"]).contains(&json!(arg))
}

#[test]
fn ports_move_together_in_every_object() {
    let on = json!({"enabled": true});
    let ports = json!({"webhook": 10250, "admin": 9090});
    let all = objects(json!({"ports": ports, "reconciler": on, "networkPolicy": on, "serviceMonitor": on}));
    let server = spec_of(&all, "jobgate");
    assert!(has_arg(&server, "--listen=[::]:10250") && has_arg(&server, "--admin-listen=[::]:9090"));
    assert!(has_arg(&spec_of(&all, "jobgate-reconciler"), "--admin-listen=[::]:9090"));
    assert_eq!(server["containers"][0]["ports"][0], json!({"name": "https", "containerPort": 10250}));
    assert_eq!(find(&all, "Service", "jobgate")["spec"]["ports"][0]["targetPort"], "https");
    let ingress = &find(&all, "NetworkPolicy", "jobgate")["spec"]["ingress"];
    assert_eq!(*ingress, json!([{"ports": [{"port": 9090}]}, {"ports": [{"port": 10250}]}]));
    let rendered = json!(all).to_string();
    // Not the bare numbers, which a checksum may hold.
    assert!(!rendered.contains(":8443") && !rendered.contains(":8081"));
}

#[test]
fn ports_that_cannot_be_bound_are_refused() {
    template(json!({"ports": {"webhook": 8081}})).failed_with(&["must differ"]);
    template(json!({"hostNetwork": true, "ports": {"webhook": 10250}})).failed_with(&["ports.webhook", "kubelet"]);
    template(json!({"hostNetwork": true, "ports": {"admin": 80}})).failed_with(&["ports.admin", "1024"]);
}

#[test]
fn a_low_port_is_open_to_the_pod_under_restricted_pod_security() {
    let sysctls = |spec: &Value| spec["securityContext"]["sysctls"].clone();
    assert_eq!(sysctls(&spec_of(&objects(json!({})), "jobgate")), Value::Null);
    let spec = spec_of(&objects(json!({"ports": {"webhook": 443}})), "jobgate");
    assert_eq!(sysctls(&spec), json!([{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}]));
    SHARED.cluster.add_namespace("low-port", json!({"pod-security.kubernetes.io/enforce": "restricted"}));
    let spec = with(&spec, json!({"serviceAccountName": "default"}));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "jobgate"}, "spec": spec});
    SHARED.cluster.api().within("low-port").dry_run().create(&pod).silent();
}

fn admitted_on_the_hosts_network(namespace: &'static str, name: &str) -> Value {
    let all = objects(json!({"hostNetwork": true, "reconciler": {"enabled": true}}));
    let api = api_in(namespace).dry_run();
    api.create(&with(find(&all, "Deployment", name), json!({"metadata": {"namespace": null}}))).allowed()["spec"].take()
}

#[test]
fn on_the_hosts_network_a_rollout_needs_no_spare_node() {
    let server = admitted_on_the_hosts_network("host-network", "jobgate");
    assert_eq!(server["template"]["spec"]["hostNetwork"], true);
    assert_eq!(server["template"]["spec"]["dnsPolicy"], "ClusterFirstWithHostNet");
    assert_eq!(server["strategy"]["rollingUpdate"], json!({"maxUnavailable": 1, "maxSurge": 0}));
}

#[test]
fn the_reconciler_stays_off_the_hosts_network() {
    let reconciler = admitted_on_the_hosts_network("host-reconciler", "jobgate-reconciler");
    assert_eq!(reconciler["template"]["spec"]["hostNetwork"], Value::Null);
    assert_eq!(reconciler["strategy"]["rollingUpdate"], json!({"maxUnavailable": 0, "maxSurge": 1}));
}

#[test]
fn on_the_hosts_network_the_admin_port_is_on_loopback_until_it_is_scraped() {
    for (values, address, probed) in [
        (json!({}), "127.0.0.1", json!("127.0.0.1")),
        (json!({"hostMetrics": true}), "$(POD_IP)", Value::Null),
        (json!({"serviceMonitor": {"enabled": true}}), "$(POD_IP)", Value::Null),
    ] {
        let spec = spec_of(&objects(with(&values, json!({"hostNetwork": true}))), "jobgate");
        let container = &spec["containers"][0];
        assert!(has_arg(&spec, &format!("--admin-listen={address}:8081")), "{values}");
        assert_eq!(items(&container["env"]).iter().any(|variable| variable["name"] == "POD_IP"), probed.is_null());
        for probe in ["readinessProbe", "livenessProbe"] {
            assert_eq!(container[probe]["httpGet"]["host"], probed, "{values}");
        }
    }
}

#[test]
fn annotations_reach_both_configurations_beside_cert_managers() {
    let annotations = json!({"admissions.enforcer/disabled": true});
    let all = objects(json!({"webhooks": {"annotations": annotations}, "tls": {"mode": "certManager"}}));
    let expected = json!({"admissions.enforcer/disabled": "true", "cert-manager.io/inject-ca-from": "gate/jobgate"});
    for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
        assert_eq!(find(&all, kind, "jobgate")["metadata"]["annotations"], expected);
    }
}

#[test]
fn failing_closed_for_pods_stops_only_a_jobsets_pods() {
    let cluster = Cluster::bare();
    cluster.install_chart(json!({"webhooks": {"podFailurePolicy": "Fail"}}));
    cluster.add_namespace("team", json!({"jobgate.dev/batch-jobs": "enabled"}));
    let api = cluster.api().within("team").dry_run();
    let member = with(&pod("member"), json!({"metadata": {"labels": {"jobset.sigs.k8s.io/jobset-name": "train"}}}));
    until("the pod to be refused", || text(&api.create(&member).body["message"]).contains("jobset-pods.jobgate.dev"));
    api.create(&pod("stranger")).silent();

    let template = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]}});
    let job =
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": {"template": template}});
    api.create(&job).silent();
}

#[test]
fn a_denial_that_another_webhook_may_hide_can_still_be_found() {
    let (api, cluster) = (api_in("two-webhooks"), &SHARED.cluster);
    // It has no caBundle, so it refuses whatever it is called for.
    let rival = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "rival"},
        "webhooks": [{
            "name": "rival.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": format!("https://127.0.0.1:{}/validate", cluster.webhook_port)},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "two-webhooks"}},
            "rules": [{"apiGroups": ["jobset.x-k8s.io"], "apiVersions": ["*"], "resources": ["jobsets"], "operations": ["CREATE"]}],
        }],
    });
    cluster.kubectl("create -f -", rival.to_string()).ok();
    until("the other webhook", || !api.dry_run().create(&jobset_of(json!({}))).is_allowed());

    let faulty = with(&jobset_of(json!({"hostname": "Not_A_Name"})), json!({"metadata": {"name": "hidden"}}));
    assert!(!api.create(&faulty).is_allowed());
    let field = format!("{POD}.hostname");
    let is_ours = |line: &Value| line["name"] == "hidden" && text(&line["violations"]).contains(&field);
    until("the log line", || SHARED.server.logged("checked").iter().any(is_ours));
    let mut check = jobgate();
    check
        .args(["check", "--live", "-", "-n", "two-webhooks", "-o", "json", "--kubeconfig"])
        .arg(cluster.file("kubeconfig"));
    assert_says(&run(&mut check, faulty.to_string()).stdout, &[&field]);
}
