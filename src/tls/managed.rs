//! Self-managed certificates: replicas share one Secret, and keep their webhooks' `caBundle` current.
//! Every write is a compare-and-swap, so they need no leader.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::Client;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::json;

use super::issue::Pair;
use super::rotation::{self, Issued};
use super::{Identity, Lifetimes, Serving};
use crate::api::Timestamp;
use crate::api::kinds::{self, Kind};
use crate::cluster::Cache;
use crate::cluster::lookup::{self, within};
use crate::document::Field;

const TICK: Duration = Duration::from_millis(500);
/// How long every API server is given to see a new `caBundle`.
const SETTLE: Duration = Duration::from_secs(3);
const LONGEST_UNCHECKED: Duration = Duration::from_secs(60);
const WRITE_BUDGET: Duration = Duration::from_secs(5);

pub struct Options {
    pub namespace: String,
    pub secret: String,
    pub dns_names: Vec<String>,
    /// The name of both the mutating and the validating configuration.
    pub configuration: String,
    pub lifetimes: Lifetimes,
}

struct Versioned<T> {
    resource_version: String,
    content: T,
}

/// Each webhook's name and `caBundle`.
type Bundles = Vec<(String, String)>;

fn decoded(field: Field<'_>) -> String {
    BASE64_STANDARD.decode(field.text()).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

fn versioned<T>(object: Field<'_>, content: T) -> Versioned<T> {
    Versioned { resource_version: object.get("metadata").get("resourceVersion").text().to_owned(), content }
}

fn read_secret(secret: Field<'_>) -> Versioned<Issued> {
    let pair = |certificate, key| Pair {
        certificate: decoded(secret.get("data").get(certificate)),
        key: decoded(secret.get("data").get(key)),
    };
    versioned(secret, Issued { authority: pair("ca.crt", "ca.key"), leaf: pair("tls.crt", "tls.key") })
}

fn read_bundles(configuration: Field<'_>) -> Versioned<Bundles> {
    let bundle = |webhook: Field<'_>| {
        (webhook.get("name").text().to_owned(), decoded(webhook.get("clientConfig").get("caBundle")))
    };
    versioned(configuration, configuration.get("webhooks").items().map(bundle).collect())
}

struct Manager {
    client: Client,
    options: Options,
    serving: Arc<Serving>,
    secret: Cache<Versioned<Issued>>,
    configurations: [(Kind, Cache<Versioned<Bundles>>); 2],
    in_use: Option<Issued>,
    /// The content that was last found sound, and when.
    checked: Option<(Issued, Instant)>,
    /// A CA that every webhook trusts, and since when.
    published: Option<(String, Instant)>,
}

pub async fn run(client: Client, options: Options, serving: Arc<Serving>) {
    let watch = |kind| (kind, Cache::watch_one(&client, kind, None, &options.configuration, read_bundles));
    let mut manager = Manager {
        secret: Cache::watch_one(&client, kinds::SECRET, Some(&options.namespace), &options.secret, read_secret),
        configurations: [kinds::MUTATING_WEBHOOKS, kinds::VALIDATING_WEBHOOKS].map(watch),
        client,
        options,
        serving,
        in_use: None,
        checked: None,
        published: None,
    };
    loop {
        match manager.step().await {
            // Another replica got there first, and the watch will bring what it wrote.
            Err(error) if error.downcast_ref().and_then(lookup::Error::code) != Some(409) => {
                tracing::error!(error = format!("{error:#}"), "cannot maintain the certificate");
                tokio::time::sleep(SETTLE).await;
            }
            _ => tokio::time::sleep(TICK).await,
        }
    }
}

