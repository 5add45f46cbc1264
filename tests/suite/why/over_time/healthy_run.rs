//! Applies the healthy jobs, and samples `why` until all have finished.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::agreement::Sampler;
use super::commands::{self, SAMPLING_INTERVAL};
use super::healthy::Wave;
use super::job::{JOB_LABEL, name};
use super::plan::Plan;
use super::{nodes, ticks};
use crate::rig::cluster::{Api, Cluster};
use crate::rig::{items, text};

/// It gives up when no job has finished for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(180);

pub struct HealthyResult {
    /// What `check` said before the jobs were applied.
    pub findings: Vec<Value>,
    pub samples: Samples,
    pub history: History,
}

#[derive(Default)]
pub struct Samples {
    pub times: Vec<Instant>,
    /// How many reports there were, by state and first cause.
    pub reports: BTreeMap<(String, String), usize>,
    /// For each job that was called stuck or failed, those reports.
    pub false_alarms: BTreeMap<String, Vec<Value>>,
}

/// What really happened, by the cluster's own records.
#[derive(Default)]
pub struct History {
    pub unfinished: Vec<String>,
    pub counts: BTreeMap<&'static str, u64>,
}

pub fn run(cluster: &Cluster, sampler: &Sampler<'_>, plan: Plan, waves: &[Wave]) -> HealthyResult {
    std::thread::scope(|scope| {
        let (sampling, ticks) = ticks::until_dropped(SAMPLING_INTERVAL);
        let samples = scope.spawn(|| sample(sampler, ticks));
        let submitter = scope.spawn(|| submit(cluster, plan, waves));
        let history = await_jobs(cluster.api(), plan, waves);
        drop(sampling);
        HealthyResult { findings: submitter.join().unwrap(), samples: samples.join().unwrap(), history }
    })
}

fn submit(cluster: &Cluster, plan: Plan, waves: &[Wave]) -> Vec<Value> {
    let mut findings = Vec::new();
    for (wave, _) in waves.iter().zip(ticks::every(plan.time_between_waves())) {
        for (node, step) in &wave.node_steps {
            nodes::advance(cluster.api(), node, *step);
        }
        if !wave.jobs.is_empty() {
            findings.extend(commands::check(cluster, &wave.jobs));
            cluster.api().create_all(&wave.jobs);
        }
    }
    findings
}

fn sample(sampler: &Sampler<'_>, ticks: impl Iterator<Item = Instant>) -> Samples {
    let mut samples = Samples::default();
    for time in ticks {
        samples.times.push(time);
        for report in sampler.sample() {
            let (state, cause) = (text(&report["state"]), text(&report["causes"][0]["cause"]));
            *samples.reports.entry((state.to_owned(), cause.to_owned())).or_default() += 1;
            if matches!(state, "Stuck" | "Failed") {
                samples.false_alarms.entry(commands::job_name(&report).to_owned()).or_default().push(report);
            }
        }
    }
    samples
}

/// A job is deleted once it has succeeded, so that a sample does not take longer and longer.
fn await_jobs(api: Api<'_>, plan: Plan, waves: &[Wave]) -> History {
    let mut history = History::default();
    history.unfinished.extend(waves.iter().flat_map(|wave| &wave.jobs).map(|job| name(job).to_owned()));
    let mut kinds = vec![("batch/v1", "jobs", "Complete")];
    if plan.is_full {
        kinds.push(("jobset.x-k8s.io/v1alpha2", "jobsets", "Completed"));
    }
    let mut last_success = Instant::now();
    for time in ticks::every(plan.time_between_waves()) {
        for (version, plural, success) in &kinds {
            for job in items(&api.fetch(&format!("/apis/{version}/{plural}")).allowed()["items"]) {
                let is_success = |condition: &Value| condition["type"] == *success && condition["status"] == "True";
                let has_succeeded = items(&job["status"]["conditions"]).iter().any(is_success);
                if has_succeeded && history.unfinished.iter().any(|other| other == name(job)) {
                    history.add_job(api, job);
                    let url = format!(
                        "/apis/{version}/namespaces/{}/{plural}/{}",
                        text(&job["metadata"]["namespace"]),
                        name(job)
                    );
                    api.send("DELETE", &url, "application/json", &json!({"propagationPolicy": "Background"})).allowed();
                    last_success = time;
                }
            }
        }
        if history.unfinished.is_empty() || last_success.elapsed() > LONGEST_SILENCE {
            break;
        }
    }
    history.add_events(api);
    history
}

impl History {
    fn add(&mut self, what: &'static str, count: u64) {
        *self.counts.entry(what).or_default() += count;
    }

    fn add_job(&mut self, api: Api<'_>, job: &Value) {
        self.unfinished.retain(|other| other != name(job));
        self.add("JobSets", job["spec"]["replicatedJobs"].is_array().into());
        self.add("JobSet restarts", job["status"]["restarts"].as_u64().unwrap_or(0));
        let pods = api.fetch(&format!("/api/v1/pods?labelSelector={JOB_LABEL}={}", name(job))).allowed();
        for pod in items(&pods["items"]) {
            let has_succeeded = pod["status"]["phase"] == "Succeeded";
            self.add(if has_succeeded { "Pods that succeeded" } else { "Pods that failed" }, 1);
            let is_on_a_late_node = text(&pod["spec"]["nodeName"]).starts_with("late-");
            self.add("Pods that succeeded on a late node", (has_succeeded && is_on_a_late_node).into());
            self.add("Container restarts", pod["status"]["containerStatuses"][0]["restartCount"].as_u64().unwrap_or(0));
        }
    }

    fn add_events(&mut self, api: Api<'_>) {
        for (what, kind, reason) in [
            ("Pods preempted by the scheduler", "Pod", "Preempted"),
            ("Workloads preempted by Kueue", "Workload", "Preempted"),
            ("Events of a pod that was not created", "Job", "FailedCreate"),
        ] {
            let url = format!("/api/v1/events?fieldSelector=involvedObject.kind={kind},reason={reason}");
            self.add(what, items(&api.fetch(&url).allowed()["items"]).len() as u64);
        }
    }
}
