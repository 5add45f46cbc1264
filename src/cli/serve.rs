//! `jobgate serve`.

use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use kube::Client;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use super::options::{Config, Connection, Logging, duration};
use crate::api::KubeVersion;
use crate::cluster::{Cluster, Freshness};
use crate::policy::Needs;
use crate::rules::catalogue;
use crate::runtime::http::listener::{self, Shutdown};
use crate::runtime::process::{self, Stop};
use crate::runtime::{Labels, admin};
use crate::tls::{self, Lifetimes, Serving, managed};
use crate::webhook::metrics::Metrics;
use crate::webhook::routes::{self, Webhook};

#[derive(clap::Args)]
pub struct Args {
    /// Address for HTTPS: /mutate and /validate
    #[arg(long, env = "JOBGATE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// Address for HTTP: /livez, /readyz and /metrics
    #[arg(long, env = "JOBGATE_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8081")]
    admin_listen: SocketAddr,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    connection: Connection,
    /// Apply this Kubernetes release's rules, instead of the cluster's
    #[arg(long, env = "JOBGATE_KUBE_VERSION", value_name = "1.N")]
    kube_version: Option<KubeVersion>,
    /// Time allowed for listing a job's pods and checking its creator's rights
    #[arg(long, env = "JOBGATE_LOOKUP_TIMEOUT", value_name = "TIME", default_value = "4s", value_parser = duration)]
    lookup_timeout: Duration,
    /// The most HTTPS connections at once; a further one replaces an idle one, or else gets a 503
    #[arg(long, env = "JOBGATE_MAX_CONNECTIONS", value_name = "N", default_value = "1000")]
    max_connections: NonZeroU16,
    /// How long to keep answering after SIGTERM
    #[arg(long, env = "JOBGATE_SHUTDOWN_DELAY", value_name = "TIME", default_value = "5s", value_parser = duration)]
    shutdown_delay: Duration,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    certificates: Certificates,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Certificates")]
struct Certificates {
    /// PEM certificate chain, reloaded when it changes
    #[arg(long, env = "JOBGATE_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// PEM private key, RSA or EC
    #[arg(long, env = "JOBGATE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require a client certificate signed by a CA in this PEM file
    #[arg(long, env = "JOBGATE_CLIENT_CA", value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// Where a development certificate goes when no other is given
    #[arg(long, env = "JOBGATE_CERT_DIR", value_name = "DIR", default_value = "certs")]
    cert_dir: PathBuf,
    /// Issue and renew a certificate, shared by all replicas through this Secret
    #[arg(long, env = "JOBGATE_CERT_SECRET", value_name = "NAMESPACE/NAME", conflicts_with = "tls_cert")]
    #[arg(requires_all = ["cluster", "cert_dns_name", "webhook_configuration"])]
    cert_secret: Option<String>,
    /// A name for that certificate, such as jobgate.jobgate-system.svc
    #[arg(long, env = "JOBGATE_CERT_DNS_NAME", value_name = "NAME", value_delimiter = ',', requires = "cert_secret")]
    cert_dns_name: Vec<String>,
    /// The mutating and validating configurations whose caBundle to maintain
    #[arg(long, env = "JOBGATE_WEBHOOK_CONFIGURATION", value_name = "NAME", requires = "cert_secret")]
    webhook_configuration: Option<String>,
    /// Lifetime of that certificate; it is renewed when a third is left
    #[arg(long, env = "JOBGATE_CERT_LIFETIME", value_name = "TIME", default_value = "720h", value_parser = duration)]
    cert_lifetime: Duration,
    /// Lifetime of its CA
    #[arg(long, env = "JOBGATE_CA_LIFETIME", value_name = "TIME", default_value = "87600h", value_parser = duration)]
    ca_lifetime: Duration,
}

struct Health {
    serving: Arc<Serving>,
    cluster: Option<Arc<Cluster>>,
    shutdown: Shutdown,
    expiry: Gauge,
    forbidden: Family<Labels<1>, Gauge>,
}

impl admin::Health for Health {
    fn readiness(&self) -> Result<(), &'static str> {
        if self.shutdown.draining.is_cancelled() {
            return Err("shutting down");
        }
        self.serving.expires().map(drop).ok_or("waiting for a certificate")
    }

    fn caches(&self) -> Vec<(&'static str, Freshness)> {
        self.cluster.iter().flat_map(|cluster| cluster.watches()).map(|watch| (watch.kind, watch.freshness)).collect()
    }

