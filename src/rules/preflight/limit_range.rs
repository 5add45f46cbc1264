//! What a namespace's LimitRanges refuse, and what their defaults make invalid.

use std::fmt::Display;

use super::claims;
use super::distinct_templates::each_distinct;
use crate::api::requests::{self, Resources};
use crate::api::{Quantity, pod_spec};
use crate::document::{Edit, Field};
use crate::facts::limit_range::{Item, LimitRange};
use crate::facts::{Completeness, Facts};
use crate::finding::Fix;
use crate::rules::Check;
use crate::text::words::{Plain, Quoted, amount_of};
use crate::workload::{DefaultedPod, Workload};

const BOTH: &str = "request and the limit";

rules! {
    /// Each container, pod and claim is within the namespace's LimitRanges, and is still valid with their defaults. The API
    /// server refuses any other.
    PREFLIGHT_LIMIT_RANGE: "preflight/limit-range", Warn, needs Cluster, blocks Creation by LimitRange, in Container {
        given: "[{kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, max: {cpu: 4}}]}}]",
        fails: "resources: {limits: {cpu: 8}}",
        at: "limits[cpu]",
        passes: "resources: {limits: {cpu: 4}}",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, pods: &[DefaultedPod<'_>], facts: &Facts<'_>) {
    let check = check.under(&PREFLIGHT_LIMIT_RANGE);
    let ranges = facts.some::<LimitRange>(check.namespace());
    let items: Vec<(&str, &Item)> =
        ranges.flat_map(|(name, range)| range.items.iter().map(move |item| (name, item))).collect();
    if items.is_empty() || check.is_off() {
        return;
    }
    for template in claims::shared(workload, check.namespace(), facts) {
        claim(check, &items, template);
    }
    each_distinct(check, pods, |pod| {
        let containers_pass = check.is_silent_on(|| {
            pod_spec::containers(pod.set.pod).for_each(|each| container(check, &items, pod, each));
        });
        // Changing a container changes the totals.
        if containers_pass {
            whole_pod(check, &items, pod);
            defaults_fit_the_pod(check, pod);
        }
        claims::per_pod(pod.set).for_each(|template| claim(check, &items, template));
    });
}

/// A request or a limit, as the API server would see it.
#[derive(Clone, Copy)]
struct Side<'a> {
    noun: &'static str,
    at: Field<'a>,
    amount: Option<Quantity>,
    /// False if it rests on a default that is unknown, or on which two ranges differ.
    is_certain: bool,
    /// Of a container, its `resources`.
    resources: Option<Field<'a>>,
}

impl Side<'_> {
    fn certain(self) -> Option<Quantity> {
        self.amount.filter(|_| self.is_certain)
    }

    fn set_to(self, resource: &str, amount: Quantity) -> Option<Edit> {
        let list = if self.noun == "request" { "requests" } else { "limits" };
        Some(Edit::set_below(self.resources?, &[list, resource], amount.to_string()))
    }

    fn is_unset(self) -> bool {
        self.is_certain && self.amount.is_none()
    }
}

/// One resource of a container or a pod, against one item of a range.
struct Bounds<'a> {
    check: Check<'a>,
    range: &'a str,
    item: &'a Item,
    resource: &'a str,
}

