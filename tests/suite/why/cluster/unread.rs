//! What a user may not read is named, and never passes for a clean result.

use serde_json::{Value, json};

use super::live::{command, json_of, reader};
use crate::rig::answer::assert_says;
use crate::rig::objects::jobset_of;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{Ran, eventually, text, with};

const NAMESPACED: &str = "jobs,pods,limitranges,resourcequotas,serviceaccounts,persistentvolumeclaims,namespaces";

fn queued_jobset() -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "i:1"}]});
    with(&jobset_of(pod), json!({"metadata": {"name": "train", "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}}))
}

/// Runs a command as a user of its own, in a namespace of the same name, once the user's rights are in force.
fn as_user(user: &'static str, resources: &str) -> impl Fn(&str, &str) -> Ran {
    reader(&SHARED.cluster, user, resources);
    eventually("the grant", || {
        let may = SHARED.cluster.kubectl(&format!("auth can-i list pods --as {user}"), "");
        (may.code == 0).then_some(())
    });
    move |args, input| command(user, &format!("{args} -n {user}"), input)
}

#[test]
fn a_live_check_names_the_kinds_that_its_rules_missed_in_every_format() {
    api_in("unread-check");
    let jobgate = as_user("unread-check", NAMESPACED);
    let check = |flags: &str| jobgate(&format!("check --live - {flags}"), &queued_jobset().to_string());

    for format in ["text", "json", "github", "sarif"] {
        let ran = check(&format!("-o {format}"));
        assert_eq!(ran.code, 0, "{ran:?}");
        assert_says(&ran.stdout, &["nodes", "localqueues", "forbidden"]);
        assert!(!ran.stdout.contains("secrets"), "no rule needed them: {ran:?}");
        assert_eq!(check(&format!("-o {format} --strict")).code, 2);
    }
}

#[test]
fn a_live_check_with_every_right_misses_nothing() {
    api_in("unread-none");
    let ran = command("kubeconfig", "check --live - -n unread-none -o json", &queued_jobset().to_string());
    assert_eq!(json_of(&ran)["unread"], json!({}));
}

#[test]
fn why_does_not_say_that_there_are_no_jobs_when_it_may_not_list_jobsets() {
    api_in("unread-why").create(&queued_jobset()).allowed();
    let ran = as_user("unread-why", NAMESPACED)("why", "");
    assert_eq!(ran.code, 2, "{ran:?}");
    assert_says(&ran.stdout, &["not all jobs could be listed", "jobsets"]);
    assert!(!ran.stdout.contains("nodepools"), "Karpenter is not installed: {ran:?}");
}

#[test]
fn status_names_what_it_could_not_read() {
    api_in("unread-status").create(&queued_jobset()).allowed();
    let jobgate = as_user("unread-status", "jobsets.jobset.x-k8s.io,jobs,pods");
    assert_says(&jobgate("status jobset/train", "").ok(), &["could not be read", "events"]);
    assert_says(text(&json_of(&jobgate("status jobset/train -o json", ""))["unread"]["nodes"]), &["forbidden"]);
}

#[test]
fn a_snapshot_remembers_that_it_could_not_read_the_jobs() {
    api_in("unread-snapshot").create(&queued_jobset()).allowed();
    let snapshot = as_user("unread-snapshot", "jobsets.jobset.x-k8s.io,pods")("snapshot jobset/train", "").ok();
    let ran = command("none", "why jobset/train -f - -o json", &snapshot);
    assert_says(text(&json_of(&ran)["unread"]["jobs"]), &["forbidden"]);
    assert_ne!(json_of(&ran)["reports"][0]["state"], "Stuck", "{ran:?}");
}

/// Runs `check --live` with no files, as a user who may list this kind of job and no other.
fn check_stored_jobs(user: &'static str, jobs: &str, flags: &str) -> Ran {
    as_user(user, &format!("{NAMESPACED},{jobs}"))(&format!("check --live {flags}"), "")
}

#[test]
fn a_live_check_judges_the_jobsets_of_a_user_who_may_not_list_ephemeral_jobs() {
    api_in("unread-ejobs").create(&queued_jobset()).allowed();
    let ran = check_stored_jobs("unread-ejobs", "jobsets", "-o json");
    assert_eq!((ran.code, &json_of(&ran)["summary"]["checked"]), (0, &json!(1)), "{ran:?}");
    assert_says(text(&json_of(&ran)["unread"]["ephemeraljobs"]), &["forbidden"]);
}

#[test]
fn a_strict_live_check_that_may_not_list_ephemeral_jobs_is_incomplete() {
    api_in("unread-strict");
    assert_eq!(check_stored_jobs("unread-strict", "jobsets", "--strict").code, 2);
}

#[test]
fn a_live_check_that_may_not_list_jobsets_is_incomplete() {
    api_in("unread-jobsets");
    let ran = check_stored_jobs("unread-jobsets", "ephemeraljobs", "-o json");
    assert_eq!(ran.code, 2, "{ran:?}");
    assert_says(text(&json_of(&ran)["unread"]["jobsets"]), &["forbidden"]);
}

#[test]
fn a_snapshot_that_got_its_own_namespace_does_not_call_namespaces_unread() {
    api_in("unread-own");
    let snapshot = json_of(&as_user("unread-own", NAMESPACED)("snapshot", ""));
    let unread = &snapshot["items"][0]["unread"];
    assert!(unread["namespaces"].is_null() && unread["nodes"].is_string(), "{unread}");
}

#[test]
fn a_user_who_may_list_only_jobsets_or_jobs_is_told_of_the_other_kinds_without_failing() {
    api_in("unread-operators");
    let resources = format!("{NAMESPACED},jobsets");
    let jobgate = as_user("unread-operators", &resources);
    for args in ["why -o json", "status --exit-status -o json", "check --live -o json"] {
        let ran = jobgate(args, "");
        let unread = &json_of(&ran)["unread"];
        assert_eq!(ran.code, 0, "{args}: {ran:?}");
        assert!(unread["rayjobs"].is_string() && unread["deployments"].is_string(), "{args}: {unread}");
        assert!(unread["leaderworkersets"].is_null(), "it is not installed: {args}: {unread}");
    }
}

#[test]
fn a_name_that_is_not_found_comes_with_the_kinds_that_may_not_be_read() {
    api_in("unread-name");
    let ran = as_user("unread-name", NAMESPACED)("why train", "");
    ran.failed_with(&["found no job \"train\"", "rayjobs"]);
    assert!(!ran.stderr.contains("leaderworkersets"), "it is not installed: {ran:?}");
}
