//! A stored job with the Jobs and pods that it has now.

use std::collections::HashMap;

use super::descendants::Descendants;
use super::kinds::membership;
use super::model::{PodSet, Workload};
use super::properties::Milestone;
use super::start_order::{Prerequisite, prerequisites};
use crate::api::pod_status::Phase;
use crate::api::{Labels, Timestamp, controller, timestamp};
use crate::facts::batch_job::BatchJob;
use crate::facts::job_pod::JobPod;
use crate::facts::kueue_workload::KueueWorkload;
use crate::facts::{Facts, Store};
use crate::finding::Stage;

pub struct LiveWorkload<'a> {
    pub workload: Workload<'a>,
    pub uid: &'a str,
    pub created: Option<Timestamp>,
    pub sets: Vec<LiveSet<'a>>,
    /// The uids of the job and of the objects between it and its Jobs or pods. A refusal is an Event on one of them.
    pub creators: Vec<&'a str>,
    /// Its place in Kueue's queues, or that of its owner.
    pub queue_entry: Option<&'a KueueWorkload>,
}

pub struct LiveSet<'a> {
    pub template: PodSet<'a>,
    /// Empty for a kind that creates its pods itself.
    pub jobs: Vec<LiveJob<'a>>,
    pub pods: Vec<&'a JobPod>,
    /// What it still waits for before its pods are created.
    pub awaits: Option<Prerequisite<'a>>,
}

pub struct LiveJob<'a> {
    pub job: &'a BatchJob,
    pub pods: Vec<&'a JobPod>,
}

fn count_live(pods: &[&JobPod]) -> i64 {
    i64::try_from(pods.iter().filter(|pod| pod.is_live()).count()).unwrap_or(i64::MAX)
}

impl LiveJob<'_> {
    pub fn missing_pods(&self) -> i64 {
        if self.job.is_deleted { 0 } else { (self.job.wanted_pods - count_live(&self.pods)).max(0) }
    }

    fn has_reached(&self, milestone: Milestone) -> bool {
        let is_ready = self.missing_pods() == 0 && self.pods.iter().all(|pod| pod.status.is_ready || !pod.is_live());
        self.job.is_complete || (milestone == Milestone::Ready && is_ready)
    }
}

impl<'a> LiveSet<'a> {
    pub fn live_pods(&self) -> impl Iterator<Item = &'a JobPod> + Clone {
        self.pods.iter().copied().filter(|pod| pod.is_live())
    }

    /// Whether some of its pods have succeeded and left their place to others, which shows that they are no gang.
    pub fn takes_turns(&self) -> bool {
        let has_a_success = self.jobs.iter().any(|live| live.job.succeeded_pods > 0 || live.job.is_complete);
        has_a_success || self.pods.iter().any(|pod| pod.status.phase == Phase::Succeeded)
    }

    /// Whether it is elastic, and enough of its pods run for it to do without the rest.
    pub fn has_its_minimum(&self) -> bool {
        let running = i64::try_from(self.live_pods().filter(|pod| pod.status.is_running()).count()).unwrap_or(i64::MAX);
        self.template.workload.kind.is_elastic(self.template) && running >= self.template.pod_count()
    }

    pub fn missing_jobs(&self) -> i64 {
        if self.template.job_spec.is_none() {
            return 0;
        }
        let created = self.jobs.iter().filter(|live| !live.job.is_deleted).count();
        self.template.replicas.value.saturating_sub(i64::try_from(created).unwrap_or(i64::MAX)).max(0)
    }

    pub fn missing_pods(&self) -> i64 {
        if self.template.job_spec.is_none() {
            // Only a pod that is meant to end can succeed, and it is not replaced.
            let is_there = |pod: &&JobPod| {
                pod.is_live() || pod.status.phase == Phase::Succeeded && self.template.restart_policy != "Always"
            };
            let present = i64::try_from(self.pods.iter().copied().filter(is_there).count()).unwrap_or(i64::MAX);
            return (self.template.pod_count() - present).max(0);
        }
        let of_existing_jobs = self.jobs.iter().map(LiveJob::missing_pods).fold(0, i64::saturating_add);
        of_existing_jobs.saturating_add(self.missing_jobs().saturating_mul(self.template.replica_size.value))
    }

    /// What the pod that is furthest behind has to get past next.
    pub fn stage(&self) -> Stage {
        if self.template.workload.is_suspended() || self.live_pods().any(JobPod::is_queued) {
            Stage::Queue
        } else if self.missing_pods() > 0 || self.live_pods().any(JobPod::lacks_its_claim) {
            Stage::Creation
        } else if self.live_pods().any(|pod| pod.node.is_none()) {
            Stage::Scheduling
        } else if self.live_pods().any(|pod| !pod.status.is_running()) {
            Stage::Startup
        } else {
            Stage::Running
        }
    }

    fn has_reached(&self, milestone: Milestone) -> bool {
        if self.template.job_spec.is_none() {
            return self.missing_pods() == 0 && self.live_pods().all(|pod| pod.status.is_ready);
        }
        self.missing_jobs() == 0 && self.jobs.iter().all(|job| job.has_reached(milestone))
    }
}

