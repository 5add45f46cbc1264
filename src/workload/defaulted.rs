//! A pod as the API server would complete it: with its namespace's default resources, and its RuntimeClass's additions.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::claimed_volumes::{ClaimedVolume, claimed_volumes};
use super::model::PodSet;
use super::properties::{DedicatedNodes, Exclusive};
use crate::api::requests::{self, Resources};
use crate::api::{Quantity, pod_spec};
use crate::document::Field;
use crate::facts::kueue_workload::KueueWorkload;
use crate::facts::limit_range::LimitRange;
use crate::facts::runtime_class::RuntimeClass;
use crate::facts::{Answer, Completeness, Facts};

/// What a namespace's LimitRanges give a container that does not say.
pub struct Defaults<'a> {
    namespace: &'a str,
    pub requests: Resources<'a>,
    pub limits: Resources<'a>,
    /// The resources for which two ranges differ. The API server may take either, and the lesser is used here.
    pub disputed: BTreeSet<&'a str>,
    /// Whether every range is known.
    pub completeness: Completeness,
}

impl<'a> Defaults<'a> {
    pub fn in_namespace(namespace: &'a str, facts: &Facts<'a>) -> Self {
        let completeness = facts.completeness::<LimitRange>(namespace);
        let mut all = Self {
            namespace,
            requests: Resources::new(),
            limits: Resources::new(),
            disputed: BTreeSet::new(),
            completeness,
        };
        for (_, range) in facts.some::<LimitRange>(namespace) {
            // Within one range, a later item wins.
            let requests: Resources<'_> = range.items.iter().flat_map(|item| item.default_requests.iter()).collect();
            let limits: Resources<'_> = range.items.iter().flat_map(|item| item.default_limits.iter()).collect();
            for (merged, own) in [(&mut all.requests, requests), (&mut all.limits, limits)] {
                for (resource, amount) in own {
                    let earlier = merged.entry(resource).or_insert(amount);
                    if *earlier != amount {
                        all.disputed.insert(resource);
                        *earlier = amount.min(*earlier);
                    }
                }
            }
        }
        all
    }

    /// Whether it is certain what a container that leaves out the resource is given.
    pub fn settles(&self, resource: &str) -> bool {
        self.completeness != Completeness::Unknown && !self.disputed.contains(resource)
    }
}

pub struct DefaultedPod<'a> {
    pub set: PodSet<'a>,
    /// The set's own answers, which every stage asks for.
    pub count: i64,
    pub exclusive: Exclusive<'a>,
    pub dedicated_nodes: Option<DedicatedNodes>,
    pub volumes: Vec<ClaimedVolume<'a>>,
    pub defaults: &'a Defaults<'a>,
    /// Absent if the pod names none.
    pub runtime_class: Answer<'a, &'a RuntimeClass>,
    /// What the scheduler charges for it.
    pub requests: Rc<Resources<'a>>,
    /// Its spec and annotations are those of the set before it, to the letter.
    pub repeats: bool,
    /// For a job that Kueue has admitted, the keys that its node selector had before.
    own_selector_keys: Option<&'a [String]>,
    /// Releases before 1.34 drop `spec.resources`.
    has_pod_level_resources: bool,
}

