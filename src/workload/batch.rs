//! What only a Job or a CronJob has.

use super::{PodSet, Workload, WorkloadKind};
use crate::api::{controller, group_of, jobset, kinds, kueue};
use crate::document::Field;

impl<'a> Workload<'a> {
    /// Whether it is a Job that a JobSet or a CronJob made, from a template that is judged there.
    pub fn is_judged_with_its_owner(self) -> bool {
        let makes_jobs = |owner: Field<'_>| {
            let owner = (group_of(owner.get("apiVersion").text()), owner.get("kind").text());
            owner == (jobset::GROUP, jobset::KIND) || owner == (kinds::CRON_JOB.group, kinds::CRON_JOB.name)
        };
        self.kind == WorkloadKind::Job && controller(self.metadata).is_some_and(makes_jobs)
    }

    /// The API server gives a Job that has no labels those of its pod template.
    pub(super) fn inherited_labels(self) -> Option<Field<'a>> {
        let (metadata, spec) = self.queued_object();
        let inherits = self.kind != WorkloadKind::JobSet && metadata.get("labels").is_empty();
        inherits.then(|| spec.get("template").get("metadata").get("labels"))
    }
}

impl PodSet<'_> {
    /// The fewest pods that Kueue may admit. Only a Job can ask to be admitted in part.
    pub fn fewest_admitted(self) -> i64 {
        let all = self.pod_count();
        if self.is_of_a_jobset() {
            return all;
        }
        let least = self.job_metadata.get("annotations").get(kueue::MIN_PARALLELISM).text().parse().ok();
        least.filter(|least| (1..all).contains(least)).unwrap_or(all)
    }

    /// Whether it is certain that all of its pods are wanted at once.
    pub fn runs_as_one(self) -> bool {
        self.workload.is_a_gang() && self.fewest_admitted() == self.pod_count()
    }
}
