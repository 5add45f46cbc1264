//! The ClusterRole that admins bind to those who run the commands.

use serde_json::{Value, json};

use super::{find, objects};
use crate::rig::objects::jobset_of;
use crate::rig::process::jobgate;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{items, run, text, until, yaml};

const NAMESPACE: &str = "reader-role";

/// What stays closed to a viewer of one namespace.
fn is_namespaced(resource: &str) -> bool {
    let listed = SHARED.cluster.kubectl("api-resources --namespaced -o name", "").ok();
    listed.lines().any(|name| name.split('.').next() == Some(resource))
}

#[test]
fn the_role_grants_nothing_in_any_namespace() {
    let all = objects(json!({"config": {"preflight": {"secrets": true, "configMaps": true}}}));
    for rule in items(&find(&all, "ClusterRole", "jobgate-reader")["rules"]) {
        assert!(!is_namespaced(text(&rule["resources"][0])), "{rule}");
        assert_eq!(rule["verbs"], json!(["get", "list"]));
    }
}

#[test]
fn with_the_role_a_viewer_of_one_namespace_reads_every_cluster_wide_kind() {
    let (api, cluster) = (api_in(NAMESPACE), &SHARED.cluster);
    let kubectl = |args: &str| cluster.kubectl(&format!("{args} -n {NAMESPACE}"), "").ok();
    // No controller gathers roles into `view` here. The second is what JobSet's and Kueue's charts add to it.
    kubectl("create rolebinding view --clusterrole system:aggregate-to-view --user viewer");
    kubectl("create role jobs --verb get,list --resource jobsets,localqueues,workloads");
    kubectl("create rolebinding jobs --role jobs --user viewer");
    let jobset = jobset_of(json!({"priorityClassName": "reader-role-missing"}));
    api.create(&jobset).allowed();

    let mut kubeconfig = yaml(&std::fs::read_to_string(cluster.file("kubeconfig")).unwrap());
    kubeconfig["users"][0]["user"]["as"] = json!("viewer");
    let file = cluster.file("viewer.kubeconfig");
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    let command = |args: &str| {
        run(jobgate().env("KUBECONFIG", &file).args(args.split(' ')).args(["-n", NAMESPACE]), jobset.to_string())
    };
    let unread_by_why = || -> Vec<String> {
        let report: Value = serde_json::from_str(&command("why jobset/demo -o json").stdout).unwrap();
        report["unread"].as_object().into_iter().flatten().map(|(kind, _)| kind.clone()).collect()
    };
    let check_finds_the_class_missing = || command("check --live -").stdout.contains("[jobset/missing-reference]");
    let may = |what: &str| cluster.kubectl(&format!("auth can-i --as viewer -n {NAMESPACE} {what}"), "").code == 0;
    until("the view rights", || may("list pods") && may("get jobsets"));
    assert!(unread_by_why().contains(&"nodes".to_owned()) && !check_finds_the_class_missing());
    assert!(command("snapshot").stderr.contains("at the cluster scope"));

    kubectl("create clusterrolebinding reader-role --clusterrole jobgate-reader --user viewer");
    until("the role", || may("list nodes"));
    assert!(check_finds_the_class_missing());
    let unread = unread_by_why();
    assert!(unread.iter().all(|kind| is_namespaced(kind)), "{unread:?}");
    let complaints = command("snapshot").stderr;
    assert!(!complaints.contains("at the cluster scope"), "{complaints}");
}
