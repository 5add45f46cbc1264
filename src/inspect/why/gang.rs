//! A JobSet or a Job with the Jobs and pods that it has now.

use std::collections::{BTreeMap, HashMap};

use super::answer::{DoomedClaim, Holdings, PodCounts};
use super::records::{BatchJob, Namespace, Pod, QueueEntry};
use crate::api::{Quantity, Timestamp, controller, timestamp};
use crate::document::Field;
use crate::workload::{PodSet, Workload};

/// What a pod has to get past next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Queue,
    Creation,
    Scheduling,
    Startup,
    Nothing,
}

pub struct Member<'a> {
    pub job: &'a BatchJob,
    pub pods: &'a [Pod],
}

impl Member<'_> {
    pub fn missing_pods(&self) -> i64 {
        let live = self.pods.iter().filter(|pod| pod.is_live()).count();
        if self.job.is_deleted { 0 } else { (self.job.wanted - i64::try_from(live).unwrap_or(i64::MAX)).max(0) }
    }
}

/// One replicatedJob, or the whole of a Job.
pub struct Group<'a> {
    pub set: PodSet<'a>,
    pub members: Vec<Member<'a>>,
    /// The group that it waits for before its Jobs are made, by position, and the field that says so.
    pub awaits: Option<(usize, Field<'a>)>,
}

impl<'a> Group<'a> {
    pub fn pods(&self) -> impl Iterator<Item = &'a Pod> + Clone {
        self.members.iter().flat_map(|member| member.pods)
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &'a Pod> + Clone {
        self.pods().filter(|pod| pod.is_live())
    }

    pub fn missing_jobs(&self) -> i64 {
        let made = self.members.iter().filter(|member| !member.job.is_deleted).count();
        (self.set.replicas().saturating_sub(i64::try_from(made).unwrap_or(i64::MAX))).max(0)
    }

    pub fn missing_pods(&self) -> i64 {
        let of_jobs = self.members.iter().map(Member::missing_pods).fold(0, i64::saturating_add);
        of_jobs.saturating_add(self.missing_jobs().saturating_mul(self.set.pods_per_job()))
    }

    /// That of the pod that is furthest behind.
    pub fn stage(&self) -> Stage {
        if self.set.workload.is_suspended() {
            Stage::Queue
        } else if self.missing_pods() > 0 || self.live_pods().any(Pod::lacks_its_claim) {
            Stage::Creation
        } else if self.live_pods().any(|pod| pod.node.is_none()) {
            Stage::Scheduling
        } else if self.live_pods().any(|pod| !pod.is_running) {
            Stage::Startup
        } else {
            Stage::Nothing
        }
    }

    fn has_reached(&self, status: &str) -> bool {
        let is_ready = |member: &Member<'_>| {
            member.missing_pods() == 0 && member.pods.iter().all(|pod| pod.is_ready || !pod.is_live())
        };
        let has_reached = |member: &Member<'_>| member.job.is_complete || (status != "Complete" && is_ready(member));
        self.missing_jobs() == 0 && self.members.iter().all(has_reached)
    }
}

pub struct Gang<'a> {
    pub object: Field<'a>,
    pub workload: Workload<'a>,
    pub uid: &'a str,
    pub created: Option<Timestamp>,
    pub groups: Vec<Group<'a>>,
    pub queue_entry: Option<&'a QueueEntry>,
    pub namespace: &'a Namespace,
}

