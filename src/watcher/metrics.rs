//! The watcher's Prometheus metrics.

use std::sync::Arc;

use arc_swap::ArcSwap;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::announce::UnhealthyJob;
use crate::runtime::Labels;
use crate::why::State;

/// How many jobs have series of their own.
const MAX_JOBS: usize = 1000;

type Gauges = Family<Vec<(&'static str, String)>, Gauge>;

#[derive(Clone, Default)]
pub struct Metrics {
    pub is_leader: Gauge,
    pub sees_the_cluster: Gauge,
    pub diagnoses: Counter,
    writes: Family<Labels<1>, Counter>,
    latest: Arc<ArcSwap<Vec<UnhealthyJob>>>,
    unhealthy: Gauges,
    omitted: Gauge,
    held_by_job: Gauges,
    held_by_namespace: Gauges,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        for (name, help, gauges) in [
            ("job_unhealthy", "1 for a job that is waiting or stuck", &metrics.unhealthy),
            ("job_stuck_accelerators", "The devices that one stuck job holds", &metrics.held_by_job),
            ("stuck_accelerators", "The devices that all stuck jobs hold", &metrics.held_by_namespace),
        ] {
            registry.register(name, help, gauges.clone());
        }
        for (name, help, gauge) in [
            ("unhealthy_jobs_omitted", "Waiting and stuck jobs that have no series", &metrics.omitted),
            ("watcher_leader", "1 while this replica announces jobs", &metrics.is_leader),
            ("watcher_sees_cluster", "1 while this replica leads, and all its watches work", &metrics.sees_the_cluster),
        ] {
            registry.register(name, help, gauge.clone());
        }
        registry.register("watcher_diagnoses", "Diagnoses of a job", metrics.diagnoses.clone());
        registry.register("watcher_events", "Writes of an Event, by result", metrics.writes.clone());
        metrics
    }

    pub fn count_write(&self, result: &'static str) {
        self.writes.get_or_create(&[("result", result)]).inc();
    }

    /// `jobs` has the most urgent first.
    pub fn publish(&self, jobs: Vec<UnhealthyJob>) {
        self.latest.store(Arc::new(jobs));
    }

    /// Only a scrape calls this, so that it never sees the series half filled.
    pub fn fill_series(&self) {
        let jobs = self.latest.load();
        for gauges in [&self.unhealthy, &self.held_by_job, &self.held_by_namespace] {
            gauges.clear();
        }
        self.omitted.set(jobs.len().saturating_sub(MAX_JOBS).try_into().unwrap_or(i64::MAX));
        for (position, job) in jobs.iter().enumerate() {
            let namespace = ("namespace", job.namespace.clone());
            let labels_with = |own: (&'static str, String)| {
                let (kind, name, cause) = (job.kind.to_owned(), job.name.clone(), job.cause.name().to_owned());
                vec![namespace.clone(), ("kind", kind), ("name", name), own, ("cause", cause)]
            };
            if position < MAX_JOBS {
                self.unhealthy.get_or_create(&labels_with(("state", format!("{:?}", job.state)))).set(1);
            }
            for (resource, count) in job.accelerators.iter().filter(|_| job.state == State::Stuck) {
                let resource = ("resource", resource.clone());
                self.held_by_namespace.get_or_create(&vec![namespace.clone(), resource.clone()]).inc_by(*count);
                if position < MAX_JOBS {
                    self.held_by_job.get_or_create(&labels_with(resource)).set(*count);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::CauseKind;

    fn scrape(jobs: usize, state: State) -> String {
        let mut registry = Registry::default();
        let metrics = Metrics::register(&mut registry);
        let job = |index: usize| UnhealthyJob {
            state,
            namespace: "lab".to_owned(),
            kind: "Job",
            name: index.to_string(),
            cause: CauseKind::Nodes,
            accelerators: vec![("nvidia.com/gpu".to_owned(), 2)],
        };
        metrics.publish((0..jobs).map(job).collect());
        metrics.fill_series();
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        text
    }

    #[test]
    fn jobs_past_the_cap_are_only_counted() {
        let text = scrape(MAX_JOBS + 5, State::Stuck);
        assert_eq!(text.matches("\njob_unhealthy{").count(), MAX_JOBS);
        assert!(text.contains("\nunhealthy_jobs_omitted 5\n"));
        assert!(text.contains("\nstuck_accelerators{namespace=\"lab\",resource=\"nvidia.com/gpu\"} 2010\n"));
    }

    #[test]
    fn a_waiting_job_holds_no_stuck_accelerators() {
        assert!(!scrape(1, State::Waiting).contains("stuck_accelerators{"));
    }
}