impl Bounds<'_> {
    fn fail(&self, side: Side<'_>, rule: impl Display, fix: Fix) {
        let (holder, resource, noun) = (self.item.applies_to.to_lowercase(), Plain(self.resource), side.noun);
        let has = match side.amount {
            Some(amount) => format!("the {holder}'s {resource} {noun} is {amount}"),
            None => format!("the {holder} has no {resource} {noun}"),
        };
        let problem = format_args!("{has}, but the LimitRange {} {rule}, so no pod can be created", Quoted(self.range));
        self.check.fail_and_offer(side.at, problem, || fix);
    }

    fn judge(&self, request: Side<'_>, limit: Side<'_>) {
        if let Some(min) = self.item.min.get(self.resource) {
            let below = [request, limit].into_iter().find(|side| side.certain().is_some_and(|amount| amount < min));
            if let Some(side) = below.or(request.is_unset().then_some(request)) {
                let are_both = [request, limit].iter().all(|side| side.certain().is_some_and(|amount| amount < min));
                let outside = [request, limit]
                    .into_iter()
                    .filter(|it| it.noun == side.noun || it.amount.is_some_and(|amount| amount < min));
                let fix = Fix::from(format!("make the {} {min} or more", if are_both { BOTH } else { side.noun }))
                    .with_edits(outside.filter_map(|it| it.set_to(self.resource, min)));
                return self.fail(side, format_args!("requires at least {min}"), fix);
            }
        }
        if let Some(max) = self.item.max.get(self.resource) {
            let above = [limit, request].into_iter().find(|side| side.certain().is_some_and(|amount| amount > max));
            if let Some(side) = above.or(limit.is_unset().then_some(limit)) {
                let are_both = [request, limit].iter().all(|side| side.certain().is_some_and(|amount| amount > max));
                let outside = [request, limit]
                    .into_iter()
                    .filter(|it| it.noun == side.noun || it.amount.is_some_and(|amount| amount > max));
                let fix = Fix::from(format!("make the {} {max} or less", if are_both { BOTH } else { side.noun }))
                    .with_edits(outside.filter_map(|it| it.set_to(self.resource, max)));
                return self.fail(side, format_args!("allows at most {max}"), fix);
            }
        }
        if let Some(ratio) = self.item.max_ratio.get(self.resource) {
            self.ratio(ratio, request, limit);
        }
    }

    fn ratio(&self, ratio: Quantity, request: Side<'_>, limit: Side<'_>) {
        let thousandths = ratio.times(1000).holds(Quantity::ONE);
        let times = thousandths as f64 / 1000.0;
        let rule = format_args!("allows a limit of at most {times} times the request");
        let is_nothing = |side: &Side<'_>| side.is_unset() || side.certain() == Some(Quantity::ZERO);
        if let Some(side) = [request, limit].into_iter().find(is_nothing) {
            self.fail(side, rule, "set both a request and a limit above 0".into());
        } else if let Some((asked, cap)) = request.certain().zip(limit.certain())
            && cap.times(1000) > asked.times(thousandths)
        {
            let most = asked.times(thousandths).share(1000);
            let fix = Fix::from(format!("make the limit {most} or less, or raise the request from {asked}"));
            self.fail(limit, rule, fix.with_edits(limit.set_to(self.resource, most)));
        }
    }
}

/// Calls `sides` for each resource that an item of this type bounds.
fn within_bounds<'a>(
    check: Check<'_>,
    items: &[(&'a str, &'a Item)],
    applies_to: &str,
    sides: impl Fn(&'a str) -> (Side<'a>, Side<'a>),
) {
    for &(range, item) in items.iter().filter(|(_, item)| item.applies_to == applies_to) {
        let bounded: Resources<'_> = item.min.iter().chain(item.max.iter()).chain(item.max_ratio.iter()).collect();
        for resource in bounded.into_keys() {
            let (request, limit) = sides(resource);
            Bounds { check, range, item, resource }.judge(request, limit);
        }
    }
}

fn container<'a>(check: Check<'_>, items: &[(&'a str, &'a Item)], pod: &DefaultedPod<'a>, container: Field<'a>) {
    let (asked, capped) = (pod.requests_of(container), pod.limits_of(container));
    let resources = container.get("resources");
    let sides = |resource: &'a str| {
        let [request, limit] = ["requests", "limits"].map(|list| resources.get(list).get(resource));
        let request = request.present().or(limit.present()).unwrap_or(request);
        let side = |noun, at: Field<'a>, all: &Resources<'a>| Side {
            noun,
            at,
            amount: all.get(resource).copied(),
            is_certain: at.exists() || pod.defaults.settles(resource),
            resources: Some(resources),
        };
        (side("request", request, &asked), side("limit", limit, &capped))
    };
    if !check.is_silent_on(|| within_bounds(check, items, "Container", sides)) {
        return;
    }
    for resource in pod.defaults.requests.keys().copied() {
        let (request, limit) = sides(resource);
        valid_with_defaults(check, resource, request, limit);
    }
    let has_company = ["cpu", "memory"].iter().any(|resource| asked.contains_key(resource));
    let has_default_pages = pod.defaults.requests.keys().any(|resource| pod_spec::is_hugepages(resource));
    if has_default_pages && !has_company && pod.defaults.completeness != Completeness::Unknown {
        let problem =
            "the container gets hugepages from a LimitRange but requests no cpu or memory, so no pod can be created";
        check.fail(resources, problem, "add a cpu or memory request");
    }
}

