//! Whether `jobgate watch` says what `why` says, at every sample.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::commands::{self, job_name};
use crate::rig::cluster::Cluster;
use crate::rig::process::Process;
use crate::rig::{items, text, until};

/// By job, the state and the first cause of those that wait or are stuck.
type Verdicts = BTreeMap<String, (String, String)>;

/// The two look at different moments, so a verdict that has just changed may differ for a while.
#[derive(Default)]
pub struct Agreement {
    /// One for each sample and each job that either of them named.
    pub compared: usize,
    pub same: usize,
    /// The longest time for which a job's two verdicts were unchanged and different, and what they were.
    pub longest: (Duration, String),
    differing_since: BTreeMap<String, Instant>,
}

pub struct Sampler<'a> {
    cluster: &'a Cluster,
    watcher: Process,
    pub agreement: Mutex<Agreement>,
}

impl<'a> Sampler<'a> {
    pub fn start(cluster: &'a Cluster) -> Self {
        let kubeconfig = format!("--kubeconfig={}", cluster.file("kubeconfig").display());
        let watcher = Process::start(["watch", &kubeconfig, "--admin-listen=127.0.0.1:0"]);
        until("the watcher to see", || watcher.metric("jobgate_watcher_sees_cluster") == 1);
        Self { cluster, watcher, agreement: Mutex::default() }
    }

    /// The reports of `why`.
    pub fn sample(&self) -> Vec<Value> {
        let reports = commands::why(self.cluster);
        let unhealthy = reports.iter().filter(|report| matches!(text(&report["state"]), "Stuck" | "Waiting"));
        let verdict =
            |report: &Value| (text(&report["state"]).to_owned(), text(&report["causes"][0]["cause"]).to_owned());
        let of_why = unhealthy.map(|report| (job_name(report).to_owned(), verdict(report))).collect();
        self.agreement.lock().unwrap().add(&of_why, &self.watchers_verdicts());
        reports
    }

    fn watchers_verdicts(&self) -> Verdicts {
        let label = |series: &str, key: &str| {
            series.split_once(&format!(",{key}=\"")).unwrap().1.split('"').next().unwrap().to_owned()
        };
        let metrics = self.watcher.admin("/metrics");
        let series = metrics.lines().filter(|line| line.starts_with("jobgate_job_unhealthy{"));
        series.map(|it| (label(it, "name"), (label(it, "state"), label(it, "cause")))).collect()
    }

    /// The names of the jobs that have a `Stuck` Event, once for each.
    pub fn announced(&self) -> Vec<String> {
        let events = self.cluster.api().fetch("/api/v1/events?fieldSelector=reason=Stuck").allowed();
        items(&events["items"]).iter().map(|event| text(&event["involvedObject"]["name"]).to_owned()).collect()
    }
}

impl Agreement {
    fn add(&mut self, of_why: &Verdicts, of_watch: &Verdicts) {
        let before = std::mem::take(&mut self.differing_since);
        for job in of_why.keys().chain(of_watch.keys()).collect::<BTreeSet<_>>() {
            self.compared += 1;
            if of_why.get(job) == of_watch.get(job) {
                self.same += 1;
                continue;
            }
            let difference = format!("{job}: why {:?}, watch {:?}", of_why.get(job), of_watch.get(job));
            let since = before.get(&difference).copied().unwrap_or_else(Instant::now);
            self.longest = self.longest.clone().max((since.elapsed(), difference.clone()));
            self.differing_since.insert(difference, since);
        }
    }
}
