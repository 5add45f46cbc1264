//! ConfigMaps, Secrets and claims, as the webhook, `check --live FILE` and a snapshot see them.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, jobset_of, pod};
use crate::rig::process::{Process, jobgate};
use crate::rig::{Ran, eventually, items, run, text, until, with, yaml};

const RULE: &str = "jobset/missing-reference";
const VALUE: &str = "hunter2-hunter2";
const ENCODED: &str = "aHVudGVyMi1odW50ZXIy";

pub fn command(cluster: &Cluster, args: &str, objects: &[&Value]) -> Ran {
    let input: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    run(jobgate().env("KUBECONFIG", cluster.file("kubeconfig")).args(args.split(' ')), input)
}

/// The flag for the admin's kubeconfig, acting as another user.
pub fn acting_as(cluster: &Cluster, user: &str) -> String {
    let mut kubeconfig = yaml(&std::fs::read_to_string(cluster.file("kubeconfig")).unwrap());
    kubeconfig["users"][0]["user"]["as"] = user.into();
    std::fs::write(cluster.file(user), kubeconfig.to_string()).unwrap();
    format!("--kubeconfig={}", cluster.file(user).display())
}

/// In the form of the webhook's warnings, sorted.
pub fn findings(ran: &Ran) -> Vec<String> {
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr));
    let line = |found: &Value| {
        let [field, message, fix, rule] = ["field", "message", "fix", "rule"].map(|key| text(&found[key]));
        format!("{field}: {message}; {fix} [{rule}]")
    };
    let mut lines: Vec<String> = items(&report["diagnostics"]).iter().map(line).collect();
    lines.sort();
    lines
}

fn object(kind: &str, name: &str, rest: Value) -> Value {
    with(&json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}), rest)
}

fn claim(name: &str, class: &str) -> Value {
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("PersistentVolumeClaim", name, json!({"spec": spec}))
}

fn stuck() -> Value {
    jobset_of(yaml(
        "
containers:
  - name: main
    image: busybox:1
    env:
      - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: LR}}}
      - {name: B, valueFrom: {configMapKeyRef: {name: settings, key: blob}}}
      - {name: C, valueFrom: {secretKeyRef: {name: hub, key: password}}}
    envFrom: [{secretRef: {name: wandb}}]
    volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}, {name: c, mountPath: /c}]
volumes:
  - {name: a, configMap: {name: setings}}
  - {name: b, projected: {sources: [{secret: {name: hub, items: [{key: tokens, path: t}]}}]}}
  - {name: c, csi: {driver: example.com, nodePublishSecretRef: {name: store}}}
  - {name: d, persistentVolumeClaim: {claimName: pending}}",
    ))
}

fn healthy() -> Value {
    jobset_of(yaml(
        "
imagePullSecrets: [{name: gone}]
containers:
  - name: main
    image: busybox:1
    env:
      - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: lr}}}
      - {name: B, valueFrom: {configMapKeyRef: {name: settings, key: gone, optional: true}}}
      - {name: C, valueFrom: {secretKeyRef: {name: hub, key: token}}}
    envFrom: [{secretRef: {name: gone, optional: true}}]
    volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]
volumes:
  - {name: a, configMap: {name: settings, items: [{key: blob, path: b}]}}
  - {name: b, projected: {sources: [{configMap: {name: kube-root-ca.crt}}]}}
  - {name: unmounted, secret: {secretName: gone}}
  - {name: d, persistentVolumeClaim: {claimName: classless}}",
    ))
}

#[test]
fn references_are_judged_with_no_secret_given_away() {
    let switches = json!({"config": {"preflight": {"configMaps": true, "secrets": true}}, "log": {"level": "debug"}});
    let (cluster, server) = Cluster::start(switches);
    let warnings = the_webhook_names_each_missing_reference(&cluster);
    let snapshot = no_value_is_shown(&cluster, &server);
    check_agrees_with_the_webhook(&cluster, &snapshot, &warnings);
    an_event_names_no_key_of_a_secret(&cluster);
}

/// Returns the warnings, sorted.
fn the_webhook_names_each_missing_reference(cluster: &Cluster) -> Vec<String> {
    cluster.add_namespace("lab", json!({}));
    let api = cluster.api().within("lab");
    let container = json!({"name": "app", "image": "i", "args": [VALUE], "env": [{"name": "A", "value": VALUE}]});
    for given in [
        object("ConfigMap", "settings", json!({"data": {"lr": VALUE}, "binaryData": {"blob": ENCODED}})),
        object("Secret", "hub", json!({"stringData": {"token": VALUE}})),
        with(&pod("shop"), json!({"spec": {"containers": [container]}})),
        claim("pending", "gone"),
        claim("classless", ""),
    ] {
        cluster.kubectl("apply -n lab -f -", given.to_string()).ok();
    }

    let all_seen =
        || Some(api.dry_run().create(&stuck())).filter(|answer| answer.warnings.concat().contains("mean \"settings"));
    let mut answer = eventually("the watches", all_seen);
    for (field, words) in [
        ("containers[0].env[0].valueFrom.configMapKeyRef.key", "did you mean \"lr\"?"),
        ("containers[0].env[1].valueFrom.configMapKeyRef.key", "binaryData"),
        ("containers[0].env[2].valueFrom.secretKeyRef.key", "add the key, or correct its name"),
        ("containers[0].envFrom[0].secretRef.name", "\"wandb\" does not exist"),
        ("volumes[0].configMap.name", "did you mean \"settings\"?"),
        ("volumes[1].projected.sources[0].secret.items[0].key", "did you mean \"token\"?"),
        ("volumes[2].csi.nodePublishSecretRef.name", "\"store\" does not exist"),
        ("volumes[3].persistentVolumeClaim.claimName", "the StorageClass \"gone\""),
    ] {
        assert_says(answer.warned(RULE, &format!("{POD}.{field}")), &[words]);
    }
    answer.warnings.sort();
    api.dry_run().create(&healthy()).silent();
    answer.warnings
}

