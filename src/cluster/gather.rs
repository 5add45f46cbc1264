//! Collects the facts that one request needs, each inside a time budget. Creating a pod needs none.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use kube::Client;
use tokio::sync::{Semaphore, watch};

use super::lookup::{self, within};
use super::{Cache, Freshness, kinds, lease};
use crate::admission::Stage;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::jobset::JobSet;
use crate::api::kueue::{self, LocalQueue, Queues, QuotaHolder};
use crate::api::review::{Request, Subject};
use crate::api::{KubeVersion, Timestamp, marker};
use crate::ephemeral::targets::Scene;
use crate::facts::{Facts, Found, Lookup, Reference, ReferenceKind};
use crate::policy::Mode;
use crate::policy::Settings;
use crate::rules::ephemeral_job::EJOB_RIGHTS;
use crate::rules::jobset::references::{JOBSET_EXISTING_CLAIM, JOBSET_MISSING_REFERENCE};
use crate::rules::kueue::KUEUE_QUEUE_REQUIRED;
use crate::rules::{self};

/// For look-ups of a few small objects, whose failure costs a warning at most.
const SHORT_BUDGET: Duration = Duration::from_secs(1);
const MAX_REFERENCES: usize = 32;
/// How often the API server is asked for a sign of life, and how long it has to give one.
const PULSE: Duration = Duration::from_secs(3);
/// Each holds what is kept of its pods in memory.
const MAX_POD_LISTS: usize = 4;

pub struct Cluster {
    client: Client,
    /// For listing pods and for the rights check.
    budget: Duration,
    pod_lists: Semaphore,
    pulse: watch::Receiver<Pulse>,
    jobs: Cache<EphemeralJob>,
    local_queues: Cache<LocalQueue>,
    cluster_queues: Cache<QuotaHolder>,
    cohorts: Cache<QuotaHolder>,
    max_pod_sets: Cache<Option<usize>>,
}

/// What the API server last said of itself. A watch on one that hangs stays open, and looks like a quiet cluster.
#[derive(Clone, Copy)]
struct Pulse {
    version: Option<KubeVersion>,
    silent_since: Option<Instant>,
}

