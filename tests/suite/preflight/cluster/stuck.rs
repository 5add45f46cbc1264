//! The stuck cases, all in one cluster with their fleet.

use serde_json::{Value, json};

use crate::rig::cluster::Cluster;
use crate::rig::process::jobgate;
use crate::rig::stuck::{self, Finding};
use crate::rig::{items, run, text};

#[test]
fn exactly_the_foreseeable_cases_are_named_in_a_cluster() {
    // A node is otherwise tainted until a controller has seen it.
    let cluster = Cluster::with_flags(|_| "--disable-admission-plugins=TaintNodesByCondition".to_owned());
    cluster.install_crds(".yaml");
    let (api, cases) = (cluster.api(), stuck::cases());
    api.create_all(&stuck::fleet());
    cases.iter().flat_map(stuck::given).for_each(|object| stuck::create(api, &object));
    cluster.install_chart(json!({"config": {"preflight": {"configMaps": true, "secrets": true}}}));
    let server = cluster.serve(&[]);
    server.await_watches();

    let mut wrong = Vec::new();
    for case in &cases {
        let answer = api.dry_run().create(&case["object"]);
        assert!(answer.is_allowed(), "{answer:#?}");
        // Pod Security warns of nothing in a JobSet, so every warning is jobgate's.
        let findings: Vec<Finding> = answer.warnings.iter().filter_map(|warning| stuck::finding_in(warning)).collect();
        wrong.extend(stuck::wrong_findings(case, &findings, false).map(|fault| format!("webhook: {fault}")));
    }

    let folder = tempfile::tempdir().unwrap();
    for case in &cases {
        std::fs::write(folder.path().join(format!("{}.json", text(&case["id"]))), case["object"].to_string()).unwrap();
    }
    let mut check = jobgate();
    check.env("KUBECONFIG", cluster.file("kubeconfig")).args(["check", "-o", "json", "--live", "--rehearse"]);
    let ran = run(check.arg(folder.path()), "");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    for case in &cases {
        let file = format!("/{}.json", text(&case["id"]));
        let own = items(&report["diagnostics"])
            .iter()
            .filter(|found| text(&found["file"]).ends_with(&file) && stuck::is_of_interest(found));
        wrong.extend(
            stuck::wrong_findings(case, &stuck::findings_in(own), true).map(|fault| format!("rehearsal: {fault}")),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(items(&api.fetch("/apis/batch/v1/jobs").allowed()["items"]).is_empty(), "a rehearsal stores nothing");
}
