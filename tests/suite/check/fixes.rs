//! `check --fix`: which fixes are offered, and what they do to the object.

use serde_json::{Value, json};

use crate::rig::process::jobgate;
use crate::rig::{Ran, items, path, read, run, stuck, text, with, yaml};

fn case(id: &str) -> Value {
    stuck::cases().into_iter().find(|case| case["id"] == id).unwrap()
}

/// Pipes the object through `check --fix`.
fn fix(object: &Value, given: &[Value], flags: &[&str]) -> (Value, Ran) {
    let facts = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&facts, json!({"apiVersion": "v1", "kind": "List", "items": given}).to_string()).unwrap();
    let mut check = jobgate();
    check
        .args(["check", "-", "--fix", "--strict", "--kube-version", "1.34"])
        .args(flags)
        .arg("--facts")
        .arg(facts.path());
    let ran = run(check.arg("--facts").arg(path("tests/fixtures/stuck/fleet.json")), object.to_string());
    (serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}")), ran)
}

fn job_spec(jobset: &Value) -> &Value {
    &jobset["spec"]["replicatedJobs"][0]["template"]["spec"]
}

fn changed(jobset: &Value, job_spec: Value) -> Value {
    let first = with(&jobset["spec"]["replicatedJobs"][0], json!({"template": {"spec": job_spec}}));
    with(jobset, json!({"spec": {"replicatedJobs": [first]}}))
}

/// Eight pods of 8 GPUs, where the nodes take four and the quota six.
fn oversized() -> (Value, Vec<Value>) {
    let case = case("node-gang-over-fleet");
    let resources = json!({"limits": {"nvidia.com/gpu": 8}, "requests": {"cpu": 8}});
    let container =
        json!({"name": "main", "image": "i:1", "command": ["torchrun", "--nnodes=8"], "resources": resources});
    let job = changed(
        &case["object"],
        json!({"parallelism": 8, "completions": 8, "template": {"spec": {"containers": [container]}}}),
    );
    let hard = json!({"requests.cpu": "48", "requests.nvidia.com/gpu": "48"});
    (
        job,
        vec![
            json!({"kind": "ResourceQuota", "metadata": {"name": "team", "namespace": case["id"]}, "spec": {"hard": hard}}),
        ],
    )
}

#[test]
fn most_stuck_cases_are_fixed_while_no_other_is_changed() {
    let (mut foreseeable, mut fixed) = (0, 0);
    for folder in ["", "kinds/", "devices/"] {
        for line in read(&format!("tests/fixtures/stuck/{folder}cases.jsonl")).lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let (after, ran) = fix(&case["object"], &stuck::given(&case), &["--unsafe-fixes"]);
            assert!(case["expect"] == "stuck" || after == case["object"], "{}: {after}", case["id"]);
            foreseeable += usize::from(case["expect"] == "stuck" && case["foreseeable"] == true);
            fixed += usize::from(after != case["object"] && ran.code == 0);
        }
    }
    println!("fixed {fixed} of {foreseeable}");
    assert!(fixed * 100 >= foreseeable * 60, "{fixed} of {foreseeable}");
}

#[test]
fn several_limits_on_one_count_give_one_warning() {
    let (job, given) = oversized();
    let found = stuck::check(&job, &given, &[]);
    assert_eq!(
        stuck::findings_in(&found),
        [("preflight/nodes".into(), "spec.replicatedJobs[0].template.spec.parallelism".into())]
    );
    assert!(text(&found[0]["message"]).contains("room for only 4 with 8 nvidia.com/gpu"), "{found:?}");
}

#[test]
fn a_smaller_job_takes_its_launchers_count_along() {
    let (job, given) = oversized();
    let (fixed, _) = fix(&job, &given, &["--unsafe-fixes"]);
    let spec = job_spec(&fixed);
    assert_eq!(
        json!([spec["parallelism"], spec["completions"], spec["template"]["spec"]["containers"][0]["command"][1]]),
        json!([4, 4, "--nnodes=4"])
    );
}

#[test]
fn the_json_patch_gives_the_fixed_object() {
    let (mut job, given) = oversized();
    let (expected, _) = fix(&job, &given, &["--unsafe-fixes"]);
    let patch: json_patch::Patch = serde_json::from_value(stuck::check(&job, &given, &[])[0]["edits"].take()).unwrap();
    json_patch::patch(&mut job, &patch).unwrap();
    assert_eq!(job, expected);
}

