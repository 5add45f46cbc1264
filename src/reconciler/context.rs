//! What every pass over a job shares.

use std::sync::Arc;

use kube::Client;

use super::caches::Caches;
use super::metrics::Metrics;
use crate::runtime::config::LiveSettings;

#[derive(Clone)]
pub(super) struct Context {
    pub client: Client,
    pub settings: LiveSettings,
    pub writes_node_conditions: bool,
    pub caches: Arc<Caches>,
    pub metrics: Metrics,
}

/// The owner, in `managedFields`, of all that the reconciler writes.
pub(super) const FIELD_MANAGER: &str = "jobgate-reconciler";