impl Cluster {
    /// Starts the watches and gives them a moment. It does not fail: they keep trying.
    pub async fn watch(client: Client, budget: Duration) -> Self {
        let (taken, pulse) = watch::channel(Pulse { version: None, silent_since: Some(Instant::now()) });
        tokio::spawn(take_pulse(client.clone(), taken));
        let cluster = Self {
            jobs: Cache::of_all(&client, kinds::EPHEMERAL_JOB, EphemeralJob::read),
            local_queues: Cache::of_all(&client, kinds::LOCAL_QUEUE, LocalQueue::read),
            cluster_queues: Cache::of_all(&client, kinds::CLUSTER_QUEUE, QuotaHolder::read),
            cohorts: Cache::of_all(&client, kinds::COHORT, QuotaHolder::read),
            max_pod_sets: Cache::of_one(&client, kinds::CRD, None, kueue::WORKLOAD_CRD, kueue::max_pod_sets),
            pod_lists: Semaphore::new(MAX_POD_LISTS),
            client,
            budget,
            pulse,
        };
        for _ in 0..100 {
            let is_stale = |(_, freshness): &(&str, Freshness)| matches!(freshness, Freshness::Stale(_));
            if !cluster.freshness().iter().any(is_stale) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        cluster
    }

    pub fn freshness(&self) -> Vec<(&'static str, Freshness)> {
        let watches = [
            (kinds::EPHEMERAL_JOB.name, self.jobs.freshness()),
            (kinds::LOCAL_QUEUE.name, self.local_queues.freshness()),
            (kinds::CLUSTER_QUEUE.name, self.cluster_queues.freshness()),
            (kinds::COHORT.name, self.cohorts.freshness()),
            (kinds::CRD.name, self.max_pod_sets.freshness()),
        ];
        let silent_since = self.pulse.borrow().silent_since;
        let given_the_pulse = |(kind, freshness)| match (freshness, silent_since) {
            (Freshness::Stale(broken), Some(silent)) => (kind, Freshness::Stale(silent.min(broken))),
            (_, Some(silent)) => (kind, Freshness::Stale(silent)),
            (_, None) => (kind, freshness),
        };
        watches.map(given_the_pulse).into()
    }

    pub async fn facts(&self, stage: Stage, request: &Request<'_>, settings: &Settings) -> Facts {
        let mut facts = Facts { kubernetes: self.pulse.borrow().version, ..Facts::default() };
        match (stage, request.subject, request.old) {
            (Stage::Validate, Subject::JobSet, None) => {
                let jobset = JobSet::new(request.object);
                if kueue::queue_label(jobset).exists()
                    || settings.mode(&KUEUE_QUEUE_REQUIRED, request.namespace) != Mode::Off
                {
                    facts.queues = self.queues(request.namespace);
                }
                if [&JOBSET_MISSING_REFERENCE, &JOBSET_EXISTING_CLAIM]
                    .iter()
                    .any(|rule| settings.mode(rule, request.namespace) != Mode::Off)
                {
                    facts.references = self.references(jobset, request.namespace).await;
                }
            }
            (Stage::Validate, Subject::EphemeralJob, None) => {
                let job = EphemeralJob::read_in(request.namespace, request.object);
                (facts.may_debug, facts.scene, (facts.jobs, facts.jobs_may_be_stale), facts.kruise_is_running) = tokio::join!(
                    self.may_debug(request, settings),
                    self.scene(request, &job, settings),
                    self.live_jobs(request.namespace),
                    self.kruise_would_ignore(&job, settings),
                );
            }
            (Stage::Validate, Subject::EphemeralJob, Some(old))
                if !settings.trusts(request.username()) && rules::ephemeral_job::widens(request.object, old) =>
            {
                facts.may_debug = self.may_debug(request, settings).await;
            }
            (Stage::Validate, Subject::EphemeralJobStatus, _) if !settings.trusts(request.username()) => {
                facts.may_debug = self.may_debug(request, settings).await;
            }
            (_, Subject::EphemeralContainers, _) => {
                (facts.jobs, facts.jobs_may_be_stale) = self.jobs_for_containers(stage, request, settings).await
            }
            _ => {}
        }
        facts
    }

    fn queues(&self, namespace: &str) -> Queues {
        if self.pulse.borrow().silent_since.is_some() {
            return Queues::default();
        }
        let has_no_cohorts = self.cohorts.freshness() == Freshness::NotInstalled;
        Queues {
            local: self.local_queues.current(namespace),
            cluster: self.cluster_queues.current(""),
            cohorts: self.cohorts.current("").or(has_no_cohorts.then(Vec::new)),
            max_pod_sets: self.max_pod_sets.current("").and_then(|limits| **limits.first()?),
        }
    }

    /// Leaves out those that could not be looked up.
    async fn references(&self, jobset: JobSet<'_>, namespace: &str) -> Vec<(Reference, Found)> {
        let lookups =
            rules::jobset::references::wanted(jobset).into_iter().take(MAX_REFERENCES).map(async |reference| {
                let (kind, namespace) = match reference.kind {
                    ReferenceKind::ServiceAccount => (kinds::SERVICE_ACCOUNT, Some(namespace)),
                    ReferenceKind::PersistentVolumeClaim => (kinds::CLAIM, Some(namespace)),
                    ReferenceKind::PriorityClass => (kinds::PRIORITY_CLASS, None),
                    ReferenceKind::RuntimeClass => (kinds::RUNTIME_CLASS, None),
                };
                let found = within(SHORT_BUDGET, lookup::get(&self.client, kind, namespace, &reference.name)).await;
                Some((
                    reference,
                    found.inspect_err(|error| tracing::debug!(kind = kind.name, %error, "a look-up failed")).ok()?,
                ))
            });
        join_all(lookups).await.into_iter().flatten().collect()
    }

    async fn may_debug(&self, request: &Request<'_>, settings: &Settings) -> Lookup<bool> {
        if settings.mode(&EJOB_RIGHTS, request.namespace) == Mode::Off {
            return Lookup::NotMade;
        }
        within(self.budget, lookup::may_debug(&self.client, request)).await.into()
    }

    async fn scene(&self, request: &Request<'_>, job: &EphemeralJob, settings: &Settings) -> Lookup<Scene> {
        if !rules::ephemeral_job::has_valid_selector(request.object) {
            return Lookup::NotMade;
        }
        let pods = within(self.budget, async {
            let _turn = self.pod_lists.acquire().await;
            lookup::pods(&self.client, &job.namespace, &job.selector.to_string()).await
        });
        // Only a dry run says which pods are left out, and so needs their nodes and revisions.
        let surroundings = async {
            let both = async { tokio::try_join!(lookup::nodes(&self.client), lookup::revisions(&self.client, job)) };
            if request.is_dry_run { within(self.budget, both).await.ok() } else { None }
        };
        let (pods, surroundings) = tokio::join!(pods, surroundings);
        let (nodes, revisions) = surroundings.unzip();
        let (now, max_heartbeat_age) = (Timestamp::now(), settings.max_heartbeat_age());
        pods.map(|pods| Scene { pods, nodes, revisions: revisions.unwrap_or_default(), now, max_heartbeat_age }).into()
    }

    async fn kruise_would_ignore(&self, job: &EphemeralJob, settings: &Settings) -> bool {
        let is_steered = job.current_revision_only || job.newest_first || !job.node_conditions.is_empty();
        is_steered
            && within(SHORT_BUDGET, lease::kruise_leader(&self.client, &settings.kruise_lease))
                .await
                .is_ok_and(|leader| leader.is_some())
    }

    /// The watch may be behind, so it is only the fallback. Also returns whether it came to that.
    async fn live_jobs(&self, namespace: &str) -> (Vec<Arc<EphemeralJob>>, bool) {
        match within(SHORT_BUDGET, lookup::jobs(&self.client, namespace)).await {
            Ok(jobs) => (jobs, false),
            Err(_) => (self.jobs.last_known(namespace), true),
        }
    }

    async fn jobs_for_containers(
        &self,
        stage: Stage,
        request: &Request<'_>,
        settings: &Settings,
    ) -> (Vec<Arc<EphemeralJob>>, bool) {
        let known = self.jobs.last_known(request.namespace);
        let uids: HashSet<&str> = known.iter().map(|job| job.uid.as_str()).collect();
        let is_trusted = settings.trusts(request.username());
        let is_settled = |container| match marker::read(container, marker::JOB_ID) {
            // A job's name and creator never change, so the watch's copy will do.
            Some(uid) if is_trusted => uids.contains(uid),
            _ => !is_trusted && stage == Stage::Mutate,
        };
        if rules::debug::new_containers(request).all(is_settled) {
            (known, true)
        } else {
            self.live_jobs(request.namespace).await
        }
    }
}

/// It asks for the version, because clusters are also upgraded under a running webhook.
async fn take_pulse(client: Client, pulse: watch::Sender<Pulse>) {
    while !pulse.is_closed() {
        let asked = Instant::now();
        let answer = within(PULSE, lookup::version(&client)).await;
        pulse.send_modify(|pulse| match answer {
            Ok(version) => *pulse = Pulse { version, silent_since: None },
            // A refusal, such as a 429, is a sign of life too.
            Err(lookup::Error::Refused { .. }) => pulse.silent_since = None,
            Err(_) => _ = pulse.silent_since.get_or_insert(asked),
        });
        tokio::time::sleep(PULSE).await;
    }
}
