//! One pass over one job: gather, plan, store the status, then touch the pods.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use kube::runtime::controller::Action;

use super::attempts::Attempts;
use super::caches::lock;
use super::context::Context;
use super::node_conditions::Publisher;
use super::writes::{BUDGET, Stored, Writer};
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{FoldedCounts, Status, condition};
use crate::api::revision::Revision;
use crate::cluster::Raw;
use crate::cluster::lookup::{self, Error, within};
use crate::document::{Document, Field};
use crate::ephemeral::plan::{Input, Plan, plan};
use crate::ephemeral::runs::DepartedPod;
use crate::ephemeral::targets::TargetInputs;
use crate::ephemeral::{injection, ledger};
use crate::rules::ephemeral_job::stored;

/// Heartbeats grow old and workloads roll out with no event to say so.
const RESYNC: Duration = Duration::from_secs(15);
/// How long progress that is not urgent waits for company, which is what keeps writes near one a pod.
const BATCH: Duration = Duration::from_secs(1);
const REVISIONS_LAST: Duration = Duration::from_secs(2);
pub(super) const RETRY: Duration = Duration::from_secs(1);
const PATCHES_AT_ONCE: usize = 16;

/// One spell as the leader. What it remembers is not true in the next, when another leader has been at work.
pub(super) struct LeaderTerm {
    pub context: Context,
    /// By job uid.
    memories: Mutex<HashMap<String, Memory>>,
}

impl LeaderTerm {
    pub fn new(context: Context) -> Self {
        Self { context, memories: Mutex::default() }
    }
}

/// What this term knows of a job that its caches may not show yet.
#[derive(Default)]
struct Memory {
    /// The status as last planned, and the version it is in.
    latest: Option<(Status, String)>,
    written_at: Option<Instant>,
    is_pruned: Option<bool>,
    attempts: Attempts,
    nodes: Publisher,
    revisions: Option<(Instant, Vec<Revision>)>,
}

pub(super) async fn reconcile(raw: Arc<Raw>, term: Arc<LeaderTerm>) -> Result<Action, Error> {
    let context = &term.context;
    let key = raw.metadata.uid.clone().unwrap_or_default();
    let remembered = lock(&term.memories).remove(&key);
    if remembered.is_none() {
        // A new job is as good a time as any to forget the deleted ones.
        let uids = context.caches.job_uids();
        lock(&term.memories).retain(|uid, _| uids.contains(uid));
    }
    let mut memory = remembered.unwrap_or_default();
    let result = pass(&raw, context, &mut memory).await;
    lock(&term.memories).insert(key, memory);
    result
}

async fn pass(raw: &Raw, context: &Context, memory: &mut Memory) -> Result<Action, Error> {
    let writer = Writer::new(context, raw);
    let mut stored: Stored = raw.decode().map_err(|error| Error::Other(format!("cannot read its status: {error}")))?;
    // Either write brings a new version, and another pass with it.
    if writer.drop_kruise_finalizer(&stored).await? || stored.metadata.deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let document = raw.parse();
    let object = document.as_ref().map(Document::root);
    let job = object.map(EphemeralJob::read).unwrap_or_default();
    let fault = stored::fault(object, &context.settings.load());
    let was_packed = ledger::unpack(&mut stored.status);
    let Some(status) = memory.recall(stored) else { return Ok(Action::requeue(RETRY)) };
    let Some((inputs, departed)) = gather(context, &job, &status, memory).await? else {
        return Ok(Action::requeue(RETRY));
    };

    let says_pruned = status.runs.is_empty() && status.holding(condition::RUNS_PRUNED).is_some();
    let is_pruned = memory.is_pruned.unwrap_or(was_packed || says_pruned);
    let refusals = memory.attempts.refusals().clone();
    let missing_right = memory.attempts.missing_right().map(str::to_owned);
    let reports_to_nodes = job.reported_condition.is_some() && fault.is_none();
    let mut plan = plan(&Input {
        job: &job,
        status: &status,
        inputs: &inputs,
        departed: &departed,
        refusals: &refusals,
        missing_right: missing_right.as_deref(),
        fault,
        is_pruned,
    });
    if reports_to_nodes {
        memory.nodes.publish(context, &job, &status, &inputs, &mut plan).await;
    }
    if plan.delete {
        return writer.delete().await.map(|()| Action::await_change());
    }
    let mut version = raw.metadata.resource_version.clone().unwrap_or_default();
    if plan.status != status {
        let rest_of_batch = memory.written_at.and_then(|at| BATCH.checked_sub(at.elapsed()));
        if let Some(wait) = rest_of_batch
            && !plan.is_urgent
        {
            return Ok(Action::requeue(wait));
        }
        version = store(&writer, &plan.status, &version, is_pruned, memory).await?;
    }
    memory.latest = Some((plan.status.clone(), version.clone()));

    let injected = inject(&writer, &plan, &version, &job, object.ok(), &mut memory.attempts).await;
    writer.publish(&plan.events).await;
    injected?;
    let until_wake = plan.wake_at.map(|at| Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default());
    let has_news = memory.attempts.refusals().len() > refusals.len();
    Ok(Action::requeue(if has_news { Duration::ZERO } else { until_wake.unwrap_or(RESYNC).min(RESYNC) }))
}