impl<'a> LiveWorkload<'a> {
    pub fn find(workload: Workload<'a>, namespace: &str, store: &'a Store, facts: &Facts<'a>) -> Self {
        let uid = workload.metadata.get("uid").text();
        let templates: Vec<PodSet<'a>> = workload.pod_sets().collect();
        let empty =
            |template: &PodSet<'a>| LiveSet { template: *template, jobs: Vec::new(), pods: Vec::new(), awaits: None };
        let mut sets: Vec<LiveSet<'a>> = templates.iter().map(empty).collect();
        let positions: HashMap<String, usize> =
            templates.iter().enumerate().rev().map(|(position, set)| (set.name.to_lowercase(), position)).collect();
        // Where the labels name no set, there may be only one that it can be of.
        let position_for = |labels: &Labels, has_a_job: bool| {
            let named = workload.kind.set_name(labels).and_then(|name| positions.get(&name.to_lowercase()).copied());
            let mut candidates =
                (0..templates.len()).filter(|position| templates[*position].job_spec.is_some() == has_a_job);
            named.or_else(|| candidates.next().filter(|_| candidates.next().is_none()))
        };

        let Descendants { creators, jobs, pods } = Descendants::find(workload, namespace, store, facts);
        for job in jobs {
            let Some(set) = position_for(&job.labels, true).and_then(|position| sets.get_mut(position)) else {
                continue;
            };
            let pods: Vec<&JobPod> = facts.children(namespace, &job.uid).collect();
            set.pods.extend(&pods);
            set.jobs.push(LiveJob { job, pods });
        }
        for pod in pods {
            let set = position_for(&pod.labels, false).and_then(|position| sets.get_mut(position));
            if let Some(set) = set.filter(|set| set.template.job_spec.is_none()) {
                set.pods.push(pod);
            }
        }

        for (position, prerequisites) in prerequisites(&templates).into_iter().enumerate() {
            let is_unmet =
                |needed: &Prerequisite<'_>| sets.get(needed.position).is_some_and(|set| !set.has_reached(needed.until));
            let unmet = prerequisites.into_iter().find(is_unmet);
            if let Some(set) = sets.get_mut(position).filter(|set| set.jobs.is_empty() && set.pods.is_empty()) {
                set.awaits = unmet;
            }
        }

        // A job that is resized has a new Workload beside its old one.
        let newest_entry =
            |uid: &str| facts.children::<KueueWorkload>(namespace, uid).max_by_key(|entry| entry.created);
        let owners_entry = || newest_entry(controller(workload.metadata)?.get("uid").text());
        // Where Kueue queues pods or groups of them, one that still waits says most.
        let pods_entry = || {
            let pods = sets.iter().flat_map(LiveSet::live_pods).filter(|pod| pod.is_queued());
            pods.filter_map(|pod| newest_entry(&pod.uid)).next()
        };
        let queue_entry = newest_entry(uid).or_else(owners_entry).or_else(pods_entry);
        Self {
            workload,
            uid,
            created: timestamp(workload.metadata.get("creationTimestamp")),
            sets,
            creators,
            queue_entry,
        }
    }

    /// It is suspended, or Kueue holds all of its pods.
    pub fn is_held_back(&self) -> bool {
        let mut pods = self.pods().filter(|pod| pod.is_live()).peekable();
        self.workload.is_suspended() || (pods.peek().is_some() && pods.all(JobPod::is_queued))
    }

    /// The job as its pods name it, which may be by an object that it made.
    pub fn title_as_holder(&self) -> String {
        self.pods().next().map_or_else(|| self.workload.title(), |pod| membership(pod).title)
    }

    /// Those whose turn has come.
    pub fn due_sets(&self) -> impl Iterator<Item = &LiveSet<'a>> + Clone {
        self.sets.iter().filter(|set| set.awaits.is_none())
    }

    pub fn pods(&self) -> impl Iterator<Item = &'a JobPod> + Clone {
        self.sets.iter().flat_map(|set| set.pods.iter().copied())
    }

    pub fn jobs(&self) -> impl Iterator<Item = &LiveJob<'a>> + Clone {
        self.sets.iter().flat_map(|set| &set.jobs)
    }

    /// The last time that it, its Jobs or its pods moved on.
    pub fn last_change(&self) -> Option<Timestamp> {
        let of_jobs = self.jobs().flat_map(|live| [live.job.created, live.job.changed]);
        let of_pods = self.pods().flat_map(|pod| [pod.created, pod.status.last_change()]);
        let of_kueue = self.queue_entry.into_iter().flat_map(|entry| [&entry.reservation, &entry.admission]);
        let of_kueue = of_kueue.map(|condition| condition.as_ref()?.since);
        of_jobs.chain(of_pods).chain(of_kueue).chain([self.created]).max().flatten()
    }

    pub fn restarts(&self) -> i64 {
        self.workload.lifecycle().restarts
    }
}
