//! `jobgate check`: its verdicts and its reports. `manifests` covers what it can read.

use serde_json::{Value, json};

use crate::rig::answer::{GATES_OFF, assert_says};
use crate::rig::objects::{POD, ephemeral_job, jobset_of, node, pod};
use crate::rig::process::jobgate;
use crate::rig::{Ran, cases, items, read, run, text, with};

pub fn check(args: &str, input: impl AsRef<[u8]>) -> Ran {
    run(jobgate().arg("check").args(args.split_whitespace()), input)
}

pub fn diagnostics(args: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    items(&serde_json::from_str::<Value>(&check(&format!("{args} -o json"), input).stdout).unwrap()["diagnostics"])
        .to_vec()
}

fn as_yaml(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{}\n", serde_saphyr::to_string(object).unwrap())).collect()
}

fn rules(objects: &[Value]) -> Vec<Value> {
    diagnostics("-", as_yaml(objects)).iter().map(|found| found["rule"].clone()).collect()
}

const NOTHING: &str =
    "Nothing to check: found no job. A Job with no accelerator or queue is checked only with --batch-jobs.";

#[test]
fn every_create_case_gets_the_servers_denials() {
    let denials = read("tests/fixtures/cases/denials.txt") + &read("tests/fixtures/cases/denials-with-a-cluster.txt");
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, GATES_OFF).unwrap();
    let args = format!("- --config {}", config.path().display());
    for case in cases().iter().filter(|case| case["operation"] == "CREATE") {
        let (id, input) = (text(&case["id"]), as_yaml(&[items(&case["given"]), &[case["object"].clone()]].concat()));
        let errors = diagnostics(&args, input).into_iter().filter(|found| found["severity"] == "error");
        let mut found: Vec<String> =
            errors.map(|found| format!("{id} {} {}", text(&found["rule"]), text(&found["field"]))).collect();
        let mut expected: Vec<&str> = denials.lines().filter(|line| line.starts_with(&format!("{id} "))).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn the_readme_shows_a_real_diagnostic() {
    let ran = check("examples/refused/jobset.yaml", "");
    assert!(ran.code == 1 && read("README.md").contains(&ran.stdout), "{}", ran.stdout);
}

#[test]
fn a_config_can_fail_a_clean_file() {
    assert_eq!(
        check("examples/jobset.yaml examples/ephemeraljob.yaml --strict --config examples/config.yaml", "").code,
        1
    );
}

#[test]
fn a_clean_file_passes_a_strict_check() {
    assert_eq!(
        check("examples/jobset.yaml examples/ephemeraljob.yaml --strict", "").ok(),
        "Checked 2 objects: 0 errors, 0 warnings.\n"
    );
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let warned = as_yaml(&[ephemeral_job("a", json!({"futureField": 1}))]);
    assert_eq!((check("-", &warned).code, check("- --strict", &warned).code), (0, 1));
}

#[test]
fn one_bad_file_stops_no_other() {
    let mixed = check("missing.yaml - examples", "a: [");
    assert_eq!(mixed.code, 2);
    assert_says(
        &mixed.stdout,
        &[
            "missing.yaml",
            "<stdin>:",
            "Checked 6 objects: 3 errors, 0 warnings, 2 notes. Skipped 1 object of other kinds. Could not read 2 inputs.",
        ],
    );
}

#[test]
fn an_empty_input_passes() {
    assert_eq!(check("-", "").ok(), format!("{NOTHING}\n"));
}

#[test]
fn bad_usage_exits_2() {
    assert_eq!(check("--no-such-flag", "").code, 2);
}

#[test]
fn a_misspelt_field_of_a_jobset_gets_its_fix() {
    let misspelt = |change: Value| diagnostics("-", as_yaml(&[with(&jobset_of(json!({})), change)]));
    for (change, field, fix) in [
        (json!({"kind": "Jobset"}), "kind", "did you mean JobSet?"),
        (json!({"apiVersion": "jobset.x-k8s.io/v1"}), "apiVersion", "did you mean jobset.x-k8s.io/v1alpha2?"),
        (
            json!({"spec": {"backoffLimit": 2}}),
            "spec.backoffLimit",
            "did you mean to put it under replicatedJobs[].template.spec?",
        ),
        (json!({"spec": {"suspended": true}}), "spec.suspended", "did you mean suspend?"),
        (json!({"spec": {"replicas": 2}}), "spec.replicas", "did you mean to put it under replicatedJobs[]?"),
    ] {
        let found = misspelt(change);
        assert_eq!(
            json!([found.len(), found[0]["severity"], found[0]["field"], found[0]["fix"]]),
            json!([1, "error", field, fix])
        );
    }
}

#[test]
fn a_misspelt_field_of_a_pod_gets_its_fix() {
    let fix = |pod: Value| diagnostics("-", as_yaml(&[jobset_of(pod)])).pop().unwrap()["fix"].take();
    assert_eq!(
        fix(json!({"labels": {}})),
        "did you mean spec.replicatedJobs[0].template.spec.template.metadata.labels?"
    );
    assert_eq!(fix(json!({"volumes": [{"name": "a", "secret": {"name": "a"}}]})), "did you mean secretName?");
    assert_eq!(fix(json!({"resources": {"cpu": 1}})), "did you mean to put it under requests or limits?");
    assert_eq!(
        fix(json!({"securityContext": {"privileged": true}})),
        "did you mean spec.replicatedJobs[0].template.spec.template.spec.containers[].securityContext.privileged?"
    );
}

#[test]
fn rejects_a_wrong_kind_of_a_known_group() {
    assert_eq!(
        rules(&[with(&ephemeral_job("a", json!({})), json!({"kind": "EphemeralContainerJob"}))]),
        ["schema/kind"]
    );
}

#[test]
fn skips_a_kind_of_another_group() {
    assert!(rules(&[with(&jobset_of(json!({})), json!({"apiVersion": "batch.example.com/v1"}))]).is_empty());
}

#[test]
fn a_misspelt_field_of_a_container_gets_its_fix() {
    let container = json!({"containers": [{"name": "a", "image": "i", "volumeMount": [], "nodeSelector": {}}]});
    let fixes: Vec<Value> =
        diagnostics("-", as_yaml(&[jobset_of(container)])).iter().map(|found| found["fix"].clone()).collect();
    assert_eq!(
        fixes,
        ["did you mean spec.replicatedJobs[0].template.spec.template.spec.nodeSelector?", "did you mean volumeMounts?"]
    );
}

#[test]
fn a_fraction_in_a_jobsets_quantity_needs_quotes() {
    let limited = |cpu: Value| as_yaml(&[jobset_of(json!({"resources": {"limits": {"cpu": cpu}}}))]);
    let found = diagnostics("-", limited(json!(0.5)));
    assert_eq!(
        json!([found.len(), found[0]["severity"], found[0]["rule"], found[0]["field"]]),
        json!([1, "error", "schema/type", format!("{POD}.resources.limits[cpu]")])
    );
    assert!(diagnostics("-", limited(json!("0.5"))).is_empty() && diagnostics("-", limited(json!(2.0))).is_empty());
}

fn in_shop() -> Value {
    json!({"metadata": {"namespace": "shop"}})
}

fn entered_pods() -> Value {
    let added = json!({"spec": {"ephemeralContainers": [{"name": "probe", "env": [{"name": "KRUISE_EJOB_ID", "value": "u"}]}]}});
    json!({"apiVersion": "v1", "kind": "List", "items": [with(&with(&pod("a"), added), in_shop())]})
}

#[test]
fn takes_pods_from_its_input() {
    assert_eq!(rules(&[entered_pods(), ephemeral_job("probe", json!({}))]), ["ephemeraljob/name-clash"]);
}

#[test]
fn holds_no_job_against_itself() {
    let (job, listed) = (ephemeral_job("probe", json!({})), entered_pods());
    let stored = with(&with(&job, in_shop()), json!({"metadata": {"uid": "u"}}));
    assert!(rules(&[listed, stored, job]).is_empty());
}

#[test]
fn takes_nodes_from_its_input() {
    let job = ephemeral_job("probe", json!({}));
    assert_eq!(rules(&[pod("a"), node("node1", json!([])), job]), ["ephemeraljob/preview"]);
}

#[test]
fn takes_queues_from_its_input() {
    let queued = with(
        &jobset_of(json!({"resources": {"requests": {"cpu": 9}}})),
        json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}),
    );
    let kueue = |kind: &str, spec: Value| json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": "team"}, "spec": spec});
    let quota =
        json!({"resourceGroups": [{"flavors": [{"name": "f", "resources": [{"name": "cpu", "nominalQuota": 8}]}]}]});
    let all = [queued, kueue("LocalQueue", json!({"clusterQueue": "team"})), kueue("ClusterQueue", quota)];
    assert_eq!(rules(&all), ["kueue/never-fits"]);
    assert!(rules(&all[..2]).is_empty() && rules(&all[..1]).is_empty());
}

