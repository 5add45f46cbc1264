//! The report on a JobSet: its pod sets as Kueue sees them, and each pod's run.

use std::collections::BTreeMap;

use anstyle::Style;
use serde::Serialize;

use super::table::{Span, colour_of, duration, table, timeline};
use super::window::Window;
use crate::api::jobset::{self, label};
use crate::api::pod::start_time;
use crate::api::{Timestamp, timestamp};
use crate::document::Field;
use crate::render::BOLD;
use crate::text::words::harmless;
use crate::workload::{JobSet, progress};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    queue: Option<&'a str>,
    suspended: bool,
    active: bool,
    pods_ready: bool,
    /// `Completed` or `Failed`.
    pub finished: Option<&'a str>,
    pod_sets: Vec<PodSet<'a>>,
    runs: Vec<PodRun>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PodSet<'a> {
    name: &'a str,
    count: i64,
    /// For one pod.
    requests: BTreeMap<&'a str, String>,
    /// The pods of Jobs that are ready.
    ready: i64,
    reclaimable: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodRun {
    pod: String,
    node: Option<String>,
    state: String,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    restarts: i64,
    exit_code: Option<i64>,
}

impl PodRun {
    /// `None` for the pod of an earlier JobSet of the same name.
    pub fn read(pod: Field<'_>, jobset: JobSet<'_>) -> Option<Self> {
        let (metadata, status) = (pod.get("metadata"), pod.get("status"));
        let owner = metadata.get("labels").get(label::UID).str();
        owner.is_none_or(|uid| uid == jobset.metadata.get("uid").text()).then_some(())?;

        let (init, regular) = (status.get("initContainerStatuses"), status.get("containerStatuses"));
        let containers = || init.items().chain(regular.items());
        // A restarted container's earlier run is in lastState.
        let states = containers()
            .flat_map(|container| container.get("state").fields().chain(container.get("lastState").fields()));
        let state = status.get("phase").text_or("Pending");
        // Until the pod is over, a container that has ended may restart, and sidecars run on.
        let is_over = matches!(state, "Succeeded" | "Failed");
        let started_at = states.clone().filter_map(start_time).min();
        let last_end = states.filter_map(|state| timestamp(state.get("finishedAt"))).max().max(started_at);
        // A sidecar is killed at the end, which says nothing of the work.
        let decisive = if regular.each("state").any(|state| state.get("terminated").exists()) { regular } else { init };
        let exit_codes = decisive.each("state").filter_map(|state| state.get("terminated").get("exitCode").int());
        Some(Self {
            pod: metadata.get("name").text().to_owned(),
            node: pod.get("spec").get("nodeName").filled().map(|node| node.text().to_owned()),
            state: state.to_owned(),
            started_at,
            finished_at: last_end.filter(|_| is_over && started_at.is_some()),
            restarts: containers()
                .filter_map(|container| container.get("restartCount").int())
                .fold(0, i64::saturating_add),
            exit_code: exit_codes.min_by_key(|code| *code == 0).filter(|_| is_over),
        })
    }

    fn span(&self) -> Span {
        self.started_at.map(|start| (start, self.finished_at))
    }
}

impl<'a> Report<'a> {
    pub fn new(jobset: JobSet<'a>, mut runs: Vec<PodRun>, window: &Window) -> Self {
        let sets = progress::of(jobset);
        runs.retain(|run| window.keeps(run.started_at, run.finished_at));
        let pod_sets = sets.iter().map(|progress| PodSet {
            name: progress.set.name,
            count: progress.set.pod_count(),
            requests: progress
                .set
                .requests()
                .iter()
                .map(|(resource, amount)| (*resource, amount.to_string()))
                .collect(),
            ready: progress.ready_jobs.saturating_mul(progress.set.pods_per_job()),
            reclaimable: progress.reclaimable(),
        });
        Self {
            kind: jobset::KIND,
            namespace: jobset.metadata.get("namespace").text(),
            name: jobset.metadata.get("name").text(),
            queue: jobset.workload().queue_label().str(),
            suspended: jobset.workload().is_suspended(),
            active: progress::is_active(&sets),
            pods_ready: progress::pods_ready(&sets),
            finished: jobset.outcome(),
            pod_sets: pod_sets.collect(),
            runs,
        }
    }

    pub fn text(&self, now: Timestamp) -> String {
        let state = match self.finished {
            Some(outcome) => outcome,
            None if self.suspended => "Suspended",
            None if self.active => "Running",
            None => "Pending",
        };
        let (colour, queue) = (
            colour_of(state),
            self.queue.map(|queue| format!(", in the queue {}", harmless(queue))).unwrap_or_default(),
        );
        let readiness = if self.pods_ready && self.finished.is_none() { ", all pods ready" } else { "" };
        let heading = format!(
            "{BOLD}JobSet {}/{}{BOLD:#}: {colour}{state}{colour:#}{readiness}{queue}\n\n",
            self.namespace, self.name
        );

        let sets = self.pod_sets.iter().map(|set| {
            let requests: Vec<String> =
                set.requests.iter().map(|(resource, amount)| format!("{resource}={amount}")).collect();
            (
                Style::new(),
                [
                    set.name.to_owned(),
                    set.count.to_string(),
                    set.ready.to_string(),
                    set.reclaimable.to_string(),
                    requests.join(" "),
                ],
            )
        });
        let text = heading + &table(["POD SET", "PODS", "READY", "RECLAIMABLE", "EACH REQUESTS"], sets.collect());
        if self.runs.is_empty() {
            return text;
        }
        let bars = timeline(&self.runs.iter().map(PodRun::span).collect::<Vec<_>>(), now);
        let runs = self.runs.iter().zip(bars).map(|(run, bar)| {
            let exit = run.exit_code.map_or("-".to_owned(), |code| code.to_string());
            (
                colour_of(&run.state),
                [
                    run.pod.clone(),
                    run.node.clone().unwrap_or_default(),
                    run.state.clone(),
                    duration(run.span(), now),
                    run.restarts.to_string(),
                    exit,
                    bar,
                ],
            )
        });
        text + "\n" + &table(["POD", "NODE", "STATE", "DURATION", "RESTARTS", "EXIT", "TIMELINE"], runs.collect())
    }
}
