//! jobgate against the API server's own validation and, if `JOBSET_WEBHOOK` is set, against JobSet's webhook.
//!
//! `DIFFERENTIAL_CASES` and `DIFFERENTIAL_SEED` choose the cases. A seed alone decides its generator and its case, so
//! `DIFFERENTIAL_ONLY=3,17` reruns some.

mod admission;
mod batch;
mod children;
mod ephemeral;
mod fields;
mod jobsets;
mod mutate;
mod outcome;
mod peer;
mod reach;
mod scheduler;
mod schemas;
mod spellings;
mod tally;
mod truth;
mod values;

use std::sync::Mutex;

use jobgate::Stage;
use serde_json::Value;

use self::batch::Batch;
use self::ephemeral::Ephemeral;
use self::jobsets::JobSets;
use self::outcome::{Findings, Trial};
use self::peer::Peer;
use self::schemas::Schemas;
use self::tally::Tally;
use crate::rig::answer::{Answer, Offline};
use crate::rig::cluster::Cluster;
use crate::rig::text;

const GATES_ON: &str = "jobSetFeatureGates: {InPlaceRestart: true, RestartJob: true, ElasticJobSet: true}";
const THREADS: usize = 4;
/// How many cases a thread takes at a time.
const SHARE: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Generator {
    Templates,
    JobSetFields,
    Updates,
    Jobs,
    CronJobs,
    EphemeralJobs,
    Debug,
}

impl Generator {
    fn of(seed: u64) -> Self {
        match seed % 20 {
            0..=5 => Self::Templates,
            6..=8 => Self::JobSetFields,
            9..=10 => Self::Updates,
            11..=14 => Self::Jobs,
            15 => Self::CronJobs,
            16..=18 => Self::EphemeralJobs,
            _ => Self::Debug,
        }
    }

    fn needs_peer(self) -> bool {
        matches!(self, Self::JobSetFields | Self::Updates)
    }
}

/// The judges, and jobgate.
struct Bench {
    cluster: Cluster,
    peer: Option<Peer>,
    schemas: Schemas,
    version: String,
    gate: Offline,
    versionless: Offline,
}

impl Bench {
    fn start() -> Self {
        let cluster = Cluster::bare();
        cluster.install_crds("jobsets");
        cluster.install_crds("ephemeraljobs");
        let version = text(&cluster.api().fetch("/version").allowed()["gitVersion"]).to_owned();
        let versionless = || Offline { user: "ana", ..Offline::with_config(GATES_ON) };
        let gate = Offline { kubernetes: Some(version.parse().unwrap()), ..versionless() };
        Self {
            peer: Peer::from_env(),
            schemas: Schemas::of(&cluster),
            cluster,
            version,
            gate,
            versionless: versionless(),
        }
    }

    fn dry_run(&self, object: &Value) -> Answer {
        self.cluster.api().dry_run().create(object)
    }

    /// jobgate's validating webhook.
    fn validate(&self, object: &Value, old: Option<&Value>) -> Findings {
        let [known, unknown] = [&self.gate, &self.versionless].map(|gate| gate.stage(Stage::Validate, object, old));
        Findings { versionless: Findings::of(&unknown).denials, ..Findings::of(&known) }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn seeds(has_peer: bool) -> Vec<u64> {
    if let Ok(list) = std::env::var("DIFFERENTIAL_ONLY") {
        return list.split(',').map(|seed| seed.parse().unwrap()).collect();
    }
    let possible = (setting("DIFFERENTIAL_SEED", 0)..).filter(|seed| has_peer || !Generator::of(*seed).needs_peer());
    possible.take(setting("DIFFERENTIAL_CASES", 600) as usize).collect()
}

#[test]
fn agrees_with_the_api_server_on_what_is_valid() {
    let bench = &Bench::start();
    let has_peer = bench.peer.is_some();
    if !has_peer {
        println!("JOBSET_WEBHOOK is not set, so JobSet's own fields and updates are left out");
    }
    let (templates, ephemeral) = (JobSets::templates(bench), Ephemeral::new(bench));
    let (jobs, cron_jobs) = (Batch::jobs(bench), Batch::cron_jobs(bench));
    let (own_fields, updates) = has_peer.then(|| (JobSets::own_fields(bench), JobSets::updates(bench))).unzip();
    let trials = |generator: Generator, seeds: &[u64]| -> Vec<Trial> {
        let each = |trial: &dyn Fn(u64) -> Trial| seeds.iter().map(|seed| trial(*seed)).collect();
        match generator {
            Generator::Templates => each(&|seed| templates.trial(bench, seed)),
            Generator::JobSetFields => each(&|seed| own_fields.as_ref().unwrap().trial(bench, seed)),
            Generator::Updates => each(&|seed| updates.as_ref().unwrap().trial(bench, seed)),
            Generator::Jobs => jobs.trials(bench, seeds),
            Generator::CronJobs => cron_jobs.trials(bench, seeds),
            Generator::EphemeralJobs => each(&|seed| ephemeral.job_trial(bench, seed)),
            Generator::Debug => each(&|seed| ephemeral.debug_trial(bench, seed)),
        }
    };

    let mut seeds = seeds(has_peer);
    println!("Kubernetes {}, {} cases from seed {}", bench.version, seeds.len(), seeds[0]);
    seeds.sort_by_key(|seed| Generator::of(*seed));
    let by_generator = seeds.chunk_by(|a, b| Generator::of(*a) == Generator::of(*b));
    let (shares, tally) =
        (Mutex::new(by_generator.flat_map(|seeds| seeds.chunks(SHARE))), Mutex::new(Tally::default()));
    let next_share = || shares.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some(share) = next_share() {
                    for (seed, trial) in share.iter().zip(trials(Generator::of(share[0]), share)) {
                        tally.lock().unwrap().add(*seed, &trial, has_peer);
                    }
                }
            });
        }
    });

    let tally = tally.into_inner().unwrap();
    tally.print();
    reach::report(&tally.confirmed, has_peer && seeds.len() >= reach::ENOUGH_CASES);
    tally.assert_accurate();
}