#[test]
fn of_all_crds_only_the_workloads_is_a_fact() {
    let facts = |name: &str| {
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}});
        serde_json::from_str::<Value>(&check("- -o json", as_yaml(&[crd])).stdout).unwrap()["summary"]["facts"].take()
    };
    assert_eq!([facts("workloads.kueue.x-k8s.io"), facts("widgets.example.com")], [1, 0]);
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let with_variable =
        |name: &str, value: &str| run(jobgate().env(name, value).args(["check", "examples/jobset.yaml"]), "");
    for (name, bad) in
        [("JOBGATE_KUBE_VERSION", "1.20"), ("JOBGATE_CONFIG", "missing.yaml"), ("JOBGATE_STRICT", "maybe")]
    {
        assert_eq!(with_variable(name, "").ok(), "Checked 1 object: 0 errors, 0 warnings.\n");
        with_variable(name, bad).failed_with(&[bad]);
    }
}

#[test]
fn a_manifest_cannot_steer_a_terminal_or_a_workflow() {
    let input = as_yaml(&[ephemeral_job("a", json!({"name": "x\n::error::\u{1b}[2J\u{9b}\u{202e}##[error]100%"}))])
        + "# \u{1b}[2J";
    for format in ["text", "json", "github", "sarif"] {
        let output = check(&format!("- -o {format}"), &input).stdout;
        assert!(
            !output.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !output.contains("##[")
                && !output.contains("\n::error::"),
            "{output}"
        );
    }
}

