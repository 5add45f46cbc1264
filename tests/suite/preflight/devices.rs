//! Devices by claim, volumes, and pods that stay together.

use regex::Regex;
use serde_json::{Value, json};

use crate::rig::process::jobgate;
use crate::rig::{items, path, read, run, stuck, text, with, yaml};

fn cases() -> Vec<Value> {
    read("tests/fixtures/stuck/devices/cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn case(id: &str) -> Value {
    cases().into_iter().find(|case| case["id"] == id).unwrap()
}

fn warnings(case: &Value) -> Vec<Value> {
    let all = stuck::check(&case["object"], items(&case["given"]), &[]);
    all.into_iter().filter(|found| found["severity"] != "note").collect()
}

/// The rule and the last key of the field of each warning.
fn verdict(case: &Value) -> Vec<String> {
    let short =
        |found: &Value| format!("{} {}", text(&found["rule"]), text(&found["field"]).rsplit('.').next().unwrap());
    warnings(case).iter().map(short).collect()
}

fn changing(mut case: Value, kind: &str, change: impl Fn(&mut Value)) -> Value {
    case["given"].as_array_mut().unwrap().iter_mut().filter(|object| object["kind"] == kind).for_each(change);
    case
}

fn asking_for(devices: &str) -> Value {
    let devices = yaml(&devices.replace("CLASS", "dra-one-socket-gpu"));
    changing(case("dra-one-socket"), "ResourceClaimTemplate", |template| {
        template["spec"]["spec"]["devices"] = devices.clone()
    })
}

fn in_two_sets(mut case: Value, pods_each: u32) -> Value {
    let sets = &mut case["object"]["spec"]["replicatedJobs"];
    let first = with(&sets[0], json!({"template": {"spec": {"parallelism": pods_each, "completions": pods_each}}}));
    *sets = json!([first, with(&first, json!({"name": "more"}))]);
    case
}

const AT_THE_TEMPLATE: [&str; 1] = ["preflight/nodes resourceClaimTemplateName"];
const SILENT: [&str; 0] = [];

#[test]
fn exactly_the_foreseeable_cases_are_named() {
    for case in cases().iter().filter(|case| case["foreseeable"] == true) {
        let found = warnings(case);
        assert_eq!(found.is_empty(), case["expect"] == "runs", "{}: {found:?}", case["id"]);
        assert!(
            found.iter().all(|it| Regex::new(text(&case["at"])).unwrap().is_match(text(&it["field"]))),
            "{found:?}"
        );
    }
}

#[test]
fn why_names_the_first_cause_of_each_case() {
    for case in cases() {
        let mut why = jobgate();
        why.current_dir(path("tests/fixtures/stuck")).args([
            "why",
            "jobset/train",
            "-o",
            "json",
            "-f",
            "fleet.json",
            "-f",
        ]);
        let said =
            run(why.arg(format!("devices/dumps/{}.json", text(&case["id"]))).args(["-n", text(&case["id"])]), "");
        let report = &serde_json::from_str::<Value>(&said.stdout).unwrap()["reports"][0];
        let expected = if case["expect"] == "stuck" { &case["cause"] } else { &Value::Null };
        assert_eq!(&report["causes"][0]["cause"], expected, "{}: {report}", case["id"]);
    }
}

#[test]
fn a_selector_that_matches_nothing_is_offered_the_real_values() {
    assert!(text(&warnings(&case("dra-memory-too-large"))[0]["fix"]).contains("memory: 80Gi"));
}

#[test]
fn the_requests_of_one_claim_add_up() {
    let both = |second: u8| {
        asking_for(&format!(
            "requests: [{{name: a, exactly: {{deviceClassName: CLASS, count: 4}}}}, {{name: b, exactly: {{deviceClassName: CLASS, count: {second}}}}}]"
        ))
    };
    assert_eq!(verdict(&both(5)), AT_THE_TEMPLATE);
    assert_eq!(verdict(&both(4)), SILENT);
}

#[test]
fn matching_devices_must_be_enough_for_one_value() {
    let five = "requests: [{name: a, exactly: {deviceClassName: CLASS, count: 5}}]";
    assert_eq!(
        verdict(&asking_for(&format!("{five}\nconstraints: [{{matchAttribute: CLASS.example.com/socket}}]"))),
        AT_THE_TEMPLATE
    );
    assert_eq!(verdict(&asking_for(five)), SILENT);
}

#[test]
fn a_pool_that_is_incomplete_sets_no_bound() {
    let incomplete = changing(case("dra-gang-over-fleet"), "ResourceSlice", |slice| {
        slice["spec"]["pool"]["resourceSliceCount"] = json!(2)
    });
    assert_eq!(verdict(&incomplete), SILENT);
}

#[test]
fn an_expression_that_is_not_evaluated_sets_no_bound() {
    let selecting = |cel: &str| {
        asking_for(&format!(
            "requests: [{{name: a, exactly: {{deviceClassName: CLASS, selectors: [{{cel: {{expression: \"{cel}\"}}}}]}}}}]"
        ))
    };
    assert_eq!(verdict(&selecting("device.driver == 'ab'")), AT_THE_TEMPLATE);
    assert_eq!(verdict(&selecting("device.driver == 'a' + 'b'")), SILENT);
}

#[test]
fn sets_that_claim_the_same_devices_add_up() {
    assert_eq!(verdict(&in_two_sets(case("dra-whole-fleet"), 3)), ["preflight/nodes replicatedJobs"]);
    assert_eq!(verdict(&in_two_sets(case("dra-whole-fleet"), 2)), SILENT);
}

#[test]
fn a_resource_that_a_class_provides_is_counted_by_its_devices() {
    let requesting = |count: u8| {
        let mut case = changing(case("dra-one-socket"), "DeviceClass", |class| {
            class["spec"]["extendedResourceName"] = json!("example.com/gpu")
        });
        let pod = &mut case["object"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"];
        pod["resourceClaims"] = json!([]);
        pod["containers"][0]["resources"] = json!({"limits": {"example.com/gpu": count}});
        case
    };
    assert_eq!(verdict(&requesting(9)), ["preflight/nodes com/gpu]"]);
    assert_eq!(verdict(&requesting(8)), SILENT);
}

#[test]
fn a_read_write_once_volume_ties_pods_only_if_it_attaches() {
    let once = |source: Value| {
        let case = changing(case("volume-many-on-two-nodes"), "PersistentVolumeClaim", |claim| {
            claim["spec"]["accessModes"] = json!(["ReadWriteOnce"])
        });
        changing(case, "PersistentVolume", |volume| {
            volume["spec"] = with(&source, json!({"accessModes": ["ReadWriteOnce"]}))
        })
    };
    assert_eq!(verdict(&once(json!({"csi": {"driver": "ebs.csi.aws.com"}}))), ["preflight/volumes claimName"]);
    assert_eq!(verdict(&once(json!({"nfs": {"server": "files"}}))), SILENT);
}

#[test]
fn a_volume_for_one_pod_is_refused_to_a_second_set() {
    assert_eq!(verdict(&in_two_sets(case("volume-one-pod"), 1)), ["preflight/nodes claimName"]);
}