    fn measure(&self) {
        for watch in self.cluster.iter().flat_map(|cluster| cluster.watches()) {
            self.forbidden.get_or_create(&[("kind", watch.kind)]).set(watch.is_forbidden.into());
        }
        self.expiry.set(self.serving.expires().map_or(0, |expires| expires.as_second()));
    }
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    args.logging.start();
    let stop = process::stop_signal()?;
    let settings = args.config.load()?;
    let client = args.connection.client().await?;
    let (socket, address) = process::bind(args.listen, "--listen").await?;
    let (admin_socket, admin_address) = process::bind(args.admin_listen, "--admin-listen").await?;

    let serving = Arc::new(Serving::default());
    let tls = tls::server_config(Arc::clone(&serving), args.certificates.client_ca.as_deref())?;
    let development_ca = args.certificates.provide(client.as_ref(), &serving)?;
    let cluster = match client {
        Some(client) => Some(Arc::new(Cluster::watch(client, args.lookup_timeout).await)),
        None => None,
    };
    if cluster.is_none() {
        let idle: Vec<&str> =
            catalogue::ALL.iter().filter(|rule| rule.needs == Needs::Cluster).map(|rule| rule.id).collect();
        tracing::info!(rules = idle.join(" "), "with no --kubeconfig or --in-cluster, some rules are idle");
    }

    let (mut registry, shutdown, expiry) = (admin::registry(), Shutdown::default(), Gauge::default());
    registry.register("certificate_expiry_timestamp_seconds", "When the serving certificate expires", expiry.clone());
    let forbidden = Family::default();
    registry.register("watch_forbidden", "1 while a missing right makes a kind unknown", forbidden.clone());
    let metrics = Metrics::register(&mut registry);
    let health = Health { serving, cluster: cluster.clone(), shutdown: shutdown.clone(), expiry, forbidden };
    tokio::spawn(admin::serve(admin_socket, registry, Arc::new(health)));
    let router = routes::router(Webhook { settings, kubernetes: args.kube_version, cluster, metrics });
    let server = tokio::spawn(listener::tls(
        socket,
        Arc::new(tls).into(),
        router,
        args.max_connections.get().into(),
        shutdown.clone(),
    ));
    tracing::info!(%address, admin = %admin_address, version = env!("CARGO_PKG_VERSION"), "listening");
    if let Some(authority) = development_ca {
        // Nothing is lost if nobody reads this.
        _ = writeln!(
            std::io::stdout(),
            "\nTry it, with a job that uses one container name twice:\n\n{}\n",
            curl_line(&authority, address)
        );
    }

    let delay = if stop.await == Stop::Terminated { args.shutdown_delay } else { Duration::ZERO };
    tracing::info!(?delay, "shutting down");
    shutdown.draining.cancel();
    tokio::time::sleep(delay).await;
    shutdown.closing.cancel();
    Ok(server.await?)
}

impl Certificates {
    /// Sees to it that `serving` gets a certificate and keeps one. Returns the CA's file if it is a development one.
    fn provide(self, client: Option<&Client>, serving: &Arc<Serving>) -> anyhow::Result<Option<PathBuf>> {
        let serving = Arc::clone(serving);
        if let Some((certificate, key)) = self.tls_cert.zip(self.tls_key) {
            return tls::files::serve(certificate, key, serving).map(|()| None);
        }
        let Some(secret) = self.cert_secret else {
            let files = tls::development::prepare(&self.cert_dir)?;
            return tls::files::serve(files.certificate, files.key, serving).map(|()| Some(files.authority));
        };
        let (namespace, secret) = secret.split_once('/').context("write --cert-secret as NAMESPACE/NAME")?;
        let client = client.context("--cert-secret needs --kubeconfig or --in-cluster")?;
        ensure!(self.cert_lifetime >= Duration::from_secs(15), "--cert-lifetime must be at least 15s");
        ensure!(
            self.ca_lifetime >= self.cert_lifetime * 3,
            "--ca-lifetime must be at least three times --cert-lifetime"
        );
        let options = managed::Options {
            namespace: namespace.to_owned(),
            secret: secret.to_owned(),
            dns_names: self.cert_dns_name,
            configuration: self.webhook_configuration.unwrap_or_default(),
            lifetimes: Lifetimes { authority: self.ca_lifetime, leaf: self.cert_lifetime },
        };
        tokio::spawn(managed::run(client.clone(), options, serving));
        Ok(None)
    }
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