#[test]
fn the_github_format_is_a_workflow_command() {
    assert_eq!(
        check("examples/refused/ephemeraljob.yaml -o github", "").stdout.lines().next().unwrap(),
        "::error file=examples/refused/ephemeraljob.yaml,line=14,col=15,title=ephemeraljob/duplicate-name::\
         spec.template.ephemeralContainers[1].name: \"probe\" is the name of an earlier container; rename it, for example to \"probe-2\""
    );
}

#[test]
fn no_color_turns_colour_off() {
    let coloured = |no_color: &str| {
        run(jobgate().env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).args(["check", "examples"]), "")
            .stdout
            .contains('\u{1b}')
    };
    assert!(coloured("") && !coloured("1"));
}

#[test]
fn an_extreme_time_gets_a_verdict() {
    for time in ["0001-01-01T00:00:00Z", "9999-12-30T00:00:00Z", "9999-12-31T23:59:59Z", "-009999-01-03T00:00:00Z"] {
        let born = json!({"metadata": {"creationTimestamp": time}});
        let conditions =
            json!([{"type": "Ready", "status": "True"}, {"type": "Hot", "status": "False", "lastHeartbeatTime": time}]);
        let annotations = json!({"jobgate.dev/order": "newest", "jobgate.dev/node-conditions": "Hot=False"});
        for (seconds, is_refused) in [(i64::MAX, false), (i64::MIN, true), (-1, true)] {
            let timed = json!({"metadata": {"annotations": annotations}, "spec": {"activeDeadlineSeconds": seconds}});
            let job = with(&with(&ephemeral_job("a", json!({})), born.clone()), timed);
            let input = as_yaml(&[with(&pod("a"), born.clone()), node("node1", conditions.clone()), job]);
            let ran = check("-", input);
            assert_eq!(
                (ran.code, ran.stdout.contains("ephemeraljob/counts")),
                (is_refused.into(), is_refused),
                "{ran:?}"
            );
        }
    }
}

#[test]
fn every_duration_flag_refuses_an_extreme() {
    let flags = [
        "serve --lookup-timeout",
        "serve --shutdown-delay",
        "serve --cert-lifetime",
        "serve --ca-lifetime",
        "reconcile --lease-duration",
        "status ejob/a --since",
        "status ejob/a --until",
    ];
    for (command, flag) in flags.map(|flag| flag.rsplit_once(' ').unwrap()) {
        for value in ["9223372036854775807s", "9223372036854775807h", "-9223372036854775808s", "-1s", "876000h"] {
            let ran = run(jobgate().args(command.split(' ')).arg(format!("{flag}={value}")), "");
            ran.failed_with(&["invalid value", flag]);
            assert_eq!(ran.code, 2);
        }
    }
}

fn batch_jobs_of(image: &str) -> String {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]});
    let spec = json!({"template": {"spec": pod}});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": spec});
    let timed = json!({"template": null, "schedule": "0 * * * *", "jobTemplate": {"spec": spec}});
    let cron_job = with(&job, json!({"kind": "CronJob", "spec": timed}));
    as_yaml(&[with(&job, json!({"apiVersion": "batch.volcano.sh/v1alpha1"})), job, cron_job])
}

