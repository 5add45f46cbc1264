//! The store of facts, as the webhook, `check --live` and `check --facts` each fill it.

use serde_json::{Value, json};

use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::process::{Process, jobgate};
use crate::rig::shared::namespace;
use crate::rig::{eventually, items, run, text, until, with};

fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    with(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}), rest)
}

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

/// One object of each kind that pods name, all called `name`.
fn named_objects(name: &str) -> [Value; 5] {
    [
        object("v1", "ServiceAccount", name, json!({})),
        object("v1", "PersistentVolumeClaim", name, json!({"spec": claim_spec()})),
        object("scheduling.k8s.io/v1", "PriorityClass", name, json!({"value": 1})),
        object("node.k8s.io/v1", "RuntimeClass", name, json!({"handler": "runsc"})),
        object("storage.k8s.io/v1", "StorageClass", name, json!({"provisioner": "example.com/disk"})),
    ]
}

fn naming(name: &str) -> Value {
    let scratch = json!({"volumeClaimTemplate": {"spec": with(&claim_spec(), json!({"storageClassName": name}))}});
    let volumes =
        json!([{"name": "a", "persistentVolumeClaim": {"claimName": name}}, {"name": "b", "ephemeral": scratch}]);
    let pod =
        json!({"serviceAccountName": name, "priorityClassName": name, "runtimeClassName": name, "volumes": volumes});
    with(&jobset_of(pod), json!({"metadata": {"name": name}}))
}

#[test]
fn every_source_of_facts_gives_the_same_findings() {
    let (cluster, here) = namespace("three-ways");
    let kueue = |kind: &str, spec: Value| object("kueue.x-k8s.io/v1beta2", kind, "three-ways", json!({"spec": spec}));
    let queues = [
        kueue("LocalQueue", json!({"clusterQueue": "three-ways"})),
        kueue("ClusterQueue", json!({"stopPolicy": "Hold", "namespaceSelector": {}})),
    ];
    let given = named_objects("three-ways").into_iter().chain(queues);
    cluster.api().create_all(&given.map(|object| here(&object)).collect::<Vec<_>>());
    let queued = json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "three-ways"}}});

    let mut of_the_webhook = cluster.api().create(&here(&with(&naming("three-wais"), queued))).warnings;
    cluster.api().create(&here(&naming("three-ways"))).silent();
    of_the_webhook.sort();
    assert_eq!(of_the_webhook.len(), 6, "{of_the_webhook:#?}");

    let of_check = |args: &str, input: &str| {
        let mut command = jobgate();
        command.env("KUBECONFIG", cluster.file("kubeconfig")).args(["check", "-o", "json", "-n", "three-ways"]);
        let report: Value = serde_json::from_str(&run(command.args(args.split(' ')), input).stdout).unwrap();
        let line = |found: &Value| {
            let [field, message, fix, rule] = ["field", "message", "fix", "rule"].map(|key| text(&found[key]));
            format!("{field}: {message}; {fix} [{rule}]")
        };
        let mut lines: Vec<String> = items(&report["diagnostics"]).iter().map(line).collect();
        lines.sort();
        lines
    };
    assert_eq!(of_check("--live", ""), of_the_webhook);

    let dump = cluster.file("three-ways.yaml");
    let kinds = "serviceaccounts,pvc,priorityclasses,runtimeclasses,storageclasses,localqueues,clusterqueues";
    std::fs::write(&dump, cluster.kubectl(&format!("get {kinds} -n three-ways -o yaml"), "").ok()).unwrap();
    let jobsets = cluster.kubectl("get jobsets -n three-ways -o yaml", "").ok();
    assert_eq!(of_check(&format!("- --facts {}", dump.display()), &jobsets), of_the_webhook);
}

fn audit_log(cluster: &Cluster) -> String {
    std::fs::read_to_string(cluster.file("audit.log")).unwrap()
}

#[test]
fn the_watches_work_with_one_right_missing() {
    let cluster = Cluster::with_flags(|state| {
        let rule = json!({"level": "Metadata", "users": ["system:serviceaccount:jobgate-system:jobgate"], "verbs": ["get", "create"]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        std::fs::write(state.join("audit.json"), policy.to_string()).unwrap();
        format!("--audit-policy-file={0}/audit.json --audit-log-path={0}/audit.log", state.display())
    });
    cluster.install_crds("jobs");
    cluster.install_chart(json!({}));
    cluster.revoke("jobgate", "priorityclasses", "list");
    cluster.api().create_all(&named_objects("there"));
    let server = cluster.serve(&[]);

    only_the_forbidden_kind_is_hidden(&cluster);
    a_healthy_jobset_costs_no_call(&cluster);
    a_right_that_comes_later_is_noticed(&cluster, &server);
}

fn only_the_forbidden_kind_is_hidden(cluster: &Cluster) {
    let missing = || Some(cluster.api().dry_run().create(&naming("gone"))).filter(|answer| answer.warnings.len() == 4);
    let answer = eventually("the watches", missing);
    answer.warned(
        "jobset/missing-reference",
        &format!("{POD}.volumes[1].ephemeral.volumeClaimTemplate.spec.storageClassName"),
    );
    assert!(!answer.warnings.concat().contains("PriorityClass"));
    assert!(audit_log(cluster).contains("serviceaccounts/gone"), "what a watch lacks is confirmed");
}

fn a_healthy_jobset_costs_no_call(cluster: &Cluster) {
    cluster.api().create(&naming("there")).silent();
    assert!(!audit_log(cluster).contains("/there"));
}

fn a_right_that_comes_later_is_noticed(cluster: &Cluster, server: &Process) {
    let forbidden = |kind: &str| server.metric(&format!("jobgate_watch_forbidden{{kind=\"{kind}\"}}"));
    assert_eq!([forbidden("PriorityClass"), forbidden("RuntimeClass")], [1, 0]);
    cluster.grant("system:serviceaccount:jobgate-system:jobgate", "list", "priorityclasses");
    until("the right to be noticed", || forbidden("PriorityClass") == 0);
    cluster
        .api()
        .dry_run()
        .create(&naming("gone"))
        .warned("jobset/missing-reference", &format!("{POD}.priorityClassName"));
    assert_eq!(server.logged("no permission to read this kind, so the rules that need it are skipped").len(), 1);
}
