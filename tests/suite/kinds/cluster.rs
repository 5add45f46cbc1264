//! The recorded cases, all in one cluster with their fleet. The test plays the operators, from the dumps.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::cases;
use crate::rig::cluster::{Api, Cluster};
use crate::rig::process::jobgate;
use crate::rig::stuck::{self, Finding};
use crate::rig::{items, run, text, until, with};

const OPERATORS: [&str; 4] = ["trainer.kubeflow.org", "kubeflow.org", "ray.io", "leaderworkerset.x-k8s.io"];

#[test]
fn every_case_gets_its_answer_in_a_cluster() {
    // A node is otherwise tainted until a controller has seen it.
    let cluster = Cluster::with_flags(|_| "--disable-admission-plugins=TaintNodesByCondition".to_owned());
    let cases = cases::all();
    install_operators_crds(&cluster, &cases);
    cluster.install_crds("jobsets");
    cluster.install_crds("ephemeraljobs");
    cluster.install_crds("kueue");
    cluster.api().create_all(&stuck::fleet());
    cases.iter().flat_map(stuck::given).for_each(|object| stuck::create(cluster.api(), &object));

    let mut wrong = wrong_in_a_live_check(&cluster, &cases);
    wrong.extend(wrong_at_the_webhook(&cluster, &cases));
    wrong.extend(wrong_in_why(&cluster, &cases));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn operators_group(object: &Value) -> Option<&str> {
    text(&object["apiVersion"]).split('/').next().filter(|group| OPERATORS.contains(group))
}

/// Stand-ins that check nothing.
fn install_operators_crds(cluster: &Cluster, cases: &[Value]) {
    let objects = cases.iter().flat_map(|case| items(&case["given"]).iter().chain([&case["object"]]));
    let kinds: BTreeSet<(&str, &str)> = objects
        .filter(|object| operators_group(object).is_some())
        .map(|object| (text(&object["apiVersion"]), text(&object["kind"])))
        .collect();
    for (api_version, kind) in kinds {
        let (group, version) = api_version.split_once('/').unwrap();
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version =
            json!({"name": version, "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema});
        let scope = if kind.starts_with("Cluster") { "Cluster" } else { "Namespaced" };
        let spec =
            json!({"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]});
        let crd = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
        let url = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        cluster.api().send("POST", url, "application/json", &crd).allowed();
    }
}

fn wrong_in_a_live_check(cluster: &Cluster, cases: &[Value]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for case in cases {
        std::fs::write(folder.path().join(format!("{}.json", text(&case["id"]))), case["object"].to_string()).unwrap();
    }
    let mut check = jobgate();
    check.env("KUBECONFIG", cluster.file("kubeconfig")).args(["check", "-o", "json", "--live"]);
    let ran = run(check.arg(folder.path()), "");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    let mut wrong = Vec::new();
    for case in cases {
        let file = format!("/{}.json", text(&case["id"]));
        let own = items(&report["diagnostics"])
            .iter()
            .filter(|found| text(&found["file"]).ends_with(&file) && stuck::is_of_interest(found));
        wrong.extend(cases::wrong_findings(case, &stuck::findings_in(own)).map(|fault| format!("check: {fault}")));
    }
    wrong
}

/// The webhook sees only the operators' kinds. It is taken out again, so that the dumps are stored as they are.
fn wrong_at_the_webhook(cluster: &Cluster, cases: &[Value]) -> Vec<String> {
    cluster.install_chart(json!({"config": {"preflight": {"configMaps": true, "secrets": true}}}));
    let server = cluster.serve(&[]);
    server.await_watches();
    let mut wrong = Vec::new();
    for case in cases.iter().filter(|case| operators_group(&case["object"]).is_some()) {
        let answer = cluster.api().dry_run().create(&case["object"]);
        assert!(answer.is_allowed(), "{answer:#?}");
        let findings: Vec<Finding> = answer.warnings.iter().filter_map(|warning| stuck::finding_in(warning)).collect();
        wrong.extend(cases::wrong_findings(case, &findings).map(|fault| format!("webhook: {fault}")));
    }
    cluster.kubectl("delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all", "").ok();
    let jobset = crate::rig::objects::jobset_of(json!({}));
    until("the webhooks to go", || cluster.api().dry_run().create(&jobset).body["spec"]["network"].is_null());
    wrong
}

/// Each case had the fleet to itself, so its pods are deleted before the next.
fn wrong_in_why(cluster: &Cluster, cases: &[Value]) -> Vec<String> {
    let mut wrong = Vec::new();
    for case in cases {
        let stored = replay(cluster.api(), cases::dump(case));
        let mut why = jobgate();
        why.env("KUBECONFIG", cluster.file("kubeconfig"));
        why.args(["why", &cases::job_name(case), "-n", text(&case["id"]), "-o", "json"]);
        wrong.extend(cases::wrong_answer(case, &run(&mut why, ""), true).map(|fault| format!("why: {fault}")));
        for pod in stored.iter().filter(|object| object["kind"] == "Pod") {
            cluster.api().delete(pod).allowed();
        }
    }
    wrong
}

/// Stores a dump's objects with their status, each after its owner, whose uid is new.
fn replay(api: Api<'_>, mut waiting: Vec<Value>) -> Vec<Value> {
    // A Service needs an address of this cluster.
    waiting.retain(|object| object["kind"] != "Service");
    let (mut new_uids, mut stored) = (HashMap::<String, String>::new(), Vec::new());
    while !waiting.is_empty() {
        let is_waiting = |uid: &Value| waiting.iter().any(|other| other["metadata"]["uid"] == *uid);
        let is_ready = |object: &Value| {
            !is_waiting(&object["metadata"]["ownerReferences"][0]["uid"])
                && !is_waiting(&object["involvedObject"]["uid"])
        };
        let recorded = waiting.remove(waiting.iter().position(is_ready).unwrap());
        // Its times must be in the past, whatever this machine's clock says.
        let long_ago = recorded.to_string().replace("\"2026-", "\"2020-");
        let renamed = new_uids.iter().fold(long_ago, |json, (old, new)| json.replace(old, new));
        let object = store(api, &serde_json::from_str(&renamed).unwrap());
        new_uids.insert(text(&recorded["metadata"]["uid"]).to_owned(), text(&object["metadata"]["uid"]).to_owned());
        stored.push(object);
    }
    stored
}

fn store(api: Api<'_>, recorded: &Value) -> Value {
    let mut object = with(recorded, json!({"metadata": {"uid": null, "resourceVersion": null, "finalizers": null}}));
    if object["kind"] == "Job" {
        // Its selector holds the uid that it had.
        object["spec"]["manualSelector"] = json!(true);
    }
    let created = api.create(&object);
    let stored = if created.code == 409 { api.get(&object) } else { created }.allowed();
    // Creating the pods fills a quota, which would refuse them if it were full already.
    if object["status"].is_object() && !["Namespace", "ResourceQuota"].contains(&text(&object["kind"])) {
        api.set_status(&object, object["status"].clone()).allowed();
    }
    stored
}