impl<'a> DefaultedPod<'a> {
    pub fn for_each_set(sets: &[PodSet<'a>], defaults: &'a Defaults<'a>, facts: &Facts<'a>) -> Vec<Self> {
        let mut pods: Vec<Self> = Vec::new();
        for &set in sets {
            let pod = match pods.last().filter(|before| set.has_the_pod_of(before.set)) {
                Some(before) => {
                    let (count, exclusive) = (set.pod_count(), set.exclusive());
                    let dedicated_nodes = dedicated_nodes(set, exclusive, defaults.namespace);
                    let volumes = claimed_volumes(set, defaults.namespace, facts);
                    let requests = Rc::clone(&before.requests);
                    Self { set, count, exclusive, dedicated_nodes, volumes, requests, repeats: true, ..*before }
                }
                None => Self::new(set, defaults, facts),
            };
            pods.push(pod);
        }
        pods
    }

    pub fn new(set: PodSet<'a>, defaults: &'a Defaults<'a>, facts: &Facts<'a>) -> Self {
        let class = set.pod.get("runtimeClassName").filled();
        let exclusive = set.exclusive();
        let mut pod = Self {
            set,
            count: set.pod_count(),
            exclusive,
            dedicated_nodes: dedicated_nodes(set, exclusive, defaults.namespace),
            volumes: claimed_volumes(set, defaults.namespace, facts),
            defaults,
            runtime_class: class.map_or(Answer::Absent, |name| facts.get("", name.text())),
            requests: Rc::default(),
            repeats: false,
            own_selector_keys: own_selector_keys(set, defaults.namespace, facts),
            has_pod_level_resources: facts.kubernetes.is_none_or(|version| version.0 >= 34),
        };
        pod.requests = Rc::new(pod.total(|container| pod.requests_of(container)));
        pod
    }

    /// Kueue writes its flavor's labels into the node selector of a job that it admits.
    pub fn was_added_by_kueue(&self, selector_key: &str) -> bool {
        self.own_selector_keys.is_some_and(|own| own.iter().all(|key| key != selector_key))
    }

    /// A container's requests. Its own limit comes before the namespace's default.
    pub fn requests_of(&self, container: Field<'a>) -> Resources<'a> {
        let mut requests = self.defaults.requests.clone();
        requests.extend(requests::amounts(container.get("resources").get("limits")));
        requests.extend(requests::amounts(container.get("resources").get("requests")));
        requests
    }

    pub fn limits_of(&self, container: Field<'a>) -> Resources<'a> {
        let mut limits = self.defaults.limits.clone();
        limits.extend(requests::amounts(container.get("resources").get("limits")));
        limits
    }

    /// The least that Kueue may charge. Some of its releases put the namespace's default before a container's limit.
    pub fn queued_requests(&self) -> Resources<'a> {
        let unseen = self.set.workload.kind.container_unseen_by_kueue();
        if self.defaults.requests.is_empty() && unseen.is_none() {
            return (*self.requests).clone();
        }
        self.total(|container| {
            if unseen == Some(container.get("name").text()) {
                return Resources::new();
            }
            let mut requests = self.requests_of(container);
            for (resource, default) in &self.defaults.requests {
                if !container.get("resources").get("requests").get(resource).exists() {
                    requests.entry(resource).and_modify(|amount| *amount = (*amount).min(*default));
                }
            }
            requests
        })
    }

    /// `spec.resources`, where the cluster keeps it.
    pub fn pod_level_resources(&self) -> Field<'a> {
        if self.has_pod_level_resources { self.set.pod.get("resources") } else { self.set.pod.absent("resources") }
    }

    /// The pod's own requests. Once it has a limit they are filled in, before any LimitRange is applied.
    pub fn pod_level_requests(&self) -> Resources<'a> {
        let own = self.pod_level_resources();
        let mut all: Resources<'a> = requests::amounts(own.get("limits")).collect();
        if !all.is_empty() {
            let of_containers = requests::peak(self.set.pod, requests::requests);
            all.extend(of_containers.into_iter().filter(|(resource, _)| matches!(*resource, "cpu" | "memory")));
        }
        all.extend(requests::amounts(own.get("requests")));
        all.retain(|resource, _| pod_spec::is_pod_level(resource));
        all
    }

    pub fn pod_level_limits(&self) -> Resources<'a> {
        let limits = requests::amounts(self.pod_level_resources().get("limits"));
        limits.filter(|(resource, _)| pod_spec::is_pod_level(resource)).collect()
    }

    pub fn overhead(&self) -> Resources<'a> {
        match self.runtime_class {
            Answer::Present(class) => class.overhead.iter().collect(),
            _ => requests::amounts(self.set.pod.get("overhead")).collect(),
        }
    }

    /// Where to point for a resource: at the largest amount that the manifest gives for it.
    pub fn field_of(&self, resource: &'a str) -> Field<'a> {
        let written = |resources: Field<'a>| {
            resources.get("requests").get(resource).present().or(resources.get("limits").get(resource).present())
        };
        let all = pod_spec::containers(self.set.pod).map(|container| container.get("resources"));
        let largest = all
            .clone()
            .chain([self.pod_level_resources()])
            .filter_map(written)
            .max_by_key(|field| Quantity::read(*field));
        largest.or(all.last()).unwrap_or(self.set.pod)
    }

    fn total(&self, of_container: impl Fn(Field<'a>) -> Resources<'a>) -> Resources<'a> {
        let mut total = requests::peak(self.set.pod, of_container);
        requests::add_pod_level(&mut total, self.pod_level_resources(), self.overhead());
        total
    }
}

fn dedicated_nodes(set: PodSet<'_>, exclusive: Exclusive<'_>, namespace: &str) -> Option<DedicatedNodes> {
    if matches!(exclusive, Exclusive::ByNodeSelector) {
        set.workload.kind.dedicated_nodes(set, namespace)
    } else {
        None
    }
}

/// The job's Workload keeps the pods as the user wrote them, and the sets' names in lower case.
fn own_selector_keys<'a>(set: PodSet<'_>, namespace: &str, facts: &Facts<'a>) -> Option<&'a [String]> {
    let entries = facts.children::<KueueWorkload>(namespace, set.workload.metadata.get("uid").str()?);
    Some(entries.max_by_key(|entry| entry.created)?.selected_labels.get(&set.name.to_lowercase())?)
}
