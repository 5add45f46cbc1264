//! Choosing where the certificate comes from.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use kube::Client;

use super::{Lifetimes, Serving, development, files, managed};

/// The first that is given wins: the files, the Secret, or else a development certificate.
pub struct Sources {
    pub certificate_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    /// As `NAMESPACE/NAME`.
    pub secret: Option<String>,
    pub dns_names: Vec<String>,
    pub webhook_configuration: Option<String>,
    pub lifetimes: Lifetimes,
    pub development_folder: PathBuf,
}

impl Sources {
    /// Sees to it that `serving` gets a certificate and keeps one. Returns the CA's file if it is a development one.
    pub fn provide(self, client: Option<&Client>, serving: Arc<Serving>) -> anyhow::Result<Option<PathBuf>> {
        if let (Some(certificate), Some(key)) = (self.certificate_file, self.key_file) {
            files::serve(certificate, key, serving)?;
            return Ok(None);
        }
        let Some(secret) = self.secret else {
            let made = development::prepare(&self.development_folder)?;
            files::serve(made.certificate, made.key, serving)?;
            return Ok(Some(made.authority));
        };
        let (namespace, secret) = secret.split_once('/').context("write --cert-secret as NAMESPACE/NAME")?;
        let client = client.context("--cert-secret needs --kubeconfig or --in-cluster")?;
        let lifetimes = self.lifetimes;
        ensure!(lifetimes.leaf >= Duration::from_secs(15), "--cert-lifetime must be at least 15s");
        ensure!(
            lifetimes.authority >= lifetimes.leaf * 3,
            "--ca-lifetime must be at least three times --cert-lifetime"
        );
        let options = managed::Options {
            namespace: namespace.to_owned(),
            secret: secret.to_owned(),
            dns_names: self.dns_names,
            configuration: self.webhook_configuration.unwrap_or_default(),
            lifetimes,
        };
        tokio::spawn(managed::run(client.clone(), options, serving));
        Ok(None)
    }
}
