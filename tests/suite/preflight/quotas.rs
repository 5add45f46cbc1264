//! A whole job against LimitRanges and quotas, which no dry run of one pod can show.

use serde_json::{Value, json};

use crate::rig::objects::{POD, jobset, jobset_of, replicated_job};
use crate::rig::process::jobgate;
use crate::rig::{items, run, text, with};

fn policy(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "team"}, "spec": spec})
}

fn findings(kind: &str, spec: Value, jobset: &Value) -> Vec<String> {
    findings_among(&[policy(kind, spec)], jobset)
}

/// Each finding of the two rules, as `rule field`.
fn findings_among(given: &[Value], jobset: &Value) -> Vec<String> {
    let facts = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(facts.path(), json!({"apiVersion": "v1", "kind": "List", "items": given}).to_string()).unwrap();
    let ran = run(jobgate().args(["check", "-o", "json", "-", "--facts"]).arg(facts.path()), jobset.to_string());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let all = items(&report["diagnostics"]).iter();
    let ours = all.filter(|found| matches!(text(&found["rule"]), "preflight/quota" | "preflight/limit-range"));
    ours.map(|found| format!("{} {}", text(&found["rule"]), text(&found["field"]))).collect()
}

/// One pod with a claim, and then three Jobs of one pod with a claim each.
fn two_phases() -> Value {
    let claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "fast", "resources": {"requests": {"storage": "2Gi"}}});
    let pod = json!({"volumes": [{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}]});
    let later = json!({"replicas": 3, "dependsOn": [{"name": "fetch", "status": "Complete"}]});
    jobset("demo", json!([replicated_job("fetch", pod.clone()), with(&replicated_job("work", pod), later)]))
}

#[test]
fn phases_add_up_only_for_what_outlasts_a_pod() {
    for (key, enough, too_little) in [
        ("pods", "3", "2"),
        ("count/pods", "4", "3"),
        ("count/jobs.batch", "4", "3"),
        ("persistentvolumeclaims", "4", "3"),
        ("fast.storageclass.storage.k8s.io/requests.storage", "8Gi", "7Gi"),
    ] {
        let under = |hard: &str| findings("ResourceQuota", json!({"hard": {key: hard}}), &two_phases());
        assert_eq!(under(too_little), ["preflight/quota spec.replicatedJobs[1].replicas"], "{key}");
        assert_eq!(under(enough), [""; 0], "{key}");
    }
}

#[test]
fn exclusive_placement_puts_one_pod_of_each_job_across_namespaces() {
    let wide = json!({"replicas": 2, "template": {"spec": {"parallelism": 4, "completions": 4}}});
    let plain = jobset("demo", json!([with(&replicated_job("w", json!({})), wide)]));
    let exclusive =
        with(&plain, json!({"metadata": {"annotations": {"alpha.jobset.sigs.k8s.io/exclusive-topology": "rack"}}}));
    let quota = |pods: u32| json!({"hard": {"pods": pods}, "scopes": ["CrossNamespacePodAffinity"]});
    assert_eq!(findings("ResourceQuota", quota(1), &exclusive), ["preflight/quota spec.replicatedJobs[0].replicas"]);
    assert_eq!(findings("ResourceQuota", quota(2), &exclusive), [""; 0]);
    assert_eq!(findings("ResourceQuota", quota(1), &plain), [""; 0]);
}

#[test]
fn a_range_bounds_the_claims_of_ephemeral_volumes() {
    let under = |max: &str| {
        findings(
            "LimitRange",
            json!({"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": max}}]}),
            &two_phases(),
        )
    };
    let size = "template.spec.template.spec.volumes[0].ephemeral.volumeClaimTemplate.spec.resources.requests[storage]";
    assert_eq!(under("1Gi"), [0, 1].map(|set| format!("preflight/limit-range spec.replicatedJobs[{set}].{size}")));
    assert_eq!(under("2Gi"), [""; 0]);
}

#[test]
fn a_claim_may_be_as_small_as_a_ranges_minimum() {
    let range = |min: &str| json!({"limits": [{"type": "PersistentVolumeClaim", "min": {"storage": min}}]});
    let size = "template.spec.template.spec.volumes[0].ephemeral.volumeClaimTemplate.spec.resources.requests[storage]";
    let both = [0, 1].map(|set| format!("preflight/limit-range spec.replicatedJobs[{set}].{size}"));
    assert_eq!(findings("LimitRange", range("3Gi"), &two_phases()), both);
    assert_eq!(findings("LimitRange", range("2Gi"), &two_phases()), [""; 0]);
}

#[test]
fn a_jobset_needs_one_service() {
    let under = |services: u32| findings("ResourceQuota", json!({"hard": {"services": services}}), &two_phases());
    assert_eq!(under(0), ["preflight/quota spec.network.enableDNSHostnames"]);
    assert_eq!(under(1), [""; 0]);
}

#[test]
fn a_default_request_is_charged_only_if_every_range_is_known() {
    let having_read = |kinds: &[&str]| {
        let given = [
            json!({"apiVersion": "jobgate.dev/v1", "kind": "Snapshot", "metadata": {"name": "facts"}, "read": kinds}),
            policy("ResourceQuota", json!({"hard": {"requests.cpu": 1}})),
            policy("LimitRange", json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": 2}}]})),
        ];
        findings_among(&given, &jobset_of(json!({})))
    };
    assert_eq!(
        having_read(&["resourcequotas", "limitranges"]),
        [format!("preflight/quota {POD}.containers[0].resources")]
    );
    assert_eq!(having_read(&["resourcequotas"]), [""; 0]);
}
