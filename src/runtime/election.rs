//! Deciding whether this replica runs jobs: it must hold our Lease, and Kruise's manager must not hold its own.

use std::time::{Duration, Instant};

use kube::Client;
use tokio::sync::watch;

use super::context::FIELD_MANAGER;
use super::metrics::Metrics;
use crate::cluster::lease::{self, Candidate, Outcome};
use crate::cluster::lookup::{Error, within};
use crate::policy::LeaseName;

const LEASE: &str = "jobgate-reconciler";

pub struct Election {
    client: Client,
    candidate: Candidate,
    kruise_lease: LeaseName,
    duration: Duration,
    metrics: Metrics,
}

impl Election {
    pub fn new(client: Client, namespace: &str, kruise_lease: LeaseName, duration: Duration, metrics: Metrics) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "jobgate".to_owned());
        let identity = format!("{host}_{:08x}", fastrand::u32(..));
        let candidate = Candidate::new(&client, namespace, LEASE, FIELD_MANAGER, identity, duration);
        Self { candidate, client, kruise_lease, duration, metrics }
    }

    /// Campaigns for ever. A leader that cannot renew steps down with a third of its Lease still to run.
    pub async fn run(&mut self, is_leader: &watch::Sender<bool>) {
        let pause = self.duration / 7;
        let tenure = self.duration * 2 / 3;
        let mut safe_until: Option<Instant> = None;
        let mut last_said = String::new();
        loop {
            let budget = safe_until.map_or(tenure, |until| until.saturating_duration_since(Instant::now()));
            let state = match within(budget, self.campaign()).await {
                Ok(Ok(since)) => {
                    safe_until = Some(since + tenure);
                    String::new()
                }
                Ok(Err(why)) => {
                    safe_until = None;
                    why
                }
                Err(error) => format!("cannot use the Leases: {error}"),
            };
            safe_until = safe_until.filter(|until| Instant::now() + pause < *until);
            let leads = safe_until.is_some();
            let has_changed = is_leader.send_if_modified(|led| std::mem::replace(led, leads) != leads);
            if has_changed && leads {
                tracing::info!("leading");
            }
            if !leads && state != last_said {
                tracing::info!(why = state, "standing by");
            }
            last_said = if leads { String::new() } else { state };
            self.metrics.is_leader.set(leads.into());
            tokio::time::sleep(pause).await;
        }
    }

    /// When our Lease was renewed, or why we stand by.
    async fn campaign(&mut self) -> Result<Result<Instant, String>, Error> {
        let kruise_lease = &self.kruise_lease;
        if let Some(manager) = lease::kruise_leader(&self.client, kruise_lease).await? {
            return Ok(Err(format!(
                "Kruise's manager {manager} holds {kruise_lease}, or held it recently, and runs EphemeralJobs itself"
            )));
        }
        Ok(match self.candidate.campaign().await? {
            Outcome::Won(since) => Ok(since),
            Outcome::HeldBy(leader) => Err(format!("{leader} is the leader")),
        })
    }

    pub async fn resign(&self) {
        if let Err(error) = within(Duration::from_secs(2), self.candidate.resign()).await {
            tracing::debug!(%error, "cannot release the Lease, so it will expire instead");
        }
    }
}
