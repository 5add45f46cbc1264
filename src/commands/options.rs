//! Flags that several commands share.

use std::net::{AddrParseError, IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use kube::Client;

use crate::api::{SignedDuration, Timestamp};
use crate::cluster::connect;
use crate::policy::Settings;
use crate::runtime::config::ConfigFile;
use crate::runtime::logging;

#[derive(Args)]
pub struct Config {
    /// YAML file with rule modes and other settings, or the chart's values file
    #[arg(long, env = "JOBGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Config {
    pub fn load(&self) -> anyhow::Result<Settings> {
        Ok(self.open()?.settings)
    }

    /// For a command that keeps running.
    pub fn open(&self) -> anyhow::Result<ConfigFile> {
        let Some(file) = &self.config else { return Ok(ConfigFile::default()) };
        ConfigFile::read(file).with_context(|| format!("cannot use --config {}", file.display()))
    }
}

/// How a server reaches its cluster. It never looks for a kubeconfig by itself.
#[derive(Args)]
#[group(id = "cluster", multiple = false)]
pub struct Connection {
    /// Connect to the current context of this kubeconfig
    #[arg(long, env = "JOBGATE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Connect with the pod's ServiceAccount
    #[arg(long, env = "JOBGATE_IN_CLUSTER", value_parser = BoolishValueParser::new())]
    in_cluster: bool,
}

impl Connection {
    pub async fn client(&self) -> anyhow::Result<Option<Client>> {
        match &self.kubeconfig {
            Some(file) => connect::kubeconfig(Some(file), None).await.map(Some),
            None => self.in_cluster.then(connect::in_cluster).transpose(),
        }
    }
}

/// How a person reaches a cluster, with kubectl's habits. Of a flag that is given twice, the last counts.
#[derive(Args)]
pub struct Kubectl {
    /// The kubeconfig to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, env = "JOBGATE_KUBECONFIG", value_name = "FILE", overrides_with = "kubeconfig")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, env = "JOBGATE_CONTEXT", value_name = "NAME", overrides_with = "context")]
    context: Option<String>,
    /// The namespace, instead of the context's
    #[arg(short, long, env = "JOBGATE_NAMESPACE", value_name = "NAME", overrides_with = "namespace")]
    pub namespace: Option<String>,
}

impl Kubectl {
    /// The client, and the namespace to work in.
    pub async fn connect(&self) -> anyhow::Result<(Client, String)> {
        let client = connect::kubeconfig(self.kubeconfig.as_deref(), self.context.as_deref()).await?;
        let namespace = self.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
        Ok((client, namespace))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct Logging {
    /// The format of the log, which goes to standard error
    #[arg(long, env = "JOBGATE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info or debug
    #[arg(long, env = "JOBGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

impl Logging {
    pub fn start(&self) {
        let format = match self.log_format {
            LogFormat::Text => logging::Format::Text,
            LogFormat::Json => logging::Format::Json,
        };
        logging::start(format, self.log_level);
    }
}

/// For a process of which only one replica may act.
#[derive(Args)]
pub struct Leadership {
    /// The namespace of the leader's Lease, instead of the connection's own
    #[arg(long, env = "JOBGATE_LEASE_NAMESPACE", value_name = "NS")]
    pub lease_namespace: Option<String>,
    /// How long to wait for a leader that has stopped renewing its Lease
    #[arg(long, env = "JOBGATE_LEASE_DURATION", value_name = "TIME", default_value = "15s", value_parser = duration)]
    lease_duration: Duration,
}

impl Leadership {
    pub fn duration(&self) -> anyhow::Result<Duration> {
        anyhow::ensure!(self.lease_duration >= Duration::from_secs(1), "--lease-duration must be at least 1s");
        Ok(self.lease_duration)
    }
}

#[derive(Args)]
pub struct Network {
    /// The pod's addresses. If all are IPv4, listening on [::] means 0.0.0.0, which needs no IPv6 in the kernel
    #[arg(long, env = "JOBGATE_POD_IPS", value_name = "IP", value_delimiter = ',')]
    pub pod_ips: Vec<IpAddr>,
}

/// Reads `500ms`, `30s` or `720h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    const ADVICE: &str = "write a duration such as 500ms, 30s or 720h";
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let signed: SignedDuration = text.parse().map_err(|_| ADVICE)?;
    match Duration::try_from(signed) {
        Ok(duration) if duration < CENTURY => Ok(duration),
        _ => Err(ADVICE.to_owned()),
    }
}

/// Reads a time, or an age.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    const ADVICE: &str = "write a time such as 2026-01-31T12:00:00Z, or an age in s, m or h, such as 10m or 48h";
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    let age = duration(text).map_err(|_| ADVICE)?;
    Timestamp::now().checked_sub(age).map_err(|_| ADVICE)
}

/// Also takes an IPv6 address with no brackets, as `$(POD_IP):8081` becomes in an IPv6 cluster.
pub fn address(text: &str) -> Result<SocketAddr, AddrParseError> {
    let unbracketed = || {
        let (ip, port) = text.rsplit_once(':')?;
        Some(SocketAddr::new(ip.parse().ok()?, port.parse().ok()?))
    };
    unbracketed().map_or_else(|| text.parse(), Ok)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_an_address_with_or_without_brackets() {
        let read = |text| super::address(text).map(|address| address.to_string()).ok();
        assert_eq!(read("10.0.0.1:8081").as_deref(), Some("10.0.0.1:8081"));
        assert_eq!(read("fd00::1:8081").as_deref(), Some("[fd00::1]:8081"));
        assert_eq!(read("[fd00::1]:8081").as_deref(), Some("[fd00::1]:8081"));
        assert_eq!(read("10.0.0.1"), None);
    }
}
