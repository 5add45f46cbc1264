//! What the server says about itself on the admin port.

use std::sync::Arc;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::cluster::Cluster;
use crate::cluster::Freshness;
use crate::runtime::http::shutdown::Shutdown;
use crate::runtime::{Labels, admin};
use crate::tls::Serving;

pub struct Health {
    serving: Arc<Serving>,
    cluster: Option<Arc<Cluster>>,
    shutdown: Shutdown,
    expiry: Gauge,
    forbidden: Family<Labels<1>, Gauge>,
}

impl Health {
    pub fn register(
        registry: &mut Registry,
        serving: Arc<Serving>,
        cluster: Option<Arc<Cluster>>,
        shutdown: Shutdown,
    ) -> Self {
        let expiry = Gauge::default();
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When the serving certificate expires",
            expiry.clone(),
        );
        let forbidden = Family::default();
        registry.register("watch_forbidden", "1 while jobgate lacks permission to read a kind", forbidden.clone());
        Self { serving, cluster, shutdown, expiry, forbidden }
    }
}

impl admin::Health for Health {
    fn readiness(&self) -> Result<(), &'static str> {
        if self.shutdown.draining.is_cancelled() {
            return Err("shutting down");
        }
        if self.serving.expires().is_none() {
            return Err("waiting for a certificate");
        }
        Ok(())
    }

    fn caches(&self) -> Vec<(&'static str, Freshness)> {
        self.cluster
            .iter()
            .flat_map(|cluster| cluster.store.watches())
            .map(|watch| (watch.kind.name, watch.freshness))
            .collect()
    }

    fn measure(&self) {
        for watch in self.cluster.iter().flat_map(|cluster| cluster.store.watches()) {
            self.forbidden.get_or_create(&[("kind", watch.kind.name)]).set(watch.is_forbidden.into());
        }
        self.expiry.set(self.serving.expires().map_or(0, |expires| expires.as_second()));
    }
}
