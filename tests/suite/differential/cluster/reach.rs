//! Which rules the comparison reaches, and why it cannot reach the others.

use std::collections::BTreeSet;

use crate::rig::read;

/// A run of this many cases, with JobSet's webhook, must reach every rule in `COMPARED`.
pub const ENOUGH_CASES: usize = 20_000;

/// Rules that alone catch some refusal.
const COMPARED: &str = "
    schema/type metadata/name metadata/labels
    ephemeraljob/duplicate-name ephemeraljob/forbidden-field debug/duplicate-name
    jobset/replicated-jobs jobset/counts jobset/managed-by jobset/generated-name jobset/success-policy
    jobset/failure-policy jobset/feature-gate jobset/start-order jobset/coordinator jobset/claims jobset/immutable
    jobset/elastic
    job/counts job/completion-mode job/restart-policy job/managed-by job/name job/pod-failure-policy
    job/success-policy job/selector
    container/name container/image container/ports container/env container/mounts container/probes
    container/policies container/security-context
    resources/name resources/quantity resources/limits resources/pod-level resources/claims
    pod/containers pod/settings pod/volumes pod/claim-spec pod/node-selector pod/tolerations pod/topology-spread
    pod/gates pod/affinity pod/dns pod/host pod/os pod/security-context";

/// The reason, and the rules that it holds for.
const NOT_COMPARED: &[(&str, &str)] = &[
    (
        "needs facts, and is compared in the admission or the scheduler test",
        "preflight/pod-security preflight/limit-range preflight/quota preflight/nodes",
    ),
    (
        "needs other objects in the cluster, and these cases are judged alone",
        "ephemeraljob/rights ephemeraljob/name-clash ephemeraljob/name-claimed ephemeraljob/missing-target
         ephemeraljob/few-matches ephemeraljob/preview ephemeraljob/lookup-failed ephemeraljob/kruise-ignores
         debug/reserved-name jobset/existing-claim jobset/missing-reference preflight/rehearsal
         preflight/not-judged",
    ),
    (
        "has Kueue for its judge, which is not run",
        "kueue/labels kueue/misplaced kueue/depends-on kueue/pod-sets kueue/topology kueue/queue kueue/namespace
         kueue/priority-class kueue/flavor kueue/uncovered-resource kueue/never-fits kueue/topology-fit
         kueue/limit-range",
    ),
    ("is a policy that a setting turns on", "debug/image debug/privileged debug/cap kueue/queue-required"),
    (
        "warns of what admission accepts",
        "metadata/unknown-annotation debug/no-op jobset/no-pods container/unknown-variable resources/unit
         pod/feature-gate preflight/kubelet preflight/volumes container/command training/address training/size
         training/dns training/network-policy training/sidecar training/shared-memory",
    ),
    (
        "denies what no judge here refuses, for safety or because it could never run",
        "ephemeraljob/selector ephemeraljob/counts ephemeraljob/containers ephemeraljob/reserved-env
         ephemeraljob/targeting ephemeraljob/immutable debug/forged-marker jobset/exclusive-placement",
    ),
    (
        "is about how a manifest is written, with a wrong kind or with unknown or repeated keys",
        "schema/kind schema/misspelt-field schema/unknown-field schema/duplicate-key",
    ),
];

fn listed() -> Vec<&'static str> {
    NOT_COMPARED.iter().map(|(_, rules)| *rules).chain([COMPARED]).flat_map(str::split_whitespace).collect()
}

pub fn report(confirmed: &BTreeSet<String>, is_a_full_run: bool) {
    let (reached, unreached): (Vec<_>, Vec<_>) =
        COMPARED.split_whitespace().partition(|rule| confirmed.contains(*rule));
    println!("reached {} of {} rules: {}", reached.len(), listed().len(), reached.join(" "));
    println!("not reached by these cases: {unreached:?}");
    for (reason, rules) in NOT_COMPARED {
        println!("never reached, as it {reason}: {:?}", rules.split_whitespace().collect::<Vec<_>>());
    }
    let unexpected: Vec<_> = confirmed.iter().filter(|rule| !reached.contains(&rule.as_str())).collect();
    assert!(unexpected.is_empty(), "{unexpected:?} were reached, and belong in COMPARED");
    assert!(!is_a_full_run || unreached.is_empty(), "{unreached:?} were not reached");
}

#[test]
fn every_rule_is_compared_or_has_a_reason() {
    let manual = read("docs/rules.md");
    let mut rules: Vec<_> = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let mut listed = listed();
    rules.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, rules);
}
