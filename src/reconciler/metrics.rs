//! The reconciler's Prometheus metrics.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::runtime::Labels;

#[derive(Clone, Default)]
pub struct Metrics {
    pub(super) is_leader: Gauge,
    pub(super) errors: Counter,
    pub(super) writes: Family<Labels<1>, Counter>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        registry.register("reconciler_leader", "1 while this replica runs jobs", metrics.is_leader.clone());
        registry.register(
            "reconciler_errors",
            "Failed attempts to reconcile a job, which will be retried",
            metrics.errors.clone(),
        );
        registry.register(
            "reconciler_writes",
            "Writes sent to the API server, by what they change",
            metrics.writes.clone(),
        );
        metrics
    }
}
