//! `why -f`, on namespaces that real controllers left behind, and on changed copies of them.

use serde_json::{Value, json};

use super::dumps::{before_any_pod, changed, clock, dump, first, report, verdict, why, without};
use crate::rig::answer::assert_says;
use crate::rig::objects::POD;
use crate::rig::process::jobgate;
use crate::rig::{items, read, run, stuck, text, with};

#[test]
fn every_dump_gets_its_verdict_even_without_its_events() {
    let mut wrong = Vec::new();
    for case in stuck::cases() {
        let (id, cause) = (text(&case["id"]), text(&case["cause"]));
        let expected = match text(&case["expect"]) {
            "runs" => ("Running", ""),
            "waits" => ("Waiting", cause),
            _ if id == "later-command-not-found" => ("Failed", cause),
            _ => ("Stuck", cause),
        };
        let mut variants = vec![("with", dump(id))];
        if case["foreseeable"] == true && cause != "policy" {
            variants.push(("without", without(&dump(id), &["Event"])));
        }
        for (how, objects) in variants {
            let report = report(&objects);
            let lacks_a_field = expected.0 == "Stuck"
                && case["foreseeable"] == true
                && cause != "policy"
                && report["causes"][0]["field"].is_null();
            if verdict(&report) != expected || lacks_a_field {
                wrong.push(format!("{id} {how} Events: {report}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_readme_shows_a_gang_that_holds_its_gpus() {
    let renamed = json!(dump("node-gang-over-fleet")).to_string().replace("node-gang-over-fleet", "vision");
    let ran = why("", items(&serde_json::from_str(&renamed).unwrap()));
    assert_says(
        &ran.stdout,
        &[
            "is stuck: 4 of 5 pods are running",
            "holds 32 nvidia.com/gpu",
            "lower parallelism and completions to 4",
            "FailedScheduling",
        ],
    );
    let shown = ran.stdout.lines().filter(|line| !line.contains("FailedScheduling"));
    shown.for_each(|line| assert!(read("README.md").contains(line), "{line}"));
}

#[test]
fn a_selector_that_kueue_added_is_not_blamed_on_the_template() {
    let field = |id: &str| report(&dump(id))["causes"][0]["field"].take();
    assert_eq!(field("kueue-flavor-has-no-nodes"), "metadata.labels[kueue.x-k8s.io/queue-name]");
    assert_eq!(field("node-label-value-typo"), format!("{POD}.nodeSelector[accelerator]"));
}

#[test]
fn a_wait_for_nodes_names_who_holds_them() {
    assert_says(
        text(&report(&dump("node-busy"))["causes"][0]["message"]),
        &["free nvidia.com/gpu", "held by Pod/other (4)"],
    );
}

#[test]
fn a_wait_for_quota_names_who_holds_it() {
    assert_says(
        text(&report(&dump("quota-used-by-others"))["causes"][0]["message"]),
        &["requests.cpu", "Pod/other (60m)"],
    );
}

#[test]
fn a_wait_in_a_queue_names_who_holds_its_quota() {
    // With room in the quota, the same job is only behind another.
    let queued = without(&dump("kueue-over-quota"), &["Event"]);
    let flavors = json!([{"name": "kueue-over-quota-flavor0", "resources": [{"name": "cpu", "nominalQuota": 1}]}]);
    let queued = changed(
        &queued,
        "ClusterQueue",
        json!({"spec": {"resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]}}),
    );
    let message =
        "couldn't assign flavors to pod set workers: insufficient unused quota for cpu in flavor f, 10m more needed";
    let mut queued = changed(
        &queued,
        "Workload",
        json!({"status": {"conditions": [{"type": "QuotaReserved", "status": "False", "message": message}]}}),
    );
    let owner = json!([{"kind": "Job", "name": "rival", "uid": "7", "controller": true}]);
    let admission =
        json!({"clusterQueue": "kueue-over-quota-queue", "podSetAssignments": [{"resourceUsage": {"cpu": "950m"}}]});
    queued.push(with(
        &first(&queued, "Workload"),
        json!({"metadata": {"namespace": "next-door", "ownerReferences": owner}, "status": {"admission": admission}}),
    ));
    let report = report(&queued);
    assert_eq!(verdict(&report), ("Waiting", "kueue"));
    assert_says(text(&report["causes"][0]["message"]), &["cpu, held by Job/rival in next-door (950m)"]);
}

#[test]
fn an_event_that_was_overcome_is_no_cause() {
    let mut objects = dump("psa-warn-only");
    for (kind, reason, message) in [
        ("Job", "FailedCreate", "pods is forbidden: exceeded quota: team"),
        ("Pod", "FailedMount", "configmap \"settings\" not found"),
    ] {
        let about = first(&objects, kind)["metadata"].take();
        objects.push(json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": reason, "namespace": about["namespace"]}, "type": "Warning",
                            "involvedObject": about, "reason": reason, "message": message, "lastTimestamp": about["creationTimestamp"]}));
    }
    assert_eq!(verdict(&report(&objects)), ("Running", ""));
}

#[test]
fn a_rule_counts_only_until_the_pods_have_passed_its_stage() {
    let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    let objects = changed(&dump("psa-warn-only"), "Namespace", restricted);
    assert_eq!(verdict(&report(&objects)), ("Running", ""));
    assert_eq!(verdict(&report(&before_any_pod(&without(&objects, &["Event"])))), ("Stuck", "pod-security"));
}

/// The first cause, when one pod ran out of memory on gpu-2 and another then failed on this node.
fn cause_of_two_failures(second_node: &str) -> Value {
    let running = dump("node-whole-fleet");
    let template = first(&running, "Pod");
    let failed = |name: &str, node: &str, reason: &str, code: i32, second: u32| {
        let ended = json!({"exitCode": code, "reason": reason, "finishedAt": format!("2027-01-01T00:00:{second:02}Z")});
        let status =
            json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": {"terminated": ended}}]});
        with(&template, json!({"metadata": {"name": name}, "spec": {"nodeName": node}, "status": status}))
    };
    let failures = vec![failed("late", second_node, "Error", 1, 9), failed("early", "gpu-2", "OOMKilled", 137, 5)];
    report(&[running, failures].concat())["causes"][0].take()
}

#[test]
fn a_crash_names_the_first_container_to_fail() {
    let cause = cause_of_two_failures("gpu-1");
    assert_eq!(text(&cause["field"]), format!("{POD}.containers[0].resources.limits[memory]"));
    assert_says(text(&cause["message"]), &["\"main\" of the pod early on gpu-2 ran out of memory"]);
}

#[test]
fn a_crash_names_a_node_that_has_every_failure() {
    assert_says(text(&cause_of_two_failures("gpu-2")["message"]), &["every failure was on gpu-2"]);
    assert!(!text(&cause_of_two_failures("gpu-1")["message"]).contains("every failure"));
}

#[test]
fn a_jobset_that_outlasts_its_short_attempts_is_no_longer_stuck() {
    let mut objects = dump("later-restarts-for-ever");
    objects.push(clock("2026-12-25T15:22:00Z"));
    assert_eq!(verdict(&report(&objects)), ("Stuck", "crash"));
    objects.push(clock("2026-12-25T15:25:00Z"));
    assert_eq!(verdict(&report(&objects)), ("Running", "crash"));
}

#[test]
fn a_claim_that_a_quota_refuses_is_the_quotas_doing() {
    let message =
        "0/13 nodes are available: waiting for ephemeral volume controller to create the persistentvolumeclaim \"a\"";
    let conditions = json!([{"type": "PodScheduled", "status": "False", "message": message}]);
    let mut objects =
        changed(&without(&dump("node-busy"), &["Event"]), "Pod", json!({"status": {"conditions": conditions}}));
    assert_eq!(verdict(&report(&objects)), ("Starting", ""));
    let pod = objects.iter().find(|object| object["kind"] == "Pod" && object["metadata"]["name"] != "other").unwrap();
    let refusal = "forbidden: exceeded quota: team, requested: requests.storage=2Gi, used: requests.storage=0, limited: requests.storage=1Gi";
    objects.push(json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": "node-busy"}, "type": "Warning",
                        "involvedObject": pod["metadata"], "reason": "FailedBinding", "message": refusal}));
    assert_eq!(verdict(&report(&objects)), ("Stuck", "quota"));
}

fn failing_to_pull(message: &str) -> Vec<Value> {
    let waiting = json!({"reason": "ErrImagePull", "message": message});
    let status = json!({"containerStatuses": [{"name": "main", "state": {"waiting": waiting}}]});
    changed(&dump("later-image-pull"), "Pod", json!({"status": status}))
}

#[test]
fn many_pods_with_one_fault_are_one_cause() {
    let mut objects = failing_to_pull("not found");
    let pod = first(&objects, "Pod");
    objects
        .extend((0..999).map(|index| {
            with(&pod, json!({"metadata": {"name": format!("copy-{index}")}, "spec": {"volumes": null}}))
        }));
    let ran = why("", &objects);
    assert_says(&ran.stdout, &["image: 1000 pods ("]);
    assert!(ran.stdout.lines().count() < 12, "{ran:?}");
}

#[test]
fn a_pods_text_cannot_steer_a_terminal() {
    let ran = why("jobset/train", &failing_to_pull("\u{1b}[31mfailed\u{1b}]0;title\u{7} to pull"));
    assert_says(&ran.stdout, &["ErrImagePull: failed to pull"]);
    assert!(!ran.stdout.contains('\u{1b}'), "{ran:?}");
}

#[test]
fn a_list_has_the_unhealthy_jobs_worst_first() {
    let ids = ["node-busy", "node-whole-fleet", "psa-host-path", "later-command-not-found", "node-gang-over-fleet"];
    let objects = ids.map(dump).concat();
    let ran = why("-A", &objects);
    let namespaces: Vec<&str> = ran.stdout.lines().skip(1).map_while(|line| line.split_whitespace().next()).collect();
    assert_eq!(
        (ran.code, namespaces),
        (1, vec!["node-gang-over-fleet", "psa-host-path", "later-command-not-found", "node-busy"])
    );
}

#[test]
fn an_empty_list_says_whether_there_were_jobs() {
    let objects = dump("node-whole-fleet");
    assert_says(&why("-n node-whole-fleet", &objects).ok(), &["Of 1 job, none is stuck"]);
    assert_says(&why("-n node-whole-flet", &objects).ok(), &["no jobs in the namespace \"node-whole-flet\"; try -n"]);
}

#[test]
fn a_suspended_job_is_held() {
    let suspended =
        changed(&without(&dump("node-whole-fleet"), &["Pod"]), "JobSet", json!({"spec": {"suspend": true}}));
    let report = report(&suspended);
    assert_eq!((verdict(&report), text(&report["causes"][0]["field"])), (("Stuck", "held"), "spec.suspend"));
}

#[test]
fn bad_input_is_named() {
    why("jobset/trian", &dump("node-whole-fleet")).failed_with(&["there is no JobSet \"trian\""]);
    why("", &[]).failed_with(&["hold no JobSet"]);
    run(jobgate().args(["why", "-f", "-"]), "kind: [").failed_with(&["<stdin>:1"]);
}

#[test]
fn says_once_that_no_controller_has_touched_a_job() {
    let objects = without(&dump("quota-across-groups"), &["Job", "Pod", "Event", "ResourceQuota"]);
    let made = json!({"status": null, "metadata": {"creationTimestamp": "2020-01-01T00:00:00Z"}});
    let objects = changed(&objects, "JobSet", made);
    assert!(items(&first(&objects, "JobSet")["spec"]["replicatedJobs"]).len() > 1);
    let report = report(&objects);
    assert_eq!((verdict(&report), items(&report["causes"]).len()), (("Stuck", "held"), 1), "{report:#}");
}