/// Returns the job's new version, once the records are stored in a form that the CRD keeps.
async fn store(
    writer: &Writer<'_>,
    status: &Status,
    version: &str,
    is_pruned: bool,
    memory: &mut Memory,
) -> Result<String, Error> {
    let mut written = writer.store(status, version, is_pruned).await?;
    if !status.runs.is_empty() {
        let drops_runs = !written.has_runs;
        memory.is_pruned = Some(drops_runs);
        if drops_runs != is_pruned {
            written = writer.store(status, &written.version, drops_runs).await?;
        }
    }
    memory.written_at = Some(Instant::now());
    Ok(written.version)
}

fn without_records(status: &Status) -> Status {
    Status { runs: Vec::new(), folded: FoldedCounts::default(), ..status.clone() }
}

impl Memory {
    /// The status to plan from, or `None` if the cache has not caught up with our own last write.
    fn recall(&self, stored: Stored) -> Option<Status> {
        let Some((latest, version)) = &self.latest else { return Some(stored.status) };
        let cached = stored.metadata.resource_version.parse::<u128>();
        if let (Ok(cached), Ok(ours)) = (cached, version.parse::<u128>())
            && cached < ours
        {
            return None;
        }
        // Kruise's CRD may have replaced ours, and taken the records with it.
        Some(if stored.status == without_records(latest) { latest.clone() } else { stored.status })
    }
}

/// `None` while a watch is broken: a pod missing from a stale cache would be taken for deleted.
async fn gather(
    context: &Context,
    job: &EphemeralJob,
    status: &Status,
    memory: &mut Memory,
) -> Result<Option<(TargetInputs, Vec<DepartedPod>)>, Error> {
    let max_heartbeat_age = context.settings.load().max_heartbeat_age();
    let mut inputs = TargetInputs { now: Timestamp::now(), max_heartbeat_age, ..TargetInputs::default() };
    let open_runs = || status.runs.iter().filter(|run| !run.state.is_final());
    if status.is_finished() && status.runs.is_empty() {
        return Ok(Some((inputs, Vec::new())));
    }
    let Some(pods) = context.caches.pods.current(&job.namespace) else { return Ok(None) };
    let Some(nodes) = context.caches.nodes.current("") else { return Ok(None) };
    let departed = context.caches.departed(&job.namespace);

    // An earlier leader may have picked a pod that our watch has yet to deliver.
    let seen: HashSet<&str> = pods.iter().chain(departed.iter().map(|gone| &gone.pod)).map(|pod| &*pod.uid).collect();
    for run in open_runs().filter(|run| !seen.contains(run.uid.as_str())) {
        let pod = within(BUDGET, lookup::pod(&context.client, &job.namespace, &run.pod)).await?;
        inputs.pods.extend(pod.filter(|pod| *pod.uid == run.uid).map(Arc::new));
    }
    if !status.is_finished() && memory.revisions.as_ref().is_none_or(|(at, _)| at.elapsed() > REVISIONS_LAST) {
        memory.revisions = Some((Instant::now(), within(BUDGET, lookup::revisions(&context.client, job)).await?));
    }
    inputs.pods.extend(pods);
    inputs.nodes = Some(nodes);
    inputs.revisions = memory.revisions.as_ref().map(|(_, revisions)| revisions.clone()).unwrap_or_default();
    Ok(Some((inputs, departed)))
}

/// Patches a few pods at a time, while the job stays at the version that the plan is for. Any change, such as a
/// pause, brings another pass.
async fn inject(
    writer: &Writer<'_>,
    plan: &Plan<'_>,
    version: &str,
    job: &EphemeralJob,
    object: Option<Field<'_>>,
    attempts: &mut Attempts,
) -> Result<(), Error> {
    let due = attempts.due(&plan.inject);
    if due.is_empty() {
        return Ok(());
    }
    let Some(object) = object else { return Ok(()) };
    let containers = injection::containers(job, object);
    let is_in_time = || plan.wake_at.is_none_or(|deadline| Timestamp::now() < deadline);
    let mut outcome = Ok(());
    for pods in due.chunks(PATCHES_AT_ONCE) {
        if !writer.is_unchanged(version).await? || !is_in_time() {
            break;
        }
        let answers = join_all(pods.iter().map(|pod| writer.inject(pod, &containers))).await;
        for (pod, answer) in pods.iter().zip(answers) {
            outcome = outcome.and(attempts.record(pod, answer, Instant::now()));
        }
        if attempts.missing_right().is_some() {
            break;
        }
    }
    outcome
}