#[test]
fn a_size_is_changed_only_when_that_is_asked_for() {
    let (job, given) = oversized();
    let (after, ran) = fix(&job, &given, &[]);
    assert!(after == job && ran.code == 1 && ran.stderr.contains("--unsafe-fixes can fix 1 more"), "{ran:?}");
}

#[test]
fn a_name_is_corrected_safely_only_if_it_can_mean_one_thing() {
    let case = case("ref-claim");
    let is_safe = |wanted: &str, existing: &[&str]| {
        let volumes = json!([{"name": "d", "persistentVolumeClaim": {"claimName": wanted}}]);
        let job = changed(
            &case["object"],
            json!({"template": {"spec": {"volumes": volumes, "containers": [{"name": "main", "image": "i:1"}]}}}),
        );
        let claim = |name: &&str| json!({"kind": "PersistentVolumeClaim", "metadata": {"name": name, "namespace": "ref-claim"}});
        stuck::check(&job, &existing.iter().map(claim).collect::<Vec<_>>(), &[])[0]["safe"].clone()
    };
    assert_eq!(is_safe("corpsu", &["corpus"]), true);
    assert_eq!(is_safe("corpus-c", &["corpus-a", "corpus-b"]), false);
    assert_eq!(is_safe("corpus-2", &["corpus-1"]), false);
}

#[test]
fn a_fix_that_would_bring_a_new_fault_is_not_offered() {
    let edits_with = |resources: Value| {
        let job = changed(
            &case("ref-claim")["object"],
            json!({"template": {"spec": {"volumes": null, "containers": [{"name": "main", "image": "i:1", "resourcs": resources}]}}}),
        );
        stuck::check(&job, &[], &[])[0]["edits"].clone()
    };
    assert_eq!(edits_with(json!({"requests": {"cpu": "2"}, "limits": {"cpu": "1"}})), Value::Null);
    assert_eq!(edits_with(json!({"limits": {"cpu": "1"}}))[0]["op"], "move");
}

#[test]
fn kueues_priority_class_moves_to_its_label() {
    let job = changed(
        &case("ref-claim")["object"],
        yaml("template: {spec: {priorityClassName: urgent, volumes: null, containers: [{name: main, image: 'i:1'}]}}"),
    );
    let given = [("PriorityClass", "other"), ("WorkloadPriorityClass", "urgent")]
        .map(|(kind, name)| json!({"kind": kind, "metadata": {"name": name}}));
    let job = with(&job, json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}));
    let (fixed, ran) = fix(&job, &given, &["--unsafe-fixes"]);
    assert!(ran.code == 0 && fixed["metadata"]["labels"]["kueue.x-k8s.io/priority-class"] == "urgent", "{ran:?}");
}

#[test]
fn sarif_has_the_change_to_the_text() {
    let mut check = jobgate();
    check.current_dir(path("")).args([
        "check",
        "examples/stuck/too-many-pods.yaml",
        "-o",
        "sarif",
        "--facts",
        "tests/cluster/demo-fleet.yaml",
    ]);
    let log: Value = serde_json::from_str(&run(&mut check, "").stdout).unwrap();
    let replacements = items(&log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"]);
    let (source, region) = (read("examples/stuck/too-many-pods.yaml"), &replacements[0]["deletedRegion"]);
    let [line, start, end] =
        ["startLine", "startColumn", "endColumn"].map(|key| region[key].as_u64().unwrap() as usize - 1);
    assert_eq!(
        (&source.lines().nth(line).unwrap()[start..end], text(&replacements[0]["insertedContent"]["text"])),
        ("5", "4")
    );
}

#[test]
fn the_readme_shows_a_real_diff() {
    let mut check = jobgate();
    check.current_dir(path("")).args([
        "check",
        "examples/stuck/too-many-pods.yaml",
        "--facts",
        "tests/cluster/demo-fleet.yaml",
    ]);
    let ran = run(check.args(["--fix", "--unsafe-fixes", "--diff"]), "");
    assert!(ran.code == 1 && !ran.stdout.is_empty() && read("README.md").contains(&ran.stdout), "{}", ran.stdout);
}