impl Manager {
    async fn step(&mut self) -> anyhow::Result<()> {
        let Some(mut secrets) = self.secret.current(&self.options.namespace) else { return Ok(()) };
        let stored = secrets.pop();
        let issued = stored.as_ref().map(|stored| stored.content.clone()).unwrap_or_default();
        if let Some(renewed) = self.renewed(&issued)? {
            let version = stored.as_ref().map(|stored| stored.resource_version.as_str());
            return Ok(self.store(&renewed, version).await?);
        }

        let authority = &issued.authority.certificate;
        if !self.publish(authority).await? {
            self.published = None;
        } else if self.published.as_ref().is_none_or(|(published, _)| published != authority) {
            self.published = Some((authority.clone(), Instant::now()));
        }
        let is_trusted = self.published.as_ref().is_some_and(|(_, since)| since.elapsed() >= SETTLE);
        if is_trusted && self.in_use.as_ref() != Some(&issued) {
            self.serving.set(Identity::from_pem(issued.leaf.certificate.as_bytes(), issued.leaf.key.as_bytes())?);
            self.in_use = Some(issued);
        }
        Ok(())
    }

    /// Verifying keys and a chain costs as much as ten reviews, so content that has not changed is seldom checked.
    fn renewed(&mut self, issued: &Issued) -> anyhow::Result<Option<Issued>> {
        // A tenth of the time that a leaf has left when it falls due.
        let pause = LONGEST_UNCHECKED.min(self.options.lifetimes.leaf / 30);
        if self.checked.as_ref().is_some_and(|(sound, when)| sound == issued && when.elapsed() < pause) {
            return Ok(None);
        }
        let renewed = rotation::renewed(issued, &self.options.dns_names, self.options.lifetimes, Timestamp::now())?;
        self.checked = renewed.is_none().then(|| (issued.clone(), Instant::now()));
        Ok(renewed)
    }

    async fn store(&self, issued: &Issued, replacing: Option<&str>) -> Result<(), lookup::Error> {
        let name = &self.options.secret;
        let requests = kinds::SECRET.requests(Some(&self.options.namespace));
        let Issued { authority, leaf } = issued;
        let data = json!({"ca.crt": authority.certificate, "ca.key": authority.key, "tls.crt": leaf.certificate, "tls.key": leaf.key});
        let request = match replacing {
            Some(version) => {
                let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version}, "stringData": data}));
                requests.patch(name, &PatchParams::default(), &patch)?
            }
            None => {
                let metadata = json!({"name": name, "labels": {"app.kubernetes.io/managed-by": "jobgate"}});
                let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": metadata, "stringData": data});
                requests.create(&PostParams::default(), secret.to_string().into())?
            }
        };
        within(WRITE_BUDGET, self.client.request_text(request)).await?;
        tracing::info!(secret = name, "issued a certificate");
        Ok(())
    }

    /// Brings each `caBundle` up to date. Returns whether all of them already trusted `authority`.
    async fn publish(&self, authority: &str) -> Result<bool, lookup::Error> {
        let serving = self.in_use.as_ref().map(|issued| issued.authority.certificate.as_str());
        let mut is_trusted = true;
        for (kind, cache) in &self.configurations {
            let Some(mut found) = cache.current("") else { return Ok(false) };
            // A configuration that is not there yet sends no requests.
            let Some(configuration) = found.pop() else { continue };
            let mut changes = Vec::new();
            for (name, published) in &configuration.content {
                is_trusted &= rotation::trusts(published, authority);
                let wanted = rotation::bundle(published, authority, serving, Timestamp::now());
                if wanted != *published {
                    changes.push(json!({"name": name, "clientConfig": {"caBundle": BASE64_STANDARD.encode(wanted)}}));
                }
            }
            if !changes.is_empty() {
                // Without the order, a strategic merge would move the changed webhooks to the front.
                let order: Vec<_> = configuration.content.iter().map(|(name, _)| json!({"name": name})).collect();
                let metadata = json!({"resourceVersion": configuration.resource_version});
                let patch = Patch::Strategic(
                    json!({"metadata": metadata, "$setElementOrder/webhooks": order, "webhooks": changes}),
                );
                let request =
                    kind.requests(None).patch(&self.options.configuration, &PatchParams::default(), &patch)?;
                within(WRITE_BUDGET, self.client.request_text(request)).await?;
                tracing::info!(kind = kind.name, "updated the caBundle");
            }
        }
        Ok(is_trusted)
    }
}
