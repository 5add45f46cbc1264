//! `/livez`, `/readyz` and `/metrics`, for every long-running command.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use super::Labels;
use super::http::listener;
use crate::cluster::Freshness;

/// What a process says about itself.
pub trait Health: Send + Sync + 'static {
    /// The error says why it should get no traffic.
    fn readiness(&self) -> Result<(), &'static str>;

    fn caches(&self) -> Vec<(&'static str, Freshness)>;

    /// Brings gauges up to date before a scrape.
    fn measure(&self) {}
}

pub fn registry() -> Registry {
    Registry::with_prefix("jobgate")
}

pub async fn serve(socket: TcpListener, mut registry: Registry, health: Arc<impl Health>) {
    let ages = Family::<Labels<1>, Gauge>::default();
    registry.register("cache_age_seconds", "How long a watch has been broken; 0 while it works", ages.clone());
    let (registry, measured) = (Arc::new(registry), Arc::clone(&health));
    let metrics = async move || {
        measured.measure();
        for (kind, freshness) in measured.caches() {
            let age = if let Freshness::Stale(since) = freshness { since.elapsed().as_secs() } else { 0 };
            ages.get_or_create(&[("kind", kind)]).set(age.try_into().unwrap_or(i64::MAX));
        }
        let mut text = String::new();
        let status = prometheus_client::encoding::text::encode(&mut text, &registry)
            .map_or(StatusCode::INTERNAL_SERVER_ERROR, |()| StatusCode::OK);
        (status, [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
    };
    let ready = async move || {
        health.readiness().map(|()| "ok\n").map_err(|why| (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")))
    };
    let router =
        Router::new().route("/livez", get("ok\n")).route("/readyz", get(ready)).route("/metrics", get(metrics));
    if let Err(error) = on_its_own_thread(socket, router) {
        tracing::error!(%error, "cannot serve the admin port");
    }
}

/// A process that is only busy must still answer its probes, or it is restarted when it is needed most.
fn on_its_own_thread(socket: TcpListener, router: Router) -> std::io::Result<()> {
    let socket = socket.into_std()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = {
        let _inside = runtime.enter();
        TcpListener::from_std(socket)?
    };
    std::thread::Builder::new()
        .name("admin".into())
        .spawn(move || runtime.block_on(listener::plain(socket, router)))?;
    Ok(())
}
