//! A new job's container and volume names against those of its pods and of other jobs.

use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::api::ephemeral_job::{EphemeralJob, volume_names};
use crate::api::pod::Pod;
use crate::document::Field;
use crate::ephemeral::{free_name, targets};
use crate::rules::Check;
use crate::text::words::{Plain, Quoted, some_of};

rules! {
    /// A selected pod must not already have a container with the same name. The job would skip that pod and wait for
    /// ever.
    EJOB_NAME_CLASH: "ephemeraljob/name-clash", Enforce, needs Cluster, in Ephemeral {
        given: "[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]",
        fails: "name: app",
        at: "[0].name",
        passes: "name: app-debug",
    }

    /// A container name must not be reserved on the same pods by another unfinished job.
    EJOB_NAME_CLAIMED: "ephemeraljob/name-claimed", Enforce, needs Cluster, in Ephemeral {
        given: "[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}, {kind: EphemeralJob, metadata: {name: other}, spec: {selector: {matchLabels: {app: shop}}, template: {ephemeralContainers: [{name: trace}]}}}]",
        fails: "name: trace",
        at: "[0].name",
        passes: "name: trace-2",
    }

    /// The target container and every mounted volume must exist in a selected pod. If only some pods lack them, this
    /// warns.
    EJOB_MISSING_TARGET: "ephemeraljob/missing-target", Enforce, needs Cluster, in Ephemeral {
        given: "[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]",
        fails: "targetContainerName: web",
        at: "targetContainerName",
        passes: "targetContainerName: app",
    }
}

/// What has each name. Built once, so that no container of the job costs a walk over the pods.
pub(super) struct Names<'a> {
    job: &'a EphemeralJob,
    selected: &'a [&'a Pod],
    /// The pods on which something other than this job has a container of the name.
    taken: HashMap<&'a str, Vec<&'a Pod>>,
    /// The other jobs that are about to use the name on one of the pods.
    claimed: HashMap<&'a str, Vec<&'a EphemeralJob>>,
    /// How many pods have a regular or init container of the name, and how many a volume.
    containers: HashMap<&'a str, usize>,
    volumes: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    pub fn collect(job: &'a EphemeralJob, selected: &'a [&'a Pod], rivals: &[&'a EphemeralJob]) -> Self {
        let (mut containers, mut volumes) = (HashMap::new(), HashMap::new());
        let mut taken: HashMap<&str, Vec<&Pod>> = HashMap::new();
        for pod in selected {
            pod.containers.iter().for_each(|name| *containers.entry(name).or_default() += 1);
            pod.volumes.iter().for_each(|name| *volumes.entry(name).or_default() += 1);
            let of_others =
                pod.ephemeral.iter().filter(|added| job.uid.is_empty() || added.job_uid.as_ref() != Some(&job.uid));
            for name in pod.containers.iter().chain(of_others.map(|added| added.name.as_str())) {
                taken.entry(name).or_default().push(pod);
            }
        }
        let mut claimed: HashMap<&str, Vec<&EphemeralJob>> = HashMap::new();
        for rival in rivals.iter().filter(|rival| selected.iter().any(|pod| targets::matches(rival, pod))) {
            for container in &rival.containers {
                claimed.entry(&container.name).or_default().push(rival);
            }
        }
        Self { job, selected, taken, claimed, containers, volumes }
    }

    pub fn is_free(&self, field: Field<'_>, clash: Check<'_>, claim: Check<'_>) {
        let name = field.text();
        let fix = fmt::from_fn(|f| {
            let is_used = |name: &str| {
                self.taken.contains_key(name) || self.claimed.contains_key(name) || self.job.container(name).is_some()
            };
            write!(f, "rename it, for example to \"{}\"", free_name(name, is_used))
        });
        if let Some(pods) = self.taken.get(name) {
            let owner = pods.first().and_then(|pod| pod.owner_of(name)).unwrap_or_default();
            let on = fmt::from_fn(|f| f.write_str(&some_of(pods.iter().map(|pod| &*pod.name))));
            return clash.about(name).fail(
                field,
                format_args!("{} is already in use on {on}, where it belongs to {}", Quoted(name), Plain(owner)),
                fix,
            );
        }
        for rival in self.claimed.get(name).into_iter().flatten() {
            let on = self.pods_where(|pod| targets::matches(rival, pod));
            claim.about(name).fail(
                field,
                format_args!("{} is reserved on {on} by EphemeralJob {}", Quoted(name), Plain(&rival.name)),
                &fix,
            );
        }
    }

    /// The container's target and volumes exist in the pods.
    pub fn are_in_pods(&self, container: Field<'_>, check: Check<'_>) {
        if let Some(target) = container.get("targetContainerName").filled() {
            let lacking = self.pods_where(|pod| !pod.containers.contains(target.text()));
            self.is_in_pods(check, target, "container", &self.containers, lacking);
        }
        for volume in volume_names(container).filter(|name| !name.is_empty()) {
            let lacking = self.pods_where(|pod| !pod.volumes.contains(volume.text()));
            self.is_in_pods(check, volume, "volume", &self.volumes, lacking);
        }
    }

    fn is_in_pods(
        &self,
        check: Check<'_>,
        field: Field<'_>,
        noun: &str,
        counts: &HashMap<&str, usize>,
        lacking: impl Display,
    ) {
        let check = check.about(field.text());
        let name = Quoted(field.text());
        match counts.get(field.text()).copied().unwrap_or(0) {
            count if count == self.selected.len() => {}
            0 => check.fail(
                field,
                format_args!("no selected pod has a {noun} {name}"),
                "correct the name, or the selector",
            ),
            _ => check.warning("").fail(
                field,
                format_args!("the {noun} {name} is missing from {lacking}, which will be left out"),
                "narrow the selector if that is not intended",
            ),
        }
    }

    /// The pods are searched only if the message is shown.
    fn pods_where(&self, is_meant: impl Fn(&Pod) -> bool) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str(&some_of(self.selected.iter().filter(|pod| is_meant(pod)).map(|pod| &*pod.name)))
        })
    }
}
