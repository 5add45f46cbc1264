//! jobgate against the API server's own validation of the objects that JobSet's controller would create.
//!
//! `DIFFERENTIAL_CASES` and `DIFFERENTIAL_SEED` choose the cases. Case N has the seed `SEED + N`, so one can be rerun alone.

mod admission;
mod children;
mod mutate;
mod scheduler;

use std::collections::BTreeMap;

use serde_json::Value;

use self::children::Truth;
use self::mutate::Schemas;
use crate::rig::answer::Offline;
use crate::rig::cluster::Cluster;
use crate::rig::{read, text, yaml};

/// JobSet's own rules refuse some JobSets whose children would be valid. The recorded cases cover those.
const CHILD_RULES_ONLY: &str = "rules: {jobset/claims: off, jobset/counts: off}";
const THREADS: u64 = 4;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn denies_nothing_that_runs_and_nearly_everything_that_does_not() {
    let (count, first_seed) = (setting("DIFFERENTIAL_CASES", 600), setting("DIFFERENTIAL_SEED", 0));
    let cluster = Cluster::bare();
    let version = text(&cluster.api().fetch("/version").allowed()["gitVersion"]).to_owned();
    let gate = Offline { kubernetes: Some(version.parse().unwrap()), ..Offline::with_config(CHILD_RULES_ONLY) };
    let versionless = Offline::with_config(CHILD_RULES_ONLY);
    let schemas = Schemas::of(&cluster);
    let bases = ["training", "training", "storage", "storage", "placement", "placement", "windows"]
        .map(|name| yaml(&read(&format!("tests/fixtures/rich/{name}.yaml"))));
    for base in &bases {
        assert_eq!(children::dry_run(&cluster, base), Truth::Accepted);
    }

    let judge = |seed: u64| {
        let (jobset, changes): (Value, String) = schemas.mutant(&bases, seed);
        let (answer, truth) = (gate.create(&jobset), children::dry_run(&cluster, &jobset));
        match (truth, answer.is_allowed()) {
            (Truth::DependsOnTheCluster, _) => ("depends on other objects", None),
            (Truth::Accepted, true) if !versionless.create(&jobset).is_allowed() => {
                ("false denial", Some(format!("seed {seed}, with no version: {changes}")))
            }
            (Truth::Accepted, true) => ("valid", None),
            (Truth::Accepted, false) => {
                ("false denial", Some(format!("seed {seed}: {changes}\n    {}", answer.body["message"])))
            }
            (Truth::Refused(_), false) => ("caught", None),
            (Truth::Refused(why), true) if answer.warnings.is_empty() => {
                ("missed", Some(format!("seed {seed}: {changes}\n    {why:.400}")))
            }
            (Truth::Refused(why), true) => ("only warned", Some(format!("seed {seed}: {changes}\n    {why:.400}"))),
        }
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let share = |thread| (first_seed..first_seed + count).filter(move |seed| seed % THREADS == thread);
        let threads: Vec<_> =
            (0..THREADS).map(|thread| scope.spawn(move || share(thread).map(judge).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let mut tally = BTreeMap::new();
    for (outcome, detail) in &outcomes {
        *tally.entry(*outcome).or_insert(0) += 1;
        detail.iter().for_each(|detail| println!("{outcome}: {detail}"));
    }
    let of = |outcome: &str| tally.get(outcome).copied().unwrap_or(0u64);
    let refused = of("caught") + of("missed") + of("only warned");
    println!("Kubernetes {version}, {count} cases from seed {first_seed}: {tally:?}");
    println!("caught {:.2}% of {refused} refusals", 100.0 * of("caught") as f64 / refused as f64);
    assert_eq!(of("false denial"), 0);
    assert!(of("caught") * 100 >= refused * 99);
    assert!(of("valid") * 3 >= count && refused * 3 >= count, "the cases are lopsided");
}
