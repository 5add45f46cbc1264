//! The server, from its sockets to its shutdown.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use kube::Client;

use super::cluster::Cluster;
use super::health::Health;
use super::metrics::Metrics;
use super::recorder::Recorder;
use super::routes::{self, Webhook};
pub use super::unjudged::FailurePolicy;
use crate::api::KubeVersion;
use crate::finding::Needs;
use crate::rules::catalogue;
use crate::runtime::admin;
use crate::runtime::config::ConfigFile;
use crate::runtime::http::listener;
use crate::runtime::http::shutdown::Shutdown;
use crate::runtime::process::{self, Stop};
use crate::tls::source::Sources;
use crate::tls::{self, Serving};

pub struct Options {
    pub listen: SocketAddr,
    pub admin_listen: SocketAddr,
    pub pod_ips: Vec<IpAddr>,
    pub config: ConfigFile,
    pub client: Option<Client>,
    pub kubernetes: Option<KubeVersion>,
    pub lookup_timeout: Duration,
    pub job_failure_policy: FailurePolicy,
    pub max_connections: u16,
    pub shutdown_delay: Duration,
    pub certificates: Sources,
    pub client_ca: Option<PathBuf>,
}

/// Serves until `stop`, and then until the requests in flight are answered.
pub async fn run(options: Options, stop: impl Future<Output = Stop>) -> anyhow::Result<()> {
    let (socket, address) = process::bind(options.listen, &options.pod_ips, "--listen")?;
    let (admin_socket, admin_address) = process::bind(options.admin_listen, &options.pod_ips, "--admin-listen")?;

    let serving = Arc::new(Serving::default());
    let tls = Arc::new(tls::server_config(Arc::clone(&serving), options.client_ca.as_deref())?);
    let development_ca = options.certificates.provide(options.client.as_ref(), Arc::clone(&serving))?;
    let cluster = match options.client.clone() {
        Some(client) => Some(Arc::new(Cluster::watch(client, &options.config.settings, options.lookup_timeout).await)),
        None => {
            log_idle_rules();
            None
        }
    };

    let shutdown = Shutdown::default();
    let mut registry = admin::registry();
    let health = Health::register(&mut registry, serving, cluster.clone(), shutdown.clone());
    let metrics = Metrics::register(&mut registry);
    let settings = options.config.follow(&mut registry)?;
    let recorder = options.client.map(|client| Recorder::register(&mut registry, client));
    tokio::spawn(admin::serve(admin_socket, registry, Arc::new(health)));

    let (kubernetes, job_failure_policy) = (options.kubernetes, options.job_failure_policy);
    let router = routes::router(Webhook { settings, kubernetes, job_failure_policy, cluster, metrics, recorder })?;
    let server =
        tokio::spawn(listener::tls(socket, tls.into(), router, options.max_connections.into(), shutdown.clone()));
    tracing::info!(%address, admin = %admin_address, version = env!("CARGO_PKG_VERSION"), "listening");
    if let Some(authority) = development_ca {
        // Nothing is lost if nobody reads this.
        _ = writeln!(
            std::io::stdout(),
            "\nTry it, with a job that uses one container name twice:\n\n{}\n",
            curl_line(&authority, address)
        );
    }

    let delay = if stop.await == Stop::Terminated { options.shutdown_delay } else { Duration::ZERO };
    tracing::info!(?delay, "shutting down");
    shutdown.draining.cancel();
    tokio::time::sleep(delay).await;
    shutdown.closing.cancel();
    Ok(server.await?)
}

fn log_idle_rules() {
    let idle: Vec<&str> =
        catalogue::ALL.iter().filter(|rule| rule.needs == Needs::Cluster).map(|rule| rule.id).collect();
    tracing::info!(
        rules = idle.join(" "),
        "without --kubeconfig or --in-cluster, the rules that need a cluster are skipped"
    );
}

fn curl_line(authority: &Path, mut address: SocketAddr) -> String {
    const REVIEW: &str = concat!(
        r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE","#,
        r#""kind":{"group":"apps.kruise.io","version":"v1alpha1","kind":"EphemeralJob"},"object":{"metadata":{"name":"demo"},"#,
        r#""spec":{"selector":{"matchLabels":{"app":"shop"}},"template":{"ephemeralContainers":"#,
        r#"[{"name":"probe","image":"busybox"},{"name":"probe","image":"alpine"}]}}}}}"#,
    );
    if address.ip().is_unspecified() {
        address.set_ip([127, 0, 0, 1].into());
    }
    let authority = std::path::absolute(authority).unwrap_or_else(|_| authority.to_owned());
    format!(
        "curl --cacert '{}' https://{address}/validate -H 'Content-Type: application/json' -d '{REVIEW}'",
        authority.display()
    )
}
