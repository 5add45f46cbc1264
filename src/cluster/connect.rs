//! Making a client.

use std::path::Path;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

pub fn in_cluster() -> anyhow::Result<Client> {
    client(Config::incluster().context("--in-cluster works only in a pod that has a ServiceAccount token")?)
}

/// With no `file`, looks where kubectl does: `KUBECONFIG`, then `~/.kube/config`.
pub async fn kubeconfig(file: Option<&Path>, context: Option<&str>) -> anyhow::Result<Client> {
    let kubeconfig = match file {
        Some(file) => Kubeconfig::read_from(file),
        None => Kubeconfig::read(),
    };
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    client(Config::from_custom_kubeconfig(kubeconfig?, &options).await.context("cannot use the kubeconfig")?)
}

fn client(mut config: Config) -> anyhow::Result<Client> {
    // Every caller has a deadline, or retries by itself.
    config.default_retry = false;
    Client::try_from(config).context("cannot set up a connection to the API server")
}
