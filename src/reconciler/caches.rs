//! The reconciler's view of the cluster. A standby keeps it too, and so has seen what the leader missed.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::Stream;
use kube::Client;
use kube::runtime::reflector::ObjectRef;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::node::NodeHealth;
use crate::api::pod::Pod;
use crate::api::{SignedDuration, Timestamp, kinds};
use crate::cluster::{Cache, Freshness, Raw};
use crate::ephemeral::runs::DepartedPod;
use crate::ephemeral::targets;

/// Long enough for a change of leader, many times over.
const REMEMBER_DEPARTED: SignedDuration = SignedDuration::from_mins(10);
const MAX_DEPARTED: usize = 10_000;

pub struct Caches {
    pub(super) pods: Cache<Pod>,
    pub(super) nodes: Cache<NodeHealth>,
    shared: Arc<Shared>,
}

/// What the watches' callbacks use.
struct Shared {
    jobs: Cache<EphemeralJob>,
    departed: Mutex<VecDeque<DepartedPod>>,
    /// Where to say that a job needs another look, while we lead.
    listener: Mutex<Option<UnboundedSender<ObjectRef<Raw>>>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Caches {
    pub fn watch(client: &Client) -> Self {
        let jobs = Cache::watch_all(client, kinds::EPHEMERAL_JOB, EphemeralJob::read);
        let shared = Arc::new(Shared { jobs, departed: Mutex::default(), listener: Mutex::default() });
        let for_pods = Arc::clone(&shared);
        let for_nodes = Arc::clone(&shared);
        let pods = Cache::notifying(client, kinds::POD, Pod::read, move |old, new| for_pods.pod_changed(old, new));
        let nodes = Cache::notifying(client, kinds::NODE, NodeHealth::read, move |old, new| {
            if old.zip(new).is_none_or(|(old, new)| old.differs_from(new)) {
                for_nodes.wake(for_nodes.jobs.everywhere().iter().filter(|job| !job.is_over));
            }
        });
        Self { pods, nodes, shared }
    }

    pub fn freshness(&self) -> Vec<(&'static str, Freshness)> {
        let jobs = (kinds::EPHEMERAL_JOB.name, self.shared.jobs.freshness());
        vec![jobs, (kinds::POD.name, self.pods.freshness()), (kinds::NODE.name, self.nodes.freshness())]
    }

    /// The jobs that a change to a pod or a node may concern.
    pub(super) fn changes(&self) -> impl Stream<Item = ObjectRef<Raw>> + use<> {
        let (sender, mut receiver) = unbounded_channel();
        *lock(&self.shared.listener) = Some(sender);
        futures_util::stream::poll_fn(move |context| receiver.poll_recv(context))
    }

    pub(super) fn departed(&self, namespace: &str) -> Vec<DepartedPod> {
        lock(&self.shared.departed).iter().filter(|gone| *gone.pod.namespace == *namespace).cloned().collect()
    }

    pub(super) fn job_uids(&self) -> HashSet<String> {
        self.shared.jobs.everywhere().iter().map(|job| job.uid.clone()).collect()
    }
}

impl Shared {
    fn pod_changed(&self, old: Option<&Arc<Pod>>, new: Option<&Arc<Pod>>) {
        let Some(either) = new.or(old) else { return };
        let concerns =
            |job: &EphemeralJob, pod: &Pod| targets::holds(job, pod) || (!job.is_over && targets::matches(job, pod));
        let mut jobs = self.jobs.last_known(&either.namespace);
        jobs.retain(|job| old.into_iter().chain(new).any(|pod| concerns(job, pod)));

        if let Some(gone) = old.filter(|old| !jobs.is_empty() && new.is_none_or(|new| new.uid != old.uid)) {
            let mut departed = lock(&self.departed);
            let now = Timestamp::now();
            while departed.len() >= MAX_DEPARTED
                || departed.front().is_some_and(|oldest| now.duration_since(oldest.at) > REMEMBER_DEPARTED)
            {
                departed.pop_front();
            }
            departed.push_back(DepartedPod { pod: Arc::clone(gone), at: now });
        }
        self.wake(jobs.iter());
    }

    fn wake<'a>(&self, jobs: impl Iterator<Item = &'a Arc<EphemeralJob>>) {
        if let Some(listener) = lock(&self.listener).as_ref() {
            // It fails only when the term is over.
            jobs.for_each(|job| {
                _ = listener
                    .send(ObjectRef::new_with(&job.name, kinds::EPHEMERAL_JOB.resource()).within(&job.namespace))
            });
        }
    }
}
