//! Deciding whether this replica does the work. It must hold its Lease.

use std::time::{Duration, Instant};

use kube::Client;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::watch;

use crate::cluster::lease::{self, Candidate, Outcome};
use crate::cluster::lookup::{Error, within};
use crate::policy::LeaseName;

pub struct Election {
    client: Client,
    candidate: Candidate,
    /// While Kruise's manager holds this Lease, no replica leads.
    pub yields_to_kruise: Option<LeaseName>,
    duration: Duration,
    is_leader: Gauge,
}

impl Election {
    /// `name` is that of the Lease, and of the field manager that writes it.
    pub fn new(client: Client, namespace: &str, name: &str, duration: Duration, is_leader: Gauge) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "jobgate".to_owned());
        let identity = format!("{host}_{:08x}", fastrand::u32(..));
        let candidate = Candidate::new(&client, namespace, name, name, identity, duration);
        Self { candidate, client, yields_to_kruise: None, duration, is_leader }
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
            self.is_leader.set(leads.into());
            tokio::time::sleep(pause).await;
        }
    }

    /// When our Lease was renewed, or why we stand by.
    async fn campaign(&mut self) -> Result<Result<Instant, String>, Error> {
        if let Some(kruise_lease) = &self.yields_to_kruise
            && let Some(manager) = lease::kruise_leader(&self.client, kruise_lease).await?
        {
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
