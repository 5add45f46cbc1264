//! `check` on files that define one fact twice.

use serde_json::{Value, json};

use super::reports::{check, diagnostics};
use crate::rig::answer::assert_says;
use crate::rig::objects::jobset_of;
use crate::rig::with;

fn kueue(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn local_queue(name: &str, stop_policy: &str) -> Value {
    kueue("LocalQueue", name, json!({"clusterQueue": "lab", "stopPolicy": stop_policy}))
}

/// The findings on a job in the queue `team`, and the notes. Each list is a file, and `flag` goes before the first.
fn judged(flag: &str, files: &[&[Value]]) -> (Vec<Value>, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut args = flag.to_owned();
    for (index, objects) in files.iter().enumerate() {
        let file = folder.path().join(format!("{index}.json"));
        std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()).unwrap();
        args += &format!(" {}", file.display());
    }
    let job = with(&jobset_of(json!({})), json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}));
    let (args, job) = (args + " -", job.to_string());
    let found = diagnostics(&args, &job).iter().map(|found| json!([found["rule"], found["field"]])).collect();
    (found, check(&args, &job).stderr)
}

#[test]
fn a_fact_that_files_disagree_on_is_neither_used_nor_missing() {
    let (open, held) = ([local_queue("team", "None")], [local_queue("team", "Hold"), local_queue("other", "None")]);
    for files in [[&open[..], &held], [&held, &open]] {
        let (found, notes) = judged("", &files);
        assert!(found.is_empty(), "{found:?}");
        assert_says(&notes, &["the files define these objects differently, so they are ignored: LocalQueue/team;"]);
    }
}

#[test]
fn the_last_copy_counts_if_they_agree_share_a_file_or_replace_the_clusters() {
    let (open, held) = ([local_queue("team", "None")], [local_queue("team", "Hold")]);
    let stopped = (vec![json!(["kueue/queue", "metadata.labels[kueue.x-k8s.io/queue-name]"])], String::new());
    assert_eq!(judged("", &[&held, &held]), stopped);
    assert_eq!(judged("", &[&[local_queue("team", "None"), local_queue("team", "Hold")]]), stopped);
    assert_eq!(judged("--facts", &[&open, &open, &held]), stopped);
}

#[test]
fn objects_with_generated_names_do_not_disagree() {
    let pod = |prefix: &str| [json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": prefix}})];
    assert_eq!(judged("", &[&pod("a-"), &pod("b-")]), (Vec::new(), String::new()));
}
