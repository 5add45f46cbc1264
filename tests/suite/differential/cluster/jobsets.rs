//! JobSets, through jobgate's defaults, the CRD, JobSet's own webhook and the dry run of their children.

use jobgate::Stage;
use serde_json::{Value, json};

use super::Bench;
use super::children::{self, would_panic_the_api_server};
use super::mutate::{Mutant, mutant};
use super::outcome::{Findings, Trial};
use super::schemas::{CLAIM_SPEC, JOB_SPEC, JOB_TEMPLATE, METADATA, Root, of_type, root};
use super::truth::{Stop, first};
use crate::rig::{rich, text, with};

/// What a JobSet's own fields and rules depend on in a Job.
const SHAPE_OF_A_JOB: [&str; 5] =
    ["parallelism", "completions", "completionMode", "backoffLimit", "podReplacementPolicy"];

pub struct JobSets {
    bases: Vec<Value>,
    roots: Vec<Root>,
    /// The bases are stored, and a case is an update of one.
    are_stored: bool,
}

/// The schema of a JobSet's spec in the installed CRD, with `template` for its Job templates.
fn spec(bench: &Bench, template: Value) -> Root {
    let crd =
        bench.cluster.api().fetch("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/jobsets.jobset.x-k8s.io");
    let mut spec = crd.allowed()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take();
    assert!(spec["properties"].is_object(), "JOBSET_WEBHOOK needs JobSet's own CRD in JOBGATE_TEST_CRDS");
    spec["properties"]["replicatedJobs"]["items"]["properties"]["template"] = template;
    spec["properties"]["volumeClaimPolicies"]["items"]["properties"]["templates"]["items"]["properties"] =
        json!({"metadata": of_type(METADATA)});
    ("/spec".to_owned(), spec)
}

impl JobSets {
    pub fn templates(bench: &Bench) -> Self {
        let bases = ["training", "training", "storage", "storage", "placement", "placement", "windows"].map(rich);
        let roots = vec![
            root("/spec/replicatedJobs/0/template", JOB_TEMPLATE),
            root("/spec/volumeClaimPolicies/0/templates/0/spec", CLAIM_SPEC),
        ];
        Self { bases: bases.into(), roots, are_stored: false }.proven(bench)
    }

    pub fn own_fields(bench: &Bench) -> Self {
        let job = of_type(JOB_SPEC);
        let job = &bench.schemas.resolve(&job).0["properties"];
        let shape: Value = SHAPE_OF_A_JOB.iter().map(|key| (*key, job[key].clone())).collect();
        let template = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": shape}}});
        let roots = vec![root("/metadata", METADATA), spec(bench, template)];
        Self { bases: ["pipeline", "pipeline", "restarts"].map(rich).into(), roots, are_stored: false }.proven(bench)
    }

    pub fn updates(bench: &Bench) -> Self {
        let store = |(name, is_suspended): (&str, bool)| {
            let metadata = json!({"name": format!("{name}-{is_suspended}")});
            let jobset = with(&rich(name), json!({"metadata": metadata, "spec": {"suspend": is_suspended}}));
            let defaulted = bench.gate.stage(Stage::Mutate, &jobset, None).allowed();
            with(&bench.cluster.api().create(&defaulted).allowed(), json!({"metadata": {"managedFields": null}}))
        };
        let bases = [("pipeline", false), ("pipeline", true), ("restarts", false), ("restarts", true)].map(store);
        let roots = vec![spec(bench, of_type(JOB_TEMPLATE))];
        Self { bases: bases.into(), roots, are_stored: true }.proven(bench)
    }

    /// Every base is valid, so that each refusal comes from a change.
    fn proven(self, bench: &Bench) -> Self {
        for base in &self.bases {
            let trial = self.judge(bench, Mutant { base, object: base.clone(), changes: String::new() });
            assert!(trial.truth.is_ok(), "{}: {:?}", text(&base["metadata"]["name"]), trial.truth);
        }
        self
    }

    pub fn trial(&self, bench: &Bench, seed: u64) -> Trial {
        // JobSet's CRD refuses a repeated key, and the stand-in cannot.
        let is_wanted =
            |jobset: &Value| !would_panic_the_api_server(jobset) && !bench.schemas.repeats_a_key(jobset, &self.roots);
        self.judge(bench, mutant(&bench.schemas, &self.bases, &self.roots, seed, is_wanted))
    }

    fn judge(&self, bench: &Bench, mutant: Mutant<'_>) -> Trial {
        let old = self.are_stored.then_some(mutant.base);
        let defaulted = bench.gate.stage(Stage::Mutate, &mutant.object, old).allowed();
        let api = bench.cluster.api().dry_run();
        let answer = if self.are_stored { api.replace(&defaulted) } else { api.create(&defaulted) };
        let Ok(jobset) = first(answer, &defaulted) else {
            return Trial::new(mutant, Err(Stop::RefusedFirst), Findings::default());
        };
        let by_the_webhook = bench.peer.as_ref().map_or(Ok(()), |peer| peer.validate(&jobset, old));
        let truth = by_the_webhook.and_then(|()| children::of_jobset(bench, &jobset));
        // At creation the webhook counts on the default successPolicy, which an update can remove.
        let may_be_new = self.are_stored && truth.is_ok() && jobset["spec"]["successPolicy"].is_object();
        let as_new = bench.peer.as_ref().filter(|_| may_be_new).map_or(Ok(()), |peer| peer.validate(&jobset, None));
        Trial { as_new, ..Trial::new(mutant, truth, bench.validate(&jobset, old)) }
    }
}
