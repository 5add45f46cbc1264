//! What one pod or claim is charged, and which scopes it is in.

use super::measure::Measure;
use crate::api::Quantity;
use crate::api::requests::{self, Resources};
use crate::document::Field;
use crate::facts::device_claim::DeviceRequest;
use crate::facts::priority_class::PriorityClass;
use crate::facts::resource_quota::ResourceQuota;
use crate::facts::{Completeness, Facts};
use crate::rules::Check;
use crate::rules::preflight::claims;
use crate::workload::{ClaimedDevices, DefaultedPod, Exclusive};

pub const UNLESS_DEFAULTS: &str = "unless a LimitRange fills it in";

/// The least that a pod is charged.
pub struct Usage<'a> {
    requests: Resources<'a>,
    limits: Resources<'a>,
    /// Whether it has any cpu or memory, which a BestEffort pod has not. `None` if that depends on the release.
    has_compute: Option<bool>,
    looks_across_namespaces: bool,
}

impl<'a> Usage<'a> {
    /// Unless `counts_limits`, only its requests may be asked about.
    pub fn from_pod(pod: &DefaultedPod<'a>, counts_limits: bool) -> Self {
        let spec = pod.set.pod;
        if !counts_limits && pod.defaults.completeness != Completeness::Unknown && !spec.get("resources").exists() {
            let requests = (*pod.requests).clone();
            return Self { requests, limits: Resources::new(), has_compute: None, looks_across_namespaces: false };
        }
        // A range that is not known may give lower defaults than one that is.
        let (mut requests, mut limits) = if pod.defaults.completeness == Completeness::Unknown {
            (requests::peak(spec, requests::requests), requests::peak(spec, requests::limits))
        } else {
            (requests::peak(spec, |each| pod.requests_of(each)), requests::peak(spec, |each| pod.limits_of(each)))
        };
        let (own_requests, own_limits) = (pod.pod_level_requests(), pod.pod_level_limits());
        let has_compute = match (own_requests.is_empty(), has_compute(&requests) || has_compute(&limits)) {
            (false, _) => Some(has_compute(&own_requests) || has_compute(&own_limits)),
            // Kubernetes 1.34 goes by the pod's own resources even if they are empty.
            (true, true) if pod.pod_level_resources().exists() => None,
            (true, of_containers) => Some(of_containers),
        };
        requests.extend(own_requests);
        limits.extend(own_limits);
        for (resource, extra) in pod.overhead() {
            let request = requests.entry(resource).or_default();
            *request = *request + extra;
            if let Some(limit) = limits.get_mut(resource).filter(|limit| **limit > Quantity::ZERO) {
                *limit = *limit + extra;
            }
        }
        Self { requests, limits, has_compute, looks_across_namespaces: looks_across_namespaces(spec) }
    }

    pub fn charge(&self, measure: Measure<'_>) -> Quantity {
        match measure {
            Measure::Requests(resource) => self.requests.get(resource).copied().unwrap_or_default(),
            Measure::Limits(resource) => self.limits.get(resource).copied().unwrap_or_default(),
            Measure::RunningPods | Measure::StoredPods => Quantity::ONE,
            _ => Quantity::ZERO,
        }
    }
}

fn has_compute(list: &Resources<'_>) -> bool {
    ["cpu", "memory"].iter().any(|resource| list.get(resource).is_some_and(|amount| *amount > Quantity::ZERO))
}

fn looks_across_namespaces(pod: Field<'_>) -> bool {
    ["podAffinity", "podAntiAffinity"].into_iter().any(|kind| {
        let affinity = pod.get("affinity").get(kind);
        let required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution").items();
        let preferred = affinity.get("preferredDuringSchedulingIgnoredDuringExecution").each("podAffinityTerm");
        required
            .chain(preferred)
            .any(|term| !term.get("namespaces").is_empty() || term.get("namespaceSelector").exists())
    })
}

