//! Applies the broken jobs, and samples `why` until each has outlasted its patience.
//!
//! Each sign is seen before the sample that is judged by it begins, so a slow machine cannot make a verdict late.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::agreement::Sampler;
use super::broken::{Breakage, Broken, RESERVED, Sign};
use super::commands::{self, SAMPLING_INTERVAL};
use super::job::name;
use super::{nodes, ticks};
use crate::rig::cluster::{Api, Cluster};
use crate::rig::{items, text};

/// Kubernetes rounds its times to seconds.
const ALLOWANCE: Duration = Duration::from_secs(1);
/// So many samples must be due for each job, to show that its verdict holds.
const DUE_SAMPLES: usize = 3;
const LONGEST_RUN: Duration = Duration::from_secs(360);

pub struct BrokenResult {
    pub sample_times: Vec<Instant>,
    pub jobs: Vec<Outcome>,
}

pub struct Outcome {
    pub breakage: &'static Breakage,
    pub name: String,
    pub applied: Instant,
    /// When its sign was first seen.
    pub shown: Option<Instant>,
    /// When the first sample that called it stuck began.
    pub stuck: Option<Instant>,
    /// The samples that began after its patience had run out.
    pub due_samples: usize,
    /// What was wrong with each sample that was.
    pub faults: Vec<String>,
}

pub fn run(cluster: &Cluster, sampler: &Sampler<'_>, all: &[Broken]) -> BrokenResult {
    for broken in all {
        if let Some(gpus) = broken.own_node {
            nodes::add_ready(cluster.api(), &broken.name, gpus);
            nodes::set_taints(cluster.api(), &broken.name, json!([{"key": RESERVED, "effect": "NoSchedule"}]));
        }
    }
    let jobs: Vec<Value> = all.iter().flat_map(|broken| broken.jobs.clone()).collect();
    cluster.api().create_all(&jobs);
    let started = Instant::now();
    let mut outcomes: Vec<(&Broken, Outcome)> = Vec::new();
    for broken in all {
        outcomes.extend(broken.jobs.iter().map(|job| (broken, Outcome::new(broken.breakage, name(job), started))));
    }

    let mut sample_times = Vec::new();
    for _ in ticks::every(SAMPLING_INTERVAL) {
        let mut lists = Lists { api: cluster.api(), fetched: Vec::new() };
        for (broken, outcome) in outcomes.iter_mut().filter(|(_, outcome)| outcome.shown.is_none()) {
            outcome.shown = lists.show(broken.breakage.sign, &broken.name).then(Instant::now);
        }
        let time = Instant::now();
        sample_times.push(time);
        let reports = sampler.sample();
        for (_, outcome) in &mut outcomes {
            outcome.judge(time, reports.iter().find(|report| commands::job_name(report) == outcome.name));
        }
        let is_judged = outcomes.iter().all(|(_, outcome)| outcome.due_samples >= DUE_SAMPLES);
        if (is_judged && sampler.announced().len() >= outcomes.len()) || started.elapsed() > LONGEST_RUN {
            break;
        }
    }
    BrokenResult { sample_times, jobs: outcomes.into_iter().map(|(_, outcome)| outcome).collect() }
}

impl Outcome {
    fn new(breakage: &'static Breakage, name: &str, applied: Instant) -> Self {
        Self { breakage, name: name.to_owned(), applied, shown: None, stuck: None, due_samples: 0, faults: Vec::new() }
    }

    fn judge(&mut self, time: Instant, report: Option<&Value>) {
        let report = report.unwrap_or(&Value::Null);
        let patience = Duration::from_secs(self.breakage.patience);
        let deadline = self.shown.map(|shown| match self.breakage.sign {
            Sign::ThirdRetry => shown.max(self.applied + patience),
            _ => shown + patience,
        });
        let is_due = deadline.is_some_and(|deadline| time >= deadline + ALLOWANCE);
        self.due_samples += usize::from(is_due);
        if report["state"] == "Stuck" {
            self.stuck.get_or_insert(time);
            if report["causes"][0]["cause"] != self.breakage.cause {
                self.faults.push(format!("its first cause is not {}: {report}", self.breakage.cause));
            }
        } else if self.stuck.is_some() {
            self.faults.push(format!("it is no longer Stuck: {report}"));
        } else if is_due {
            self.faults.push(format!("it is not Stuck after its patience: {report}"));
        }
    }
}

/// The cluster's objects at one moment. Each list is fetched when a sign first needs it.
struct Lists<'a> {
    api: Api<'a>,
    fetched: Vec<(String, Value)>,
}

impl Lists<'_> {
    /// Those whose names hold the job's, as do the names of its pods, Events and Workload.
    fn of_job(&mut self, url: &str, job: &str) -> Vec<Value> {
        if !self.fetched.iter().any(|(known, _)| known == url) {
            self.fetched.push((url.to_owned(), self.api.fetch(url).allowed()));
        }
        let lists = self.fetched.iter().filter(|(known, _)| known == url);
        lists.flat_map(|(_, list)| items(&list["items"])).filter(|object| name(object).contains(job)).cloned().collect()
    }

    fn show(&mut self, sign: Sign, job: &str) -> bool {
        let pods = self.of_job("/api/v1/pods", job);
        let mut containers = pods.iter().flat_map(|pod| items(&pod["status"]["containerStatuses"]));
        let is_unschedulable = |pod: &Value| is_false(pod, "PodScheduled");
        match sign {
            Sign::Applied => true,
            Sign::Event(reason) => {
                !self.of_job(&format!("/api/v1/events?fieldSelector=reason={reason}"), job).is_empty()
            }
            Sign::NotAdmitted => {
                let workloads = self.of_job("/apis/kueue.x-k8s.io/v1beta2/workloads", job);
                let is_turned_down = |condition: &Value| {
                    condition["type"] == "QuotaReserved" && condition["reason"] != "PendingEvaluation"
                };
                workloads.iter().flat_map(|workload| items(&workload["status"]["conditions"])).any(is_turned_down)
            }
            Sign::PodCreated => !pods.is_empty(),
            Sign::Unschedulable => pods.iter().any(is_unschedulable),
            Sign::Waiting(reason) => containers.any(|container| container["state"]["waiting"]["reason"] == reason),
            Sign::ContainerEnded => containers.any(|container| container["state"]["terminated"].is_object()),
            Sign::ThirdRetry => {
                let attempt = |pod: &Value| {
                    text(&pod["metadata"]["annotations"]["jobset.sigs.k8s.io/restart-attempt"]).parse().unwrap_or(0)
                };
                containers.any(|container| container["restartCount"].as_u64() >= Some(3))
                    || pods.iter().any(|pod| attempt(pod) >= 3)
                    || pods.iter().filter(|pod| pod["status"]["phase"] == "Failed").count() >= 3
            }
            Sign::Settled(count) => {
                pods.len() == count
                    && pods.iter().all(|pod| pod["status"]["phase"] == "Running" || is_unschedulable(pod))
            }
        }
    }
}

fn is_false(object: &Value, condition: &str) -> bool {
    items(&object["status"]["conditions"]).iter().any(|it| it["type"] == condition && it["status"] == "False")
}
