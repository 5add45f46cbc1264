//! EphemeralJobs and `kubectl debug`. The judge of both is the API server, on adding the containers to one pod.

use fastrand::Rng;
use jobgate::Stage;
use serde_json::{Value, json};

use super::Bench;
use super::mutate::{Mutant, mutant};
use super::outcome::{Findings, Trial};
use super::schemas::ephemeral_containers;
use super::truth::{Cause, Stop, first, verdict};
use crate::rig::{items, objects, rich, text, with};

const IN_A_POD: &str = "spec.ephemeralContainers";

pub struct Ephemeral {
    /// Stored, with claims as the volumes name0 to name2, and the ephemeral container `earlier`.
    pod: Value,
    job: Value,
    /// The pod with the job's containers after its own.
    debugged: Value,
}

fn containers(job: &Value) -> &Value {
    &job["spec"]["template"]["ephemeralContainers"]
}

/// Whether another pod could take the container.
fn is_about_the_pod(cause: &Cause) -> bool {
    let is_a_taken_name = cause.message.contains("Duplicate value: \"app\"");
    is_a_taken_name
        || cause.message.starts_with("Not found")
        || ["hostUsers", "hostProcess", "HostProcess"].iter().any(|word| cause.message.contains(word))
}

/// jobgate's mutating webhook comes before the API server's validation, and speaks only of names.
fn is_about_a_name(cause: &Cause) -> bool {
    let is_repeated = cause.message.starts_with("Duplicate value") && cause.field.ends_with("].name");
    (is_repeated && cause.field.matches('[').count() == 1) || cause.message.contains("may not be changed")
}

/// Keeps the causes that are `wanted`. With none left, the case is `otherwise`.
fn keeping(stop: Stop, wanted: impl Fn(&Cause) -> bool, otherwise: Stop) -> Stop {
    let Stop::Refused(mut causes) = stop else { return stop };
    causes.retain(wanted);
    if causes.is_empty() { otherwise } else { Stop::Refused(causes) }
}

impl Ephemeral {
    pub fn new(bench: &Bench) -> Self {
        let api = bench.cluster.api();
        let volumes =
            ["name0", "name1", "name2"].map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
        let store =
            |name: &str| api.create(&with(&objects::pod(name), json!({"spec": {"volumes": volumes}}))).allowed();
        store("untouched");
        let pod = api.add_ephemeral(&store("debugged"), json!([{"name": "earlier", "image": "busybox:1"}])).allowed();
        let (pod, job) = (with(&pod, json!({"metadata": {"managedFields": null}})), rich("trace"));
        let all = [items(&pod["spec"]["ephemeralContainers"]), items(containers(&job))].concat();
        let debugged = with(&pod, json!({"spec": {"ephemeralContainers": all}}));
        write(bench, &debugged).unwrap();
        Self { pod, job, debugged }
    }

    pub fn job_trial(&self, bench: &Bench, seed: u64) -> Trial {
        let roots = [("/spec/template/ephemeralContainers".to_owned(), ephemeral_containers())];
        let mutant = mutant(&bench.schemas, std::slice::from_ref(&self.job), &roots, seed, |_| true);
        let defaulted = bench.gate.stage(Stage::Mutate, &mutant.object, None).allowed();
        let Ok(job) = first(bench.dry_run(&defaulted), &defaulted) else {
            return Trial::new(mutant, Err(Stop::RefusedFirst), Findings::default());
        };
        let mut added = containers(&job).clone();
        bench.schemas.round_trip(&mut added, &roots[0].1);
        let metadata = json!({"name": "untouched", "resourceVersion": null, "uid": null});
        let pod = with(&self.pod, json!({"metadata": metadata, "spec": {"ephemeralContainers": added}}));
        let truth = write(bench, &pod).map(drop).map_err(|stop| {
            let stop = keeping(stop, |cause| !is_about_the_pod(cause), Stop::DependsOnOthers);
            stop.traced_to(&[("", ""), (IN_A_POD, "spec.template.ephemeralContainers")])
        });
        Trial::new(mutant, truth, bench.validate(&job, None))
    }

    /// Every kind of patch reaches admission as the whole pod, so that is what is sent.
    pub fn debug_trial(&self, bench: &Bench, seed: u64) -> Trial {
        let roots = [("/spec/ephemeralContainers".to_owned(), ephemeral_containers())];
        let mut mutant = mutant(&bench.schemas, std::slice::from_ref(&self.debugged), &roots, seed, |_| true);
        // Names are what jobgate judges here, and the schema's changes seldom repeat one.
        let name = Rng::with_seed(!seed).choice(["app", "earlier", "trace", "", "", "", "", "", "", ""]).unwrap();
        if let Some(field) = mutant.object.pointer_mut("/spec/ephemeralContainers/2/name").filter(|_| !name.is_empty())
        {
            *field = json!(name);
            mutant.changes += &format!(", /spec/ephemeralContainers/2/name = {name}");
        }
        let (truth, findings) = self.debug(bench, &mutant);
        Trial::new(mutant, truth, findings)
    }

    fn debug(&self, bench: &Bench, mutant: &Mutant<'_>) -> (Result<(), Stop>, Findings) {
        let answer = write(bench, &mutant.object);
        // What the API server accepts, a webhook sees with its defaults.
        let pod = answer.as_ref().unwrap_or(&mutant.object);
        let mutated = bench.gate.stage(Stage::Mutate, pod, Some(&self.pod));
        let findings = match (&answer, mutated.is_allowed()) {
            (Ok(_), true) => {
                let marked = write(bench, &mutated.body);
                let marked = marked.unwrap_or_else(|stop| panic!("the markers spoil {}: {stop:?}", mutant.changes));
                bench.validate(&marked, Some(&self.pod))
            }
            _ => Findings::of(&mutated),
        };
        let at_names = |stop| at_the_stored_name(keeping(stop, is_about_a_name, Stop::RefusedFirst), &mutant.object);
        (answer.map(drop).map_err(at_names), findings)
    }
}

/// The API server names a changed container in words, under the path of the whole list.
fn at_the_stored_name(mut stop: Stop, pod: &Value) -> Stop {
    let position = items(&pod["spec"]["ephemeralContainers"]).iter().position(|own| own["name"] == "earlier");
    if let (Stop::Refused(causes), Some(position)) = (&mut stop, position) {
        for cause in causes.iter_mut().filter(|cause| cause.message.contains("\"earlier\" may not be changed")) {
            cause.field = format!("{IN_A_POD}[{position}].name");
        }
    }
    stop
}

fn write(bench: &Bench, pod: &Value) -> Result<Value, Stop> {
    let url = format!("/api/v1/namespaces/default/pods/{}/ephemeralcontainers", text(&pod["metadata"]["name"]));
    verdict(bench.cluster.api().dry_run().send("PUT", &url, "application/json", pod), pod)
}
