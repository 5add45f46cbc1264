//! The latest verdict on each job, and which jobs need a new one.

use std::collections::{HashMap, HashSet};

use super::event_write::{EventWrite, JobEvents, Plan};
use super::{attempts, root_job, stuck};
use crate::api::{Quantity, SignedDuration, Timestamp};
use crate::facts::node_readiness::NodeReadiness;
use crate::facts::stored_job::StoredJob;
use crate::facts::{Change, Store};
use crate::finding::CauseKind;
use crate::why::{Context, Diagnosis, State, diagnose_stored};

/// Any change in the cluster may end or doom a wait. A job that is held up looks again at most this often.
const NEIGHBOURS: SignedDuration = SignedDuration::from_secs(4);
/// And at least this often, for the few things that change with time and have no patience.
const RECHECK: SignedDuration = SignedDuration::from_secs(60);

/// A job that is waiting or stuck.
#[derive(Clone)]
pub struct UnhealthyJob {
    pub state: State,
    pub namespace: String,
    pub kind: &'static str,
    pub name: String,
    pub cause: CauseKind,
    /// By resource, how many devices its pods hold.
    pub accelerators: Vec<(String, i64)>,
}

/// One diagnosis of a job, with what follows from it.
pub struct Verdict {
    pub uid: String,
    tracked: Tracked,
    writes: Vec<EventWrite>,
}

struct Tracked {
    diagnosed_at: Timestamp,
    unhealthy: Option<UnhealthyJob>,
    /// It runs or has ended, with nothing to remark on. Only its own pods and their nodes can change that.
    is_settled: bool,
    healthy_since: Option<Timestamp>,
    due: Option<Timestamp>,
}

impl Tracked {
    fn is_stuck(&self) -> bool {
        self.unhealthy.as_ref().is_some_and(|job| job.state == State::Stuck)
    }
}

#[derive(Default)]
pub struct Tracker {
    /// By uid.
    jobs: HashMap<String, Tracked>,
    touched: HashSet<String>,
    last_change: Option<Timestamp>,
}

impl Tracker {
    pub fn note(&mut self, changes: &[Change], store: &Store, now: Timestamp) {
        let mut touches_all = false;
        for change in changes {
            self.last_change = Some(now);
            match change {
                Change::Object { namespace, object } if object.downcast_ref::<NodeReadiness>().is_none() => {
                    self.touched.extend(root_job::find(store, namespace, object).map(|job| job.uid.clone()));
                }
                _ => touches_all = true,
            }
        }
        if touches_all {
            self.touch_all();
        }
    }

    pub fn touch_all(&mut self) {
        self.touched.extend(self.jobs.keys().cloned());
    }

    /// Diagnoses the jobs that are new, touched or due, and forgets those that are gone.
    pub fn diagnose_due_jobs(&mut self, context: &Context<'_>) -> Vec<Verdict> {
        let uids: HashSet<&str> = context.store.jobs().map(|(_, job)| job.uid.as_str()).collect();
        self.jobs.retain(|uid, _| uids.contains(uid.as_str()));
        let due = context.store.jobs().filter(|(_, job)| self.is_due(&job.uid, context.clock.now));
        let verdicts = due.filter_map(|(namespace, job)| self.diagnose(job, namespace, context)).collect();
        self.touched.clear();
        verdicts
    }

    fn is_due(&self, uid: &str, now: Timestamp) -> bool {
        let Some(job) = self.jobs.get(uid) else { return true };
        let has_the_cluster_changed = self.last_change > Some(job.diagnosed_at);
        let pause = if has_the_cluster_changed { NEIGHBOURS } else { RECHECK };
        self.touched.contains(uid)
            || job.due.is_some_and(|due| due <= now)
            || (!job.is_settled && now.duration_since(job.diagnosed_at) >= pause)
    }

    fn diagnose(&self, job: &StoredJob, namespace: &str, context: &Context<'_>) -> Option<Verdict> {
        let now = context.clock.now;
        let diagnosis = diagnose_stored(job, namespace, context).ok()?;
        let is_healthy = matches!(diagnosis.state, State::Waiting | State::Running | State::Succeeded);
        let healthy_before = self.jobs.get(&job.uid).and_then(|before| before.healthy_since);
        let healthy_since = is_healthy.then(|| healthy_before.unwrap_or(now));

        let mut plan = Plan::default();
        plan.come_back_at(context.clock.take_next_deadline());
        let events = JobEvents { facts: &context.facts, namespace, job };
        stuck::plan(&mut plan, events, &diagnosis, healthy_since);
        if diagnosis.state != State::Succeeded {
            attempts::plan_renewals(&mut plan, events);
        }
        let is_settled = match diagnosis.state {
            State::Failed | State::Succeeded => true,
            State::Running => diagnosis.causes.is_empty(),
            State::Stuck | State::Waiting | State::Starting => false,
        };
        let unhealthy = UnhealthyJob::from_diagnosis(job, diagnosis);
        let tracked = Tracked { diagnosed_at: now, unhealthy, is_settled, healthy_since, due: plan.next };
        Some(Verdict { uid: job.uid.clone(), tracked, writes: plan.writes })
    }

    /// Whether it calls a job stuck that was not.
    pub fn is_an_alarm(&self, verdict: &Verdict) -> bool {
        verdict.tracked.is_stuck() && !self.jobs.get(&verdict.uid).is_some_and(Tracked::is_stuck)
    }

    /// Sets the verdict aside, so that the job is diagnosed again.
    pub fn reject(&mut self, verdict: Verdict) {
        self.touched.insert(verdict.uid);
    }

    /// Returns the writes that it calls for. The job is looked at again after `retry`, in case one of them fails.
    pub fn accept(&mut self, verdict: Verdict, retry: SignedDuration) -> Vec<EventWrite> {
        let Verdict { uid, mut tracked, writes } = verdict;
        if !writes.is_empty() {
            tracked.due = tracked.due.into_iter().chain(tracked.diagnosed_at.checked_add(retry).ok()).min();
        }
        self.jobs.insert(uid, tracked);
        writes
    }

    /// The stuck first, and of those, the ones that hold accelerators.
    pub fn unhealthy_jobs(&self) -> Vec<UnhealthyJob> {
        let mut jobs: Vec<UnhealthyJob> = self.jobs.values().filter_map(|job| job.unhealthy.clone()).collect();
        jobs.sort_by(|a, b| a.rank().cmp(&b.rank()));
        jobs
    }
}

impl UnhealthyJob {
    fn from_diagnosis(job: &StoredJob, diagnosis: Diagnosis) -> Option<Self> {
        let Diagnosis { state: state @ (State::Stuck | State::Waiting), namespace, causes, holds, .. } = diagnosis
        else {
            return None;
        };
        let count =
            |(resource, amount): (String, String)| Some((resource, Quantity::parse(&amount)?.holds(Quantity::ONE)));
        Some(Self {
            state,
            namespace,
            kind: job.kind.name,
            name: job.name.clone(),
            cause: causes.first().map_or(CauseKind::Unknown, |cause| cause.kind),
            accelerators: holds.accelerators.into_iter().filter_map(count).filter(|(_, count)| *count > 0).collect(),
        })
    }

    fn rank(&self) -> (State, bool, &str, &str, &str) {
        (self.state, self.accelerators.is_empty(), &self.namespace, self.kind, &self.name)
    }
}