/// The pods of one set that a quota counts.
#[derive(Clone, Copy)]
pub struct CountedPods<'r> {
    /// With the doubts on which that rests.
    pub check: Check<'r>,
    /// Only the first pod of each Job.
    pub leaders_only: bool,
}

/// One set of pods, as one quota sees it.
pub struct Member<'a> {
    pub pod: &'a DefaultedPod<'a>,
    pub usage: &'a Usage<'a>,
    pub covered: Option<CountedPods<'a>>,
    /// The claims that each of its pods gets of its own.
    pub device_claims: &'a [ClaimedDevices<'a>],
}

/// A request for all devices is charged the most that a claim can hold.
const ALL_DEVICES: i64 = 32;

pub fn charge_of_devices(measure: Measure<'_>, claims: &[ClaimedDevices<'_>]) -> Quantity {
    let Measure::Devices(class) = measure else { return claims.iter().map(|_| Quantity::ONE).sum() };
    let largest_choice = |request: &DeviceRequest| {
        let of_the_class = request.choices.iter().filter(|choice| choice.class == class);
        of_the_class.map(|choice| choice.count.unwrap_or(ALL_DEVICES)).max().unwrap_or(0)
    };
    let requests = claims.iter().flat_map(|claim| &claim.requests.requests);
    requests.map(|request| Quantity::ONE.times(largest_choice(request))).sum()
}

/// `None` if the pods are outside the quota's scopes, or may be.
pub fn covered<'r>(
    check: Check<'r>,
    quota: &ResourceQuota,
    pod: &DefaultedPod<'_>,
    usage: &Usage<'_>,
    facts: &Facts<'_>,
) -> Option<CountedPods<'r>> {
    let mut covered = CountedPods { check, leaders_only: false };
    let has_deadline = pod.set.pod.get("activeDeadlineSeconds").exists();
    for scope in &quota.scopes {
        let is_in = match scope.name.as_str() {
            "Terminating" => has_deadline,
            "NotTerminating" => !has_deadline,
            "NotBestEffort" => usage.has_compute?,
            "BestEffort" => {
                covered.check =
                    covered.check.given_all(pod.defaults.completeness, "unless a LimitRange adds requests")?;
                !usage.has_compute? && pod.defaults.settles("cpu") && pod.defaults.settles("memory")
            }
            "PriorityClass" => match pod.set.pod.get("priorityClassName").filled() {
                Some(class) => scope.selects(class.text()),
                None => {
                    let unless = "unless there is a default PriorityClass";
                    covered.check = covered.check.given_all(facts.completeness::<PriorityClass>(""), unless)?;
                    let mut defaults = facts.some::<PriorityClass>("").filter(|(_, class)| class.is_default).peekable();
                    if defaults.peek().is_none() {
                        scope.selects("")
                    } else {
                        defaults.all(|(name, _)| scope.selects(name))
                    }
                }
            },
            "CrossNamespacePodAffinity" => {
                // Exclusive placement gives each Job's first pod an affinity that spans every namespace.
                covered.leaders_only = !usage.looks_across_namespaces;
                usage.looks_across_namespaces || matches!(pod.exclusive, Exclusive::ByAffinity(_))
            }
            _ => false,
        };
        if !is_in {
            return None;
        }
    }
    Some(covered)
}

pub fn charge_of_claim(quota: &ResourceQuota, measure: Measure<'_>, claim: Field<'_>) -> Quantity {
    let attributes = claim.get("spec").get("volumeAttributesClassName").text();
    let is_in_scope =
        quota.scopes.iter().all(|scope| scope.name == "VolumeAttributesClass" && scope.selects(attributes));
    let counts = |class: Option<&str>| is_in_scope && class.is_none_or(|class| class == claims::storage_class(claim));
    match measure {
        Measure::Claims(class) if counts(class) => Quantity::ONE,
        Measure::Storage(class) if counts(class) => {
            Quantity::read_resource(claims::requests(claim).get("storage")).unwrap_or_default()
        }
        _ => Quantity::ZERO,
    }
}
