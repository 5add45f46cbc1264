//! Pre-flight against the API server's admission of a pod: Pod Security, LimitRanges and quotas.
//!
//! Namespace N and its pods come from the seed `DIFFERENTIAL_SEED + N`.

mod generate;

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use self::generate::{Generator, object};
use super::setting;
use crate::rig::answer::Answer;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{jobset, replicated_job};
use crate::rig::process::jobgate;
use crate::rig::{items, run, text, with};

const PODS_IN_A_NAMESPACE: u64 = 10;
const LIMIT_RANGE: &str = "preflight/limit-range";
const QUOTA: &str = "preflight/quota";
const POD_SECURITY: &str = "preflight/pod-security";

struct Case {
    namespace: String,
    name: String,
    pod: Value,
}

/// Makes the namespace, adds its objects to `facts`, and returns its pods.
fn set_up(cluster: &Cluster, seed: u64, facts: &mut Vec<Value>) -> Vec<Case> {
    let (mut generator, namespace) = (Generator(Rng::with_seed(seed)), format!("seed-{seed}"));
    let labels = generator.labels();
    cluster.add_namespace(&namespace, labels.clone());
    facts.push(object("v1", "Namespace", &namespace, json!({"metadata": {"labels": labels}})));
    for policy in generator.policies() {
        let policy = with(&policy, json!({"metadata": {"namespace": namespace}}));
        if !cluster.api().create(&policy).is_allowed() {
            continue;
        }
        if let Some(hard) = policy["spec"]["hard"].as_object() {
            let used: BTreeMap<_, _> = hard.keys().map(|key| (key, "0")).collect();
            cluster.api().set_status(&policy, json!({"hard": hard, "used": used})).allowed();
        }
        facts.push(policy);
    }
    let case = |n| Case { namespace: namespace.clone(), name: format!("s{seed}-{n}"), pod: generator.pod() };
    (0..PODS_IN_A_NAMESPACE).map(case).collect()
}

fn diagnostics(cluster: &Cluster, facts: &[Value], cases: &[Case]) -> Vec<Value> {
    let lines = |objects: &[Value]| objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>();
    let jobset_of = |case: &Case| {
        let one_pod = jobset(&case.name, json!([replicated_job("w", case.pod.clone())]));
        with(&one_pod, json!({"metadata": {"namespace": case.namespace}}))
    };
    let version = cluster.api().fetch("/version").allowed();
    std::fs::write(cluster.file("facts.yaml"), lines(facts)).unwrap();
    let mut check = jobgate();
    check.args(["check", "-o", "json", "--kube-version", text(&version["gitVersion"]), "-", "--facts"]);
    let ran = run(check.arg(cluster.file("facts.yaml")), lines(&cases.iter().map(jobset_of).collect::<Vec<_>>()));
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert_eq!(report["summary"]["checked"], cases.len());
    items(&report["diagnostics"]).to_vec()
}

/// The rule that should name a refusal.
fn rule_for(refusal: &Answer) -> &'static str {
    match text(&refusal.body["message"]) {
        message if message.contains("violates PodSecurity") => POD_SECURITY,
        message if message.contains("quota") => QUOTA,
        _ => LIMIT_RANGE,
    }
}

#[test]
fn agrees_with_admission_on_which_pods_are_refused() {
    let (count, first_seed) = (setting("DIFFERENTIAL_CASES", 600), setting("DIFFERENTIAL_SEED", 0));
    let cluster = Cluster::bare();
    let overhead = json!({"podFixed": {"cpu": "250m", "memory": "64Mi"}});
    let mut facts = vec![
        object("scheduling.k8s.io/v1", "PriorityClass", "high", json!({"value": 9})),
        object("scheduling.k8s.io/v1", "PriorityClass", "usual", json!({"value": 1, "globalDefault": true})),
        object("node.k8s.io/v1", "RuntimeClass", "sandbox", json!({"handler": "sandbox", "overhead": overhead})),
    ];
    cluster.api().create_all(&facts);
    let seeds = first_seed..first_seed + count.div_ceil(PODS_IN_A_NAMESPACE);
    let cases: Vec<Case> = seeds.flat_map(|seed| set_up(&cluster, seed, &mut facts)).collect();
    let mut said: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for found in diagnostics(&cluster, &facts, &cases) {
        said.entry(text(&found["object"]).to_owned()).or_default().push(found);
    }

    let mut tally: BTreeMap<(&str, &str), u64> = BTreeMap::new();
    for case in &cases {
        let pod = object("v1", "Pod", &case.name, json!({"spec": case.pod}));
        let truth = cluster.api().within(&case.namespace).dry_run().create(&pod);
        let found = said.remove(&format!("JobSet/{}", case.name)).unwrap_or_default();
        let says = |rule: &str| found.iter().any(|each| each["rule"] == rule);
        let outcome = if truth.is_allowed() {
            let alarm = [LIMIT_RANGE, QUOTA, POD_SECURITY].into_iter().find(|rule| says(rule));
            alarm.map_or(("accepted", ""), |rule| ("false alarm", rule))
        } else if truth.code == 422 && found.iter().any(|each| each["severity"] == "error") {
            ("invalid in any namespace", "")
        } else {
            (if says(rule_for(&truth)) { "named" } else { "missed" }, rule_for(&truth))
        };
        if matches!(outcome.0, "false alarm" | "missed") {
            let policies: Vec<_> =
                facts.iter().filter(|fact| fact["metadata"]["namespace"] == case.namespace).collect();
            println!(
                "{outcome:?} {}: {}\n  {}\n  {}",
                case.name,
                truth.body["message"],
                case.pod,
                json!([policies, found])
            );
        }
        *tally.entry(outcome).or_default() += 1;
    }

    let of = |outcome: &str| tally.iter().filter(|(key, _)| key.0 == outcome).map(|(_, count)| count).sum::<u64>();
    let refused = of("named") + of("missed");
    println!("{} pods from seed {first_seed}: {tally:?}", cases.len());
    assert_eq!(of("false alarm"), 0);
    assert!(of("accepted") * 5 >= count && refused * 5 >= count, "the cases are lopsided");
    assert!(of("named") * 100 >= refused * 99, "named {} of {refused} refusals", of("named"));
}
