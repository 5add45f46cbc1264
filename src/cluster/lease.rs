//! Leases: whether Kruise's manager holds its own, and leader election on ours.

use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::core::ObjectMeta;
use kube::{Api, Client};

use super::lookup::{self, Error};
use crate::api::Timestamp;
use crate::document::Document;
use crate::facts::Fact;
use crate::facts::lease::KruiseLease;
use crate::policy::LeaseName;

/// The Kruise manager that is running now, or that may be about to hand over to another.
pub async fn kruise_leader(client: &Client, lease: &LeaseName) -> Result<Option<String>, Error> {
    let Some(json) = lookup::get(client, KruiseLease::SOURCE.kind, Some(&lease.namespace), &lease.name).await? else {
        return Ok(None);
    };
    let document = Document::parse(json.as_bytes()).map_err(|error| Error::Other(error.to_string()))?;
    Ok(KruiseLease::read(document.root()).recent_holder(Timestamp::now()).map(str::to_owned))
}

/// One candidate in an election. Every write carries the resourceVersion that it read, so two cannot both win.
pub struct Candidate {
    api: Api<Lease>,
    name: String,
    params: PostParams,
    identity: String,
    duration: Duration,
    /// The Lease's last version, and when it was first seen. Expiry is timed on our own clock, not the holder's.
    observed: Option<(Option<String>, Instant)>,
}

pub enum Outcome {
    /// Ours for the Lease's duration from this moment.
    Won(Instant),
    HeldBy(String),
}

impl Candidate {
    pub fn new(
        client: &Client,
        namespace: &str,
        name: &str,
        field_manager: &str,
        identity: String,
        duration: Duration,
    ) -> Self {
        Self {
            api: Api::namespaced(client.clone(), namespace),
            name: name.to_owned(),
            params: PostParams { field_manager: Some(field_manager.to_owned()), ..PostParams::default() },
            identity,
            duration,
            observed: None,
        }
    }

    /// Takes the Lease if it is free or has expired, or renews it.
    pub async fn campaign(&mut self) -> Result<Outcome, Error> {
        let started = Instant::now();
        let stored = self.api.get_opt(&self.name).await?;
        let exists = stored.is_some();
        let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
        let mut lease = stored.unwrap_or(Lease { metadata, spec: None });
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));

        if spec.holder_identity.as_ref() != Some(&self.identity) {
            if let Some(holder) = spec.holder_identity.clone().filter(|holder| !holder.is_empty())
                && !self.has_expired(lease.metadata.resource_version.clone(), spec)
            {
                return Ok(Outcome::HeldBy(holder));
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as i32);
        if exists {
            self.api.replace(&self.name, &self.params, &lease).await?
        } else {
            self.api.create(&self.params, &lease).await?
        };
        Ok(Outcome::Won(started))
    }

    fn has_expired(&mut self, version: Option<String>, spec: &LeaseSpec) -> bool {
        let since =
            self.observed.take().filter(|(seen, _)| *seen == version).map_or_else(Instant::now, |(_, since)| since);
        self.observed = Some((version, since));
        let promised = spec.lease_duration_seconds.and_then(|seconds| u64::try_from(seconds).ok());
        since.elapsed() > promised.map_or(self.duration, Duration::from_secs)
    }

    /// Frees the Lease, so that the next leader need not wait for it to expire.
    pub async fn resign(&self) -> Result<(), Error> {
        let mut lease = self.api.get(&self.name).await?;
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.take_if(|holder| *holder == self.identity).is_some() {
            self.api.replace(&self.name, &self.params, &lease).await?;
        }
        Ok(())
    }
}
