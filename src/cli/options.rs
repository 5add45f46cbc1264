//! Flags that several commands share.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use kube::Client;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::api::SignedDuration;
use crate::cluster::connect;
use crate::policy::Settings;

#[derive(Args)]
pub struct Config {
    /// YAML file with rule modes and other settings
    #[arg(long, env = "JOBGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Config {
    pub fn load(&self) -> anyhow::Result<Settings> {
        let Some(file) = &self.config else { return Ok(Settings::default()) };
        let read = || anyhow::Ok(Settings::from_yaml(&crate::manifest::decode(std::fs::read(file)?)?)?);
        read().with_context(|| format!("cannot use --config {}", file.display()))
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

/// How a person reaches a cluster, with kubectl's habits.
#[derive(Args)]
pub struct Kubectl {
    /// The kubeconfig to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, env = "JOBGATE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, env = "JOBGATE_CONTEXT", value_name = "NAME")]
    context: Option<String>,
    /// The namespace, instead of the context's
    #[arg(short, long, env = "JOBGATE_NAMESPACE", value_name = "NAME")]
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
    /// The form of log lines, which go to standard error
    #[arg(long, env = "JOBGATE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info or debug
    #[arg(long, env = "JOBGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

impl Logging {
    pub fn start(&self) {
        // Libraries stay quiet: theirs can quote whole objects.
        let filter = Targets::new().with_target("jobgate", self.log_level);
        let lines =
            tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
        let is_coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let logs = tracing_subscriber::registry().with(filter);
        match self.log_format {
            LogFormat::Text => logs.with(lines.with_ansi(is_coloured)).init(),
            LogFormat::Json => logs.with(lines.json().flatten_event(true)).init(),
        }
    }
}

/// Reads `500ms`, `30s` or `720h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text.parse::<SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let is_sane = |duration: &Duration| duration.as_secs() < 100 * 365 * 24 * 3600;
    parsed
        .or((text == "0").then_some(Duration::ZERO))
        .filter(is_sane)
        .ok_or_else(|| "write a duration such as 500ms, 30s or 720h".to_owned())
}
