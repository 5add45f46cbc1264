//! Single controls of the Pod Security Standards. `cluster::pod_security` compares whole pods with the API server.

use serde_json::{Value, json};

use crate::rig::objects::{POD, ephemeral_job, jobset_of, pod};
use crate::rig::{stuck, with, yaml};

fn fields_found(level: &str, object: &Value) -> Vec<String> {
    fields_found_among(level, object, &[])
}

fn fields_found_among(level: &str, object: &Value, pods: &[Value]) -> Vec<String> {
    let metadata = json!({"name": "default", "labels": {"pod-security.kubernetes.io/enforce": level}});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let findings = stuck::findings_in(&stuck::check(object, &[&[namespace], pods].concat(), &[]));
    assert!(findings.iter().all(|(rule, _)| rule == "preflight/pod-security"), "{findings:?}");
    findings.into_iter().map(|(_, field)| field).collect()
}

#[test]
fn each_control_names_its_field() {
    let restricted = yaml(
        "{name: c, image: 'i:1', securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]},
          runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}}",
    );
    let jobset = |patch| jobset_of(json!({"containers": [with(&restricted, yaml(patch))]}));
    assert_eq!(fields_found("restricted", &jobset("{}")), [""; 0]);
    for (level, laxer, field, patch) in [
        ("baseline", "privileged", "ports[0].hostPort", "ports: [{containerPort: 80, hostPort: 80}]"),
        ("baseline", "privileged", "livenessProbe.tcpSocket.host", "livenessProbe: {tcpSocket: {host: a, port: 1}}"),
        (
            "baseline",
            "privileged",
            "lifecycle.preStop.httpGet.host",
            "lifecycle: {preStop: {httpGet: {host: a, port: 1}}}",
        ),
        (
            "restricted",
            "baseline",
            "securityContext.capabilities.drop",
            "securityContext: {capabilities: {drop: [KILL]}}",
        ),
        (
            "restricted",
            "baseline",
            "securityContext.allowPrivilegeEscalation",
            "securityContext: {allowPrivilegeEscalation: true}",
        ),
    ] {
        assert_eq!(fields_found(level, &jobset(patch)), [format!("{POD}.containers[0].{field}")]);
        assert_eq!(fields_found(laxer, &jobset(patch)), [""; 0], "{field}");
    }
}

#[test]
fn an_ephemeral_container_is_held_to_the_standard_with_no_pod_in_sight() {
    let job = |privileged: bool| ephemeral_job("trace", json!({"securityContext": {"privileged": privileged}}));
    let field = "spec.template.ephemeralContainers[0].securityContext.privileged";
    assert_eq!(fields_found("baseline", &job(true)), [field]);
    assert_eq!(fields_found("baseline", &job(false)), [""; 0]);
}

#[test]
fn an_ephemeral_container_sets_what_its_pod_does_not() {
    let needed = yaml("{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}");
    let least = yaml("{runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}");
    let found = |of_pod: &Value, own: &Value| {
        let job = ephemeral_job("trace", json!({"securityContext": with(&least, own.clone())}));
        fields_found_among("restricted", &job, &[with(&pod("shop-0"), json!({"spec": {"securityContext": of_pod}}))])
    };
    for key in ["runAsNonRoot", "seccompProfile"] {
        let partial = with(&needed, json!({key: null}));
        assert_eq!(found(&partial, &partial), [format!("spec.template.ephemeralContainers[0].securityContext.{key}")]);
        assert_eq!(found(&partial, &needed), [""; 0], "{key}");
        assert_eq!(found(&needed, &partial), [""; 0], "{key}");
    }
}