impl<'a> Gang<'a> {
    pub fn of(object: Field<'a>, namespace: &'a Namespace) -> Self {
        let (workload, metadata) = (Workload::of(object), object.get("metadata"));
        let (uid, owner_uid) = (metadata.get("uid").text(), controller(metadata).map(|owner| owner.get("uid").text()));
        let mut members: HashMap<&str, Vec<Member<'_>>> = HashMap::new();
        let is_a_job = !workload.spec.get("replicatedJobs").exists();
        let family = [Some(uid), owner_uid.filter(|_| is_a_job)]
            .into_iter()
            .flatten()
            .filter_map(|key| namespace.batch_jobs.get(key));
        for job in family.flatten().filter(|job| !is_a_job || job.uid == uid) {
            let pods = namespace.pods.get(&job.uid).map_or(&[][..], Vec::as_slice);
            let set = job.set.as_deref().filter(|_| !is_a_job).unwrap_or("main");
            members.entry(set).or_default().push(Member { job, pods });
        }

        let is_in_order = workload
            .spec
            .get("startupPolicy")
            .get("startupPolicyOrder")
            .present()
            .filter(|order| order.text() == "InOrder");
        let (mut groups, mut positions): (Vec<Group<'_>>, HashMap<&str, usize>) = Default::default();
        for set in workload.pod_sets() {
            let members = members.remove(set.name).unwrap_or_default();
            let named = set
                .origin
                .get("dependsOn")
                .items()
                .filter_map(|item| Some((*positions.get(item.get("name").text())?, item)));
            let is_unmet = |(position, at): &(usize, Field<'_>)| {
                groups.get(*position).is_some_and(|other| !other.has_reached(at.get("status").text()))
            };
            let awaits =
                named.chain(groups.len().checked_sub(1).zip(is_in_order)).find(is_unmet).filter(|_| members.is_empty());
            positions.insert(set.name, groups.len());
            groups.push(Group { set, members, awaits });
        }
        let queue_entry = [Some(uid), owner_uid].into_iter().flatten().find_map(|key| namespace.queue_entries.get(key));
        Self {
            object,
            workload,
            uid,
            created: timestamp(metadata.get("creationTimestamp")),
            groups,
            queue_entry,
            namespace,
        }
    }

    /// Those whose turn has come.
    pub fn due_groups(&self) -> impl Iterator<Item = &Group<'a>> + Clone {
        self.groups.iter().filter(|group| group.awaits.is_none())
    }

    pub fn pods(&self) -> impl Iterator<Item = &'a Pod> + Clone {
        self.groups.iter().flat_map(Group::pods)
    }

    /// `Kind/name`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.object.get("kind").text(), self.workload.name())
    }

    pub fn restarts(&self) -> i64 {
        self.object.get("status").get("restarts").int().unwrap_or(0)
    }

    pub fn claims_deleted_with_it(&self) -> Vec<DoomedClaim> {
        let mut claims = Vec::new();
        for policy in self.workload.spec.get("volumeClaimPolicies").items() {
            if policy.get("retentionPolicy").get("whenDeleted").text() == "Retain" {
                continue;
            }
            for template in policy.get("templates").items() {
                let field = format!("{}.retentionPolicy.whenDeleted", policy.path());
                claims.push(DoomedClaim { name: self.workload.claim_name(template), field });
            }
        }
        claims
    }

    pub fn counts(&self) -> PodCounts {
        let count = |pods: usize| i64::try_from(pods).unwrap_or(i64::MAX);
        let live = self.pods().filter(|pod| pod.is_live());
        let missing = self.due_groups().map(Group::missing_pods).fold(0, i64::saturating_add);
        PodCounts {
            wanted: missing.saturating_add(count(live.clone().count())),
            running: count(live.filter(|pod| pod.is_running).count()),
        }
    }

    pub fn holdings(&self) -> Holdings {
        let mut accelerators: BTreeMap<&str, Quantity> = BTreeMap::new();
        let requests = self.pods().filter(|pod| pod.holds_a_node()).flat_map(|pod| pod.requests.iter());
        for (resource, amount) in requests.filter(|(resource, _)| resource.contains('/')) {
            let sum = accelerators.entry(resource).or_default();
            *sum = *sum + amount;
        }
        let quota = self.queue_entry.into_iter().flat_map(|entry| &entry.quota);
        Holdings {
            accelerators: accelerators
                .into_iter()
                .map(|(resource, sum)| (resource.to_owned(), sum.to_string()))
                .collect(),
            kueue_quota: quota.map(|(resource, sum)| (resource.clone(), sum.to_string())).collect(),
        }
    }
}