/// Returns the snapshot.
fn no_value_is_shown(cluster: &Cluster, server: &Process) -> String {
    let snapshot = command(cluster, "snapshot -n lab", &[]).ok();
    for shown in [&snapshot, &server.output()] {
        assert!(
            [VALUE, ENCODED, "last-applied", "managedFields"].iter().all(|hidden| !shown.contains(hidden)),
            "{shown}"
        );
    }
    snapshot
}

fn check_agrees_with_the_webhook(cluster: &Cluster, snapshot: &str, warnings: &[String]) {
    std::fs::write(cluster.file("facts.json"), snapshot).unwrap();
    let offline = format!("--facts={}", cluster.file("facts.json").display());
    let check = |how: &str, objects: &[&Value]| findings(&command(cluster, &format!("check - -o json {how}"), objects));
    let shipped = object("Secret", "wandb", json!({}));
    for how in ["--live -n lab", &offline] {
        assert_eq!(check(how, &[&stuck()]), warnings, "{how}");
        assert_eq!(check(how, &[&healthy()]), [""; 0], "{how}");
        assert_eq!(check(how, &[&shipped, &stuck()]).len(), warnings.len() - 1, "{how}");
    }
    assert_eq!(check(&format!("{offline} -n other"), &[&stuck()]), [""; 0], "another namespace is unknown");
    assert_eq!(check("-n lab", &[&shipped, &stuck()]), [""; 0], "files prove no absence");

    cluster.grant("reader", "list", "configmaps");
    let partial = command(cluster, &format!("snapshot -n lab {}", acting_as(cluster, "reader")), &[]);
    assert_says(&partial.stderr, &["cannot list secrets"]);
    std::fs::write(cluster.file("facts.json"), partial.ok()).unwrap();
    let of_config_maps: Vec<String> = warnings.iter().filter(|line| line.contains("ConfigMap")).cloned().collect();
    assert_eq!(check(&offline, &[&stuck()]), of_config_maps);
}

fn an_event_names_no_key_of_a_secret(cluster: &Cluster) {
    cluster.add_namespace("keys", json!({}));
    let api = cluster.api().within("keys");
    api.create(&object("Secret", "hub", json!({"stringData": {"payroll-token": VALUE}}))).allowed();
    let jobset = jobset_of(yaml(
        "
containers:
  - name: main
    image: busybox:1
    env:
      - {name: A, valueFrom: {secretKeyRef: {name: hub, key: password}}}
      - {name: B, valueFrom: {secretKeyRef: {name: hub, key: payroll_token}}}
    volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]
volumes:
  - {name: a, secret: {secretName: hub, items: [{key: payroll-tokn, path: t}]}}
  - {name: b, projected: {sources: [{secret: {name: hub, items: [{key: payrol-token, path: t}]}}]}}",
    ));
    until("the watch", || api.dry_run().create(&jobset).warnings.concat().matches("has no key").count() == 4);
    assert_eq!(api.create(&jobset).warnings.concat().matches("payroll-token").count(), 3, "only near misses");

    let fetch = || api.fetch("/apis/events.k8s.io/v1/namespaces/keys/events").allowed().to_string();
    let events = eventually("the Events", || Some(fetch()).filter(|events| events.matches("has no key").count() == 4));
    assert!(!events.contains("payroll-token"), "{events}");
}

#[test]
fn by_default_only_a_live_check_reads_secrets() {
    let (cluster, here) = crate::rig::shared::namespace("no-switches");
    let container = json!({"name": "main", "image": "busybox:1", "envFrom": [{"secretRef": {"name": "gone"}}]});
    let jobset = here(&jobset_of(json!({"containers": [container]})));
    cluster.api().dry_run().create(&jobset).silent();
    for right in ["get secrets", "list configmaps", "create pods"] {
        let asked = format!("auth can-i {right} -n no-switches --as system:serviceaccount:jobgate-system:jobgate");
        assert_eq!(cluster.kubectl(&asked, "").stdout.trim(), "no");
    }
    let found = findings(&command(cluster, "check --live - -o json", &[&jobset]));
    assert_says(&found.concat(), &["envFrom[0].secretRef.name", RULE]);
}
