//! Only a kind's own code asks what kind a workload is. The rest asks what it does, through its adapter.

use crate::rig::source::{self, Source};

/// The starts of the paths of the files that may.
const MAY_NAME_A_KIND: [&str; 11] = [
    "src/api/",
    "src/workload/kinds/",
    // The rules of JobSet, Job and CronJob, and the table that picks them.
    "src/rules/jobset/",
    "src/rules/job/",
    "src/rules/job_and_cron_job.rs",
    "src/rules/by_kind.rs",
    // JobSet's defaults, and the markers on its pods.
    "src/admission/defaults.rs",
    "src/admission/markers.rs",
    // `status` and `run` know a JobSet's attempts by its own labels, and take a pod for its own only pod.
    "src/status/workload.rs",
    "src/commands/status/fetch.rs",
    "src/commands/run/targets.rs",
];

const PATH_ENDINGS: [&str; 4] = [".is_kind", "kinds::JOBSET", "kinds::CRON_JOB", "jobset::KIND"];
const KIND_NAMES: [&str; 2] = ["JobSet", "CronJob"];

/// The types that implement `WorkloadKind`.
fn adapters(library: &[Source]) -> Vec<&str> {
    let triples = library.iter().flat_map(|source| source.tokens.windows(3));
    let implementations = triples.filter(|three| source::starts_with(three, &["WorkloadKind", "for"]));
    implementations.map(|three| three[2].text.as_str()).collect()
}

fn mentions(source: &Source, adapters: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for path in source.paths() {
        let text = path.parts.join("::");
        let names_an_adapter = path.parts.iter().any(|part| adapters.contains(&part.as_str()));
        if names_an_adapter || PATH_ENDINGS.iter().any(|ending| text.ends_with(ending)) {
            found.push(format!("{}:{}: {text}", source.file, path.line));
        }
    }
    for token in source.tokens.iter().filter(|token| token.string().is_some_and(|text| KIND_NAMES.contains(&text))) {
        found.push(format!("{}:{}: {}", source.file, token.line, token.text));
    }
    found
}

#[test]
fn only_a_kinds_own_code_names_it() {
    let library = source::library();
    let adapters = adapters(&library);
    assert!(adapters.contains(&"JobSetKind"), "{adapters:?}");
    let general = library.iter().filter(|source| !MAY_NAME_A_KIND.iter().any(|start| source.file.starts_with(start)));
    let found: Vec<String> = general.flat_map(|source| mentions(source, &adapters)).collect();
    assert!(found.is_empty(), "ask the workload's adapter instead:\n{}", found.join("\n"));
}

#[test]
fn finds_each_way_to_tell_kinds_apart() {
    for code in [
        "fn f() { job.is_kind(other) }",
        "fn f() { kind == kinds::JOBSET }",
        "use crate::api::kinds::{CRON_JOB, POD};",
        "fn f() { Workload::new(&JobKind, job) }",
        r#"fn f() { matches!(kind, "JobSet") }"#,
    ] {
        assert_eq!(mentions(&Source::parse("src/a.rs", code), &["JobKind"]).len(), 1, "{code}");
    }
}

#[test]
fn accepts_a_kind_that_is_only_spoken_of() {
    let code = r#"
        /// JobSet
        fn f() { say("a JobSet"); kinds::POD; job.is_gang() }
    "#;
    assert_eq!(mentions(&Source::parse("src/a.rs", code), &["JobKind"]), [""; 0]);
}