#[test]
fn a_flag_asks_for_batch_jobs() {
    let found = diagnostics("- --batch-jobs", batch_jobs_of("Busybox:1"));
    assert_eq!(
        found.iter().map(|found| json!([found["object"], found["rule"], found["field"]])).collect::<Vec<_>>(),
        [
            json!(["Job/a", "preflight/kubelet", "spec.template.spec.containers[0].image"]),
            json!(["CronJob/a", "preflight/kubelet", "spec.jobTemplate.spec.template.spec.containers[0].image"]),
        ]
    );
}

#[test]
fn a_variable_asks_for_batch_jobs() {
    assert_eq!(
        run(jobgate().env("JOBGATE_BATCH_JOBS", "true").args(["check", "-"]), batch_jobs_of("busybox:1")).ok(),
        "Checked 2 objects: 0 errors, 0 warnings. Skipped 1 object of other kinds.\n"
    );
}

#[test]
fn batch_jobs_count_as_skipped_by_default() {
    assert_eq!(check("-", batch_jobs_of("Busybox:1")).ok(), format!("{NOTHING} Skipped 3 objects of other kinds.\n"));
}

#[test]
fn an_empty_input_does_not_offer_a_flag_that_was_given() {
    assert_says(&check("- --batch-jobs", "").ok(), &["found no job.\n"]);
}

#[test]
fn a_placeholder_in_a_name_gets_one_error_that_says_so() {
    let named = |name: &str| with(&jobset_of(json!({})), json!({"metadata": {"name": name}})).to_string();
    let long = format!("${{{}}}", "A".repeat(70));
    let forms = "${NAME}|${NAME:-a}|$NAME|$(NAME)|{{ .Values.name }}|${{ inputs.name }}|{name}|<name>|<your name>|\
                 <%= name %>|[[ .name ]]|((name))|%(name)s|%NAME%|@NAME@|__NAME__";
    for placeholder in forms.split('|').chain([long.as_str()]) {
        let found = diagnostics("-", named(&format!("a-{placeholder}-b")));
        assert_eq!(
            json!([found.len(), found[0]["severity"], found[0]["rule"], found[0]["field"]]),
            json!([1, "error", "metadata/name", "metadata.name"]),
            "{placeholder}"
        );
        assert!(text(&found[0]["fix"]).ends_with(&format!("unrendered placeholder {placeholder}")), "{found:?}");
    }
    assert_says(&check("-", named("${NAME}")).stdout, &["Checked 1 object: 1 error, 0 warnings.\n"]);
    for name in ["Train", "a__b__c", "5%-6%", "a$", "$5", "a<b"] {
        let ran = check("-", named(name));
        assert!(ran.code == 1 && !ran.stdout.contains("placeholder"), "{ran:?}");
    }
}

#[test]
fn a_placeholder_is_blamed_only_for_what_it_causes() {
    let blamed = |object: Value| -> Value {
        let found = diagnostics("-", object.to_string());
        found
            .iter()
            .map(|found| json!([found["rule"], found["field"], text(&found["fix"]).contains("placeholder")]))
            .collect()
    };
    let labelled = |labels: Value| with(&jobset_of(json!({})), json!({"metadata": {"labels": labels}}));
    assert_eq!(
        blamed(labelled(json!({"${KEY}": "a", "kueue.x-k8s.io/queue-name": "${QUEUE}"}))),
        json!([
            ["metadata/labels", "metadata.labels[${KEY}]", true],
            ["metadata/labels", "metadata.labels[kueue.x-k8s.io/queue-name]", true],
        ])
    );
    assert_eq!(
        blamed(labelled(json!({"a b": "${TEAM}"}))),
        json!([["metadata/labels", "metadata.labels[a b]", false], ["metadata/labels", "metadata.labels[a b]", true]])
    );

    let running =
        |container: Value| jobset_of(json!({"containers": [with(&json!({"name": "a", "image": "i:1"}), container)]}));
    for (container, rule, field, is_blamed) in [
        (json!({"image": "i:${TAG}"}), "preflight/kubelet", "image", true),
        (json!({"tty": "${TTY}"}), "schema/type", "tty", true),
        (json!({"resources": {"limits": {"memory": "${SIZE}Gi"}}}), "schema/type", "resources.limits[memory]", true),
        (json!({"command": "${SHELL}"}), "schema/type", "command", false),
        (json!({"env": ["A=${B}"]}), "schema/type", "env[0]", false),
    ] {
        assert_eq!(blamed(running(container)), json!([[rule, format!("{POD}.containers[0].{field}"), is_blamed]]));
    }
    let script = "echo ${HOME} $USER '{{.Id}}' <in >out";
    assert_eq!(blamed(running(json!({"command": ["sh", "-c", script]}))), json!([]));
}
