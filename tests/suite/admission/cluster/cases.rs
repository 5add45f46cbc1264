//! Every recorded case through a real API server.

use serde_json::json;

use crate::rig::answer::GATES_OFF;
use crate::rig::cluster::Cluster;
use crate::rig::{cases, items, read, text, with, wrong_verdict, yaml};

#[test]
fn every_case_gets_its_recorded_answer() {
    let (cluster, _server) = Cluster::start(json!({"config": yaml(GATES_OFF)}));
    let (api, denials) = (
        cluster.api(),
        read("tests/fixtures/cases/denials.txt") + &read("tests/fixtures/cases/denials-with-a-cluster.txt"),
    );
    let mut wrong = Vec::new();
    for case in cases() {
        let (object, old, id) = (&case["object"], &case["oldObject"], text(&case["id"]));
        let existing: Vec<_> = items(&case["given"]).iter().chain(old.is_object().then_some(old)).collect();
        let stored: Vec<_> = existing.iter().map(|object| api.create(object).allowed()).collect();
        let answer = match stored.last().filter(|_| old.is_object()) {
            Some(stored) => api.dry_run().replace(&with(
                object,
                json!({"metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]}}),
            )),
            None => api.dry_run().create(object),
        };
        wrong.extend(wrong_verdict(&case, &answer));

        // An upstream CRD refuses some cases before any validating webhook sees them.
        if text(&answer.body["message"]).contains("jobgate.dev") {
            let found: Vec<String> =
                answer.denials().iter().map(|(rule, field)| format!("{id} {rule} {field}")).collect();
            let expected: Vec<&str> = denials.lines().filter(|line| line.starts_with(&format!("{id} "))).collect();
            if found.is_empty() || found.iter().any(|line| !expected.contains(&line.as_str())) {
                wrong.push(format!("expected {expected:?}, got {found:?}"));
            }
        }
        for object in stored {
            api.patch(&object, json!({"metadata": {"finalizers": null}})).allowed();
            api.delete(&object).allowed();
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
