//! `jobgate serve`.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use super::options::{Config, Connection, Logging, Network, duration};
use crate::api::KubeVersion;
use crate::runtime::process;
use crate::tls::Lifetimes;
use crate::tls::source::Sources;
use crate::webhook::server;

#[derive(clap::Args)]
pub struct Args {
    /// Address for HTTPS: /mutate and /validate
    #[arg(long, env = "JOBGATE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// Address for HTTP: /livez, /readyz and /metrics
    #[arg(long, env = "JOBGATE_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8081")]
    #[arg(value_parser = super::options::address)]
    admin_listen: SocketAddr,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    connection: Connection,
    /// Use the rules of this Kubernetes version, instead of the cluster's
    #[arg(long, env = "JOBGATE_KUBE_VERSION", value_name = "1.N")]
    kube_version: Option<KubeVersion>,
    /// Timeout for listing a job's pods and checking its creator's permissions
    #[arg(long, env = "JOBGATE_LOOKUP_TIMEOUT", value_name = "TIME", default_value = "4s", value_parser = duration)]
    lookup_timeout: Duration,
    /// The failurePolicy of the JobSet webhooks. It also applies when jobgate is too busy to check a JobSet
    #[arg(long, env = "JOBGATE_JOB_FAILURE_POLICY", value_name = "POLICY", default_value = "Fail", ignore_case = true)]
    job_failure_policy: server::FailurePolicy,
    /// The maximum number of HTTPS connections. Beyond it, a new one replaces an idle one or gets a 503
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
    /// The folder for a development certificate, which is created if no other is given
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

pub async fn run(args: Args) -> anyhow::Result<()> {
    args.logging.start();
    let stop = process::stop_signal()?;
    let flags = args.certificates;
    let options = server::Options {
        listen: args.listen,
        admin_listen: args.admin_listen,
        pod_ips: args.network.pod_ips,
        config: args.config.open()?,
        client: args.connection.client().await?,
        kubernetes: args.kube_version,
        lookup_timeout: args.lookup_timeout,
        job_failure_policy: args.job_failure_policy,
        max_connections: args.max_connections.get(),
        shutdown_delay: args.shutdown_delay,
        certificates: Sources {
            certificate_file: flags.tls_cert,
            key_file: flags.tls_key,
            secret: flags.cert_secret,
            dns_names: flags.cert_dns_name,
            webhook_configuration: flags.webhook_configuration,
            lifetimes: Lifetimes { authority: flags.ca_lifetime, leaf: flags.cert_lifetime },
            development_folder: flags.cert_dir,
        },
        client_ca: flags.client_ca,
    };
    server::run(options, stop).await
}
