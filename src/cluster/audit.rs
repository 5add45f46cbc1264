//! All that `check --live` needs of a cluster.

use std::time::Duration;

use kube::Client;

use super::lookup::{self, within};
use super::{live, survey};
use crate::api::{KubeVersion, Timestamp};
use crate::check::input::Input;
use crate::check::judge::Options;
use crate::facts::{Asking, Replies, Store};
use crate::policy::Settings;

const VERSION_BUDGET: Duration = Duration::from_secs(15);

pub struct Audit<'a> {
    pub input: Input,
    settings: &'a Settings,
    kubernetes: Option<KubeVersion>,
    home: &'a str,
    store: Store,
    replies: Replies,
    now: Timestamp,
}

impl<'a> Audit<'a> {
    /// Reads the namespace `scope`, or all. With no `kubernetes` version, the cluster's own applies.
    pub async fn gather(
        client: &Client,
        scope: Option<&str>,
        home: &'a str,
        settings: &'a Settings,
        kubernetes: Option<KubeVersion>,
    ) -> anyhow::Result<Self> {
        let its_version = within(VERSION_BUDGET, lookup::version(client)).await?;
        let mut audit = Self {
            input: Input { files: live::stored_jobs(client, scope, settings).await?, dumps: Vec::new() },
            settings,
            kubernetes: kubernetes.or(its_version),
            home,
            store: survey(client, scope).await,
            replies: Replies::new(),
            now: Timestamp::now(),
        };
        let replies = live::replies(client, &audit.input, &audit.options()).await;
        audit.replies = replies;
        Ok(audit)
    }

    pub fn options(&self) -> Options<'_> {
        Options {
            settings: self.settings,
            kubernetes: self.kubernetes,
            home: self.home,
            store: &self.store,
            asking: Asking::AfterLists(&self.replies),
            now: self.now,
            are_stored: true,
        }
    }
}
