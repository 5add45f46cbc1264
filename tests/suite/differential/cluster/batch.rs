//! Jobs and CronJobs. `check --batch-jobs` judges all of one, and the webhook what the API server has let through.

use serde_json::{Value, json};

use super::Bench;
use super::children::{self, would_panic_the_api_server};
use super::mutate::{Mutant, mutant};
use super::outcome::{Finding, Findings, Trial};
use super::schemas::{JOB_SPEC, JOB_TEMPLATE, METADATA, Root, root};
use super::truth::{Truth, verdict};
use crate::rig::process::jobgate;
use crate::rig::{items, rich, run, text, with};

pub struct Batch {
    bases: Vec<Value>,
    roots: Vec<Root>,
}

/// The Job template of a fixture, with what JobSet would have added to it.
fn template(name: &str) -> Value {
    let jobset = rich(name);
    let defaults = json!({"spec": {"completionMode": "Indexed", "completions": 1, "template": {"spec": {"restartPolicy": "OnFailure"}}}});
    let mut template = with(&defaults, jobset["spec"]["replicatedJobs"][0]["template"].clone());
    children::add_claim_volumes(&mut template["spec"]["template"]["spec"], &jobset);
    template
}

impl Batch {
    pub fn jobs(bench: &Bench) -> Self {
        let job =
            |name| with(&template(name), json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}}));
        let bases = ["training", "training", "storage", "storage", "placement", "placement", "windows"].map(job);
        Self { bases: bases.into(), roots: vec![root("/metadata", METADATA), root("/spec", JOB_SPEC)] }.proven(bench)
    }

    pub fn cron_jobs(bench: &Bench) -> Self {
        let cron_job = |name| {
            let spec = json!({"schedule": "0 3 * * *", "jobTemplate": template(name)});
            json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec})
        };
        let roots = vec![root("/metadata", METADATA), root("/spec/jobTemplate", JOB_TEMPLATE)];
        Self { bases: ["training", "storage", "placement"].map(cron_job).into(), roots }.proven(bench)
    }

    fn proven(self, bench: &Bench) -> Self {
        for base in &self.bases {
            let truth = children(bench, &bench.dry_run(base).allowed());
            assert!(truth.is_ok(), "{}: {truth:?}", base["metadata"]["name"]);
        }
        self
    }

    /// Many at once, since each run of `check` is a process.
    pub fn trials(&self, bench: &Bench, seeds: &[u64]) -> Vec<Trial> {
        let draw = |seed: &u64| {
            mutant(&bench.schemas, &self.bases, &self.roots, *seed, |job| !would_panic_the_api_server(job))
        };
        let mutants: Vec<_> = seeds.iter().map(draw).collect();
        let (with_version, without) = (check(&mutants, &["--kube-version", &bench.version]), check(&mutants, &[]));
        let trial = |((mutant, findings), versionless): ((Mutant<'_>, Findings), Findings)| {
            let stored = verdict(bench.dry_run(&mutant.object), &mutant.object);
            let in_the_webhook = stored.as_ref().ok().map(|stored| bench.validate(stored, None));
            let truth = stored.and_then(|stored| children(bench, &stored));
            let mut trial = Trial::new(mutant, truth, Findings { versionless: versionless.denials, ..findings });
            trial.findings.extend(in_the_webhook);
            trial
        };
        mutants.into_iter().zip(with_version).zip(without).map(trial).collect()
    }
}

fn children(bench: &Bench, stored: &Value) -> Truth {
    if stored["kind"] == "Job" {
        return children::of_job(bench, stored);
    }
    let template = &stored["spec"]["jobTemplate"];
    let (name, own) = (format!("{}-29000000", text(&stored["metadata"]["name"])), &template["metadata"]);
    let metadata = json!({"name": name, "labels": own["labels"], "annotations": own["annotations"]});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]});
    let truth = verdict(bench.dry_run(&job), &job).and_then(|job| children::of_job(bench, &job));
    truth.map_err(|stop| stop.traced_to(&[("", "spec.jobTemplate"), ("metadata.name", "metadata.name")]))
}

fn check(mutants: &[Mutant<'_>], flags: &[&str]) -> Vec<Findings> {
    let input: String = mutants.iter().map(|mutant| format!("---\n{}\n", mutant.object)).collect();
    let ran = run(jobgate().args(["check", "--batch-jobs", "-o", "json", "-"]).args(flags), input);
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert_eq!(report["summary"]["checked"], mutants.len(), "{report}");
    let mut all = vec![Findings::default(); mutants.len()];
    for diagnostic in items(&report["diagnostics"]) {
        let findings = &mut all[(diagnostic["line"].as_u64().unwrap() as usize - 1) / 2];
        let list = if diagnostic["severity"] == "error" { &mut findings.denials } else { &mut findings.warnings };
        list.push(Finding::new(text(&diagnostic["rule"]), text(&diagnostic["field"]), text(&diagnostic["message"])));
    }
    all
}
