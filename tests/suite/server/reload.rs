//! `serve` following its `--config` file.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::answer::{assert_says, review};
use crate::rig::objects::{jobset_of, pod};
use crate::rig::server::Server;
use crate::rig::{text, until, with};

const BROKEN: &str = "cannot use --config, so keeping the last good settings";
const HELD_BACK: &str = "some changed settings take effect only after a restart";
const WAITING: &str = "part of the file was removed; waiting, in case it is only half written";
const LENIENT: &str = "rules: {pod/dns: warn}";

/// As the kubelet updates a mounted ConfigMap: `config.yaml` leads through `..data`, which is swapped.
fn publish(volume: &Path, config: &str) {
    let version = format!("..{}", fastrand::u64(..));
    fs::create_dir(volume.join(&version)).unwrap();
    fs::write(volume.join(&version).join("config.yaml"), config).unwrap();
    symlink(&version, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
}

fn serve(config: &str) -> (Server, TempDir) {
    let volume = TempDir::new().unwrap();
    let file = volume.path().join("config.yaml");
    publish(volume.path(), config);
    symlink("..data/config.yaml", &file).unwrap();
    (Server::start(&["--config", file.to_str().unwrap()]), volume)
}

fn validate(server: &Server, review: &Value) -> Value {
    let reply = server.connect().post("/validate", review.to_string().as_bytes()).unwrap();
    serde_json::from_str::<Value>(&reply.body).unwrap()["response"].take()
}

/// Whether it admits a JobSet that breaks `pod/dns`.
fn is_lenient(server: &Server) -> bool {
    let response = validate(server, &review(&jobset_of(json!({"hostname": "Not_A_Host"})), None, "dev"));
    assert_says(&response.to_string(), &["[pod/dns]"]);
    response["allowed"] == true
}

#[track_caller]
fn await_reloads(server: &Server, count: u64) {
    until("the reload", || server.process.metric("jobgate_config_reloads_total") == count);
}

#[test]
fn follows_the_kubelets_swap() {
    let (server, volume) = serve("");
    let volume = volume.path();
    assert!(!is_lenient(&server));
    publish(volume, LENIENT);
    await_reloads(&server, 1);
    assert!(is_lenient(&server));
}

#[test]
fn keeps_the_last_good_settings_until_the_file_is_repaired() {
    let (server, volume) = serve(LENIENT);
    let (process, volume) = (&server.process, volume.path());
    publish(volume, "rules: {pod/dn: enforce}");
    until("the metric", || process.metric("jobgate_config_broken") == 1);
    assert!(is_lenient(&server) && process.is_ready());
    fs::remove_file(volume.join("..data/config.yaml")).unwrap();
    until("the second complaint", || process.logged(BROKEN).len() >= 2);
    assert!(is_lenient(&server));

    fs::write(volume.join("..data/config.yaml"), "config: {rules: {pod/dns: enforce}, excludedNamespaces: []}")
        .unwrap();
    await_reloads(&server, 1);
    assert!(!is_lenient(&server));
    assert_eq!(process.metric("jobgate_config_broken"), 0);
    let complaints = process.logged(BROKEN);
    assert_eq!(complaints.len(), 2, "{complaints:#?}");
    assert_says(text(&complaints[0]["error"]), &["\"pod/dn\"", "\"pod/dns\""]);
    assert_says(text(&complaints[1]["error"]), &["No such file"]);
}

#[test]
fn a_reload_holds_back_only_what_needs_a_restart() {
    let (server, volume) = serve("trustedReconcilers: [old]");
    let marked = json!([{"name": "shell", "image": "busybox:1", "env": [{"name": "KRUISE_EJOB_ID", "value": "1"}]}]);
    let debugged = with(&pod("shop"), json!({"spec": {"ephemeralContainers": marked}}));
    let trusts = |user| validate(&server, &review(&debugged, Some(&pod("shop")), user))["allowed"] == true;

    publish(volume.path(), &format!("{LENIENT}\ntrustedReconcilers: [new]\npreflight: {{secrets: true}}"));
    await_reloads(&server, 1);
    assert!(is_lenient(&server) && trusts("old") && !trusts("new"));
    assert_eq!(server.process.logged(HELD_BACK)[0]["keys"], "trustedReconcilers, preflight.secrets");
    assert_eq!(server.process.metric("jobgate_config_needs_restart"), 1);

    publish(volume.path(), "trustedReconcilers: [old]");
    await_reloads(&server, 2);
    assert_eq!(server.process.logged(HELD_BACK).len(), 1);
    assert_eq!(server.process.metric("jobgate_config_needs_restart"), 0);
}

#[test]
fn a_file_that_is_emptied_keeps_its_settings() {
    let (server, volume) = serve(LENIENT);
    fs::write(volume.path().join("config.yaml"), "# rewriting\n").unwrap();
    let reacted = ["jobgate_config_broken", "jobgate_config_reloads_total"];
    until("a reaction", || reacted.iter().any(|metric| server.process.metric(metric) == 1));
    assert!(is_lenient(&server));
    assert_says(text(&server.process.logged(BROKEN)[0]["error"]), &["is empty", "write {}"]);
}

#[test]
fn a_half_written_file_that_parses_is_not_taken_in() {
    let (start, end) = ("rules:\n  '*': warn\n", "  pod/dns: enforce\n");
    let (server, volume) = serve(&[start, end].concat());
    let (process, file) = (&server.process, volume.path().join("config.yaml"));
    fs::write(&file, start).unwrap();
    until("a reaction", || !process.logged(WAITING).is_empty() || process.metric("jobgate_config_reloads_total") > 0);
    assert!(!is_lenient(&server));

    fs::write(&file, [start, end, "  kueue/*: audit\n"].concat()).unwrap();
    await_reloads(&server, 1);
    assert!(!is_lenient(&server));
}
