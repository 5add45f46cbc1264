//! Creating the job of `jobgate run`, and steering it to its end.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::Status;
use crate::api::kinds::EPHEMERAL_JOB;
use crate::api::window::Window;
use crate::cluster::lookup::{self, Error, unthrottled, within};
use crate::commands::status;
use crate::document::Document;
use crate::ephemeral::ledger;
use crate::ephemeral::outcome::KRUISE_FINALIZER;
use crate::ephemeral::request::Request;
use crate::policy::Settings;
use crate::run::next_step::{PICKUP, Progress, Step};

const BUDGET: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(500);
/// Under Kruise each look lists the pods.
const KRUISE_POLL: Duration = Duration::from_secs(2);
/// How long the API server may keep failing before the job is given up.
const OUTAGE: Duration = Duration::from_secs(30);
const INSTALL: &str = "install jobgate's chart with --set reconciler.enabled=true, or run Kruise";

pub struct Launch<'a> {
    pub client: &'a Client,
    pub request: &'a Request,
    pub settings: &'a Settings,
}

impl Launch<'_> {
    fn requests(&self) -> kube::core::Request {
        EPHEMERAL_JOB.requests(Some(&self.request.namespace))
    }

    async fn send(
        &self,
        request: impl Fn() -> Result<hyper::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<(), Error> {
        within(BUDGET, unthrottled(|| async { Ok(self.client.request_text(request()?).await?) })).await.map(drop)
    }

    pub async fn create(&self, manifest: &Value) -> anyhow::Result<()> {
        match self.send(|| self.requests().create(&PostParams::default(), manifest.to_string().into_bytes())).await {
            Err(Error::Refused { code: 404, .. }) => bail!("this cluster does not support EphemeralJobs; {INSTALL}"),
            Err(error) if let Some(advice) = self.request.profile.advice_after(&error.to_string()) => {
                bail!("cannot create the job: {error}\n{advice}")
            }
            created => created.context("cannot create the job"),
        }
    }

    async fn change(&self, spec: Value) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"spec": spec}));
        self.send(|| self.requests().patch(&self.request.name, &PatchParams::default(), &patch)).await
    }

    pub async fn pause(&self) -> anyhow::Result<()> {
        let paused = self.change(json!({"paused": true})).await;
        paused.with_context(|| format!("cannot pause ejob/{}, so it may continue with more pods", self.request.name))
    }

    /// Follows the job until it ends. If it had to be paused instead, returns why.
    pub async fn follow(&self, width: usize, mut show: impl FnMut(&Progress)) -> anyhow::Result<Option<String>> {
        let name = &self.request.name;
        let (began, mut answered) = (Instant::now(), Instant::now());
        loop {
            let (progress, is_kruises) = match self.look().await {
                Ok(seen) => seen.with_context(|| format!("ejob/{name} was deleted"))?,
                Err(error) if answered.elapsed() > OUTAGE => {
                    return Err(error.context(format!("cannot follow ejob/{name} any more, but it keeps running")));
                }
                Err(_) => {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
            };
            answered = Instant::now();
            if is_kruises && let Err(refusal) = self.request.suits_kruise() {
                self.pause().await?;
                return Err(refusal.context(format!("paused ejob/{name}")));
            }
            show(&progress);
            match progress.next(began.elapsed(), self.request.timeout) {
                Step::Wait => {}
                Step::Widen if width == 1 => {}
                Step::Widen => {
                    let widened = self.change(json!({"parallelism": width})).await;
                    widened.with_context(|| {
                        format!("cannot raise the parallelism of ejob/{name}, so it continues with one pod at a time")
                    })?;
                }
                Step::Finish => return Ok(None),
                Step::Halt(why) => return self.pause().await.map(|()| Some(why)),
                Step::NoController => {
                    let problem = format!("no controller started ejob/{name} within {PICKUP:?}; {INSTALL}");
                    // Left there, it would run whenever a controller came.
                    let deleted = self.send(|| self.requests().delete(name, &DeleteParams::default())).await;
                    deleted.with_context(|| {
                        format!("{problem}. Delete the job first, because jobgate could not delete it")
                    })?;
                    bail!(problem);
                }
            }
            tokio::time::sleep(if is_kruises { KRUISE_POLL } else { POLL }).await;
        }
    }

    /// The job's progress, and whether Kruise runs it. `None` if the job is gone.
    async fn look(&self) -> anyhow::Result<Option<(Progress, bool)>> {
        let Request { namespace, name, .. } = self.request;
        let Some(json) = within(BUDGET, lookup::get(self.client, EPHEMERAL_JOB, Some(namespace), name)).await? else {
            return Ok(None);
        };
        let document = Document::parse(json.as_bytes())?;
        let object = document.root();
        let job = EphemeralJob::read(object);
        let is_kruises = object.get("metadata").get("finalizers").items().any(|name| name.text() == KRUISE_FINALIZER);
        let mut status: Status = serde_json::from_value(object.get("status").to_json()).unwrap_or_default();
        ledger::unpack(&mut status);
        let is_taken = is_kruises || !object.get("status").is_empty();
        let mut progress = Progress { status, is_taken, is_final: job.is_over, is_wide: job.parallelism > 1 };
        // Kruise keeps no run records.
        if is_kruises {
            let seen =
                status::fetch::ephemeral_job_outcome(self.client, object, self.settings, &Window::default()).await?;
            progress.is_final = seen.is_final();
            progress.status.runs = seen.runs;
        }
        Ok(Some((progress, is_kruises)))
    }
}