fn valid_with_defaults(check: Check<'_>, resource: &str, request: Side<'_>, limit: Side<'_>) {
    let Some(asked) = request.certain().filter(|_| !limit.at.exists()) else { return };
    let must_be_equal = pod_spec::is_extended(resource) || pod_spec::is_hugepages(resource);
    let fix =
        || Fix::from(format!("set its {} limit to {asked}", Plain(resource))).with_edits(limit.set_to(resource, asked));
    if let Some(default) = limit.certain().filter(|default| asked > *default || (must_be_equal && asked != *default)) {
        let problem = format_args!(
            "the container requests {}, but a LimitRange sets its limit to {default}, so no pod can be created",
            amount_of(asked, resource)
        );
        check.fail_and_offer(request.at, problem, fix);
    } else if must_be_equal && limit.is_unset() && !request.at.exists() {
        let problem = format_args!(
            "the container needs a limit for {}, because a LimitRange sets a request of {asked} and no limit",
            Plain(resource)
        );
        check.fail_and_offer(limit.at, problem, fix);
    }
}

/// A RuntimeClass's overhead is not counted here.
fn whole_pod<'a>(check: Check<'_>, items: &[(&'a str, &'a Item)], pod: &DefaultedPod<'a>) {
    if items.iter().all(|(_, item)| item.applies_to != "Pod") {
        return;
    }
    let asked = requests::peak(pod.set.pod, |container| pod.requests_of(container));
    let capped = requests::peak(pod.set.pod, |container| pod.limits_of(container));
    let (own_requests, own_limits) = (pod.pod_level_requests(), pod.pod_level_limits());
    within_bounds(check, items, "Pod", |resource| {
        let side = |noun, list: &'static str, own: &Resources<'a>, total: &Resources<'a>| {
            let own = own.get(resource).filter(|_| !pod_spec::is_hugepages(resource));
            let is_written = |container: Field<'a>| {
                [list, "limits"].iter().any(|list| container.get("resources").get(list).get(resource).exists())
            };
            Side {
                noun,
                at: pod.field_of(resource),
                amount: own.or(total.get(resource)).copied(),
                is_certain: own.is_some()
                    || pod.defaults.settles(resource)
                    || pod_spec::containers(pod.set.pod).all(is_written),
                resources: None,
            }
        };
        (side("request", "requests", &own_requests, &asked), side("limit", "limits", &own_limits, &capped))
    });
}

/// The containers, with their defaults, must still fit in the pod's own `resources`.
fn defaults_fit_the_pod(check: Check<'_>, pod: &DefaultedPod<'_>) {
    let own = pod.pod_level_resources();
    if own.is_empty() || pod.defaults.completeness == Completeness::Unknown {
        return;
    }
    let written = requests::peak(pod.set.pod, requests::requests);
    let completed = requests::peak(pod.set.pod, |container| pod.requests_of(container));
    for (resource, amount) in pod.pod_level_requests() {
        let [before, after] = [&written, &completed].map(|all| all.get(resource).copied().unwrap_or_default());
        if before <= amount && after > amount {
            let problem = format_args!(
                "the pod requests {}, but with a LimitRange's defaults its containers request {after}, so no pod can be created",
                amount_of(amount, resource)
            );
            let fix = format_args!("request {after} here, or give each container its own request");
            check.fail(own.get("requests").get(resource), problem, fix);
        }
    }
    for (resource, ceiling) in pod.pod_level_limits() {
        let Some(default) = pod.defaults.limits.get(resource).filter(|default| **default > ceiling) else { continue };
        let mut limits = pod.set.pod.get("containers").items().map(|each| each.get("resources").get("limits"));
        if let Some(list) = limits.find(|list| !list.get(resource).exists()) {
            let problem = format_args!(
                "a LimitRange sets the container's {} limit to {default}, above the pod's limit of {ceiling}, so no pod can be created",
                Plain(resource)
            );
            check.fail(list.get(resource), problem, format_args!("set it to {ceiling} or less"));
        }
    }
}

fn claim(check: Check<'_>, items: &[(&str, &Item)], template: Field<'_>) {
    let size = claims::requests(template).get("storage");
    let Some(amount) = Quantity::read_resource(size) else { return };
    for (range, item) in items.iter().filter(|(_, item)| item.applies_to == "PersistentVolumeClaim") {
        let too_small = item.min.get("storage").filter(|min| amount < *min).map(|min| ("least", min));
        let too_large = item.max.get("storage").filter(|max| amount > *max).map(|max| ("most", max));
        if let Some((end, bound)) = too_small.or(too_large) {
            let problem = format_args!(
                "the claim requests {amount} of storage, which the LimitRange {} does not allow",
                Quoted(range)
            );
            check.fail_and_offer(size, problem, || {
                Fix::from(format!("request at {end} {bound}")).with_edits([Edit::set(size, bound.to_string())])
            });
        }
    }
}
