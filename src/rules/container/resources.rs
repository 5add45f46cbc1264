//! Requests, limits and resource claims, of a container and of a whole pod.

use super::units;
use crate::api::pod_spec::{is_extended, is_hugepages, is_pod_level};
use crate::api::{Quantity, requests};
use crate::document::{Field, SmallMap, SmallSet};
use crate::rules::Check;
use crate::text::format::{DNS_LABEL, OBJECT_NAME, QUALIFIED_NAME};
use crate::text::words::{Plain, Quoted};
use crate::workload::PodSet;

rules! {
    /// A resource must be cpu, memory, ephemeral-storage, hugepages, or a name with a domain such as nvidia.com/gpu.
    RESOURCES_NAME: "resources/name", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "resources: {limits: {gpu: 1}}",
        at: "limits[gpu]",
        passes: "resources: {limits: {nvidia.com/gpu: 1}}",
    }

    /// Amounts must not be negative. Devices and hugepages must be whole numbers of devices or pages.
    RESOURCES_QUANTITY: "resources/quantity", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "resources: {limits: {nvidia.com/gpu: 500m}}",
        at: "limits[nvidia.com/gpu]",
        passes: "resources: {limits: {nvidia.com/gpu: 1}}",
    }

    /// A request must not be above its limit. For GPUs, other devices and hugepages, it must equal the limit.
    RESOURCES_LIMITS: "resources/limits", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}",
        at: "requests[memory]",
        passes: "resources: {requests: {memory: 1Gi}, limits: {memory: 1Gi}}",
    }

    /// Pod-level resources must be at least what the containers request.
    RESOURCES_POD_LEVEL: "resources/pod-level", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "{resources: {requests: {cpu: 1}}, containers: [{name: main, image: busybox, resources: {requests: {cpu: 2}}}]}",
        at: "requests[cpu]",
        passes: "{resources: {requests: {cpu: 2}}, containers: [{name: main, image: busybox, resources: {requests: {cpu: 2}}}]}",
    }

    /// Each resource claim must have one source. A container may use only the claims that its pod declares.
    RESOURCES_CLAIMS: "resources/claims", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "resourceClaims: [{name: gpu}]",
        at: "resourceClaims[0]",
        passes: "resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]",
    }
}

pub fn amounts(check: Check<'_>, resources: Field<'_>) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    let entries = requests.fields().chain(limits.fields());
    entries.clone().for_each(|entry| amount(check, entry));
    hugepages_need_company(check, resources, entries);

    let check = check.under(&RESOURCES_LIMITS);
    for request in requests.fields() {
        let resource = request.key();
        let is_exclusive = is_extended(resource) || is_hugepages(resource);
        let Some(limit) = limits.get(resource).present() else {
            if is_exclusive {
                let problem = format_args!("has no limit for {}, but this resource needs one", Plain(resource));
                check.about(resource).fail(limits, problem, "add a limit equal to the request");
            }
            continue;
        };
        let (Some(asked), Some(allowed)) = (Quantity::read_resource(request), Quantity::read_resource(limit)) else {
            continue;
        };
        if is_exclusive && asked != allowed {
            let problem =
                format_args!("is {asked} with a limit of {allowed}, but for this resource they must be equal");
            check.fail(request, problem, "make them equal, or set only the limit");
        } else if asked > allowed {
            check.fail(
                request,
                format_args!("is {asked}, above its limit of {allowed}"),
                "lower the request or raise the limit",
            );
        }
    }
}

pub fn hugepages_need_company<'a>(
    check: Check<'_>,
    at: Field<'_>,
    mut entries: impl Iterator<Item = Field<'a>> + Clone,
) {
    if entries.clone().any(|entry| is_hugepages(entry.key()))
        && !entries.any(|entry| matches!(entry.key(), "cpu" | "memory"))
    {
        check.under(&RESOURCES_LIMITS).fail(at, "has hugepages without cpu or memory", "add a cpu or memory request");
    }
}

/// One entry of requests, limits or overhead.
pub fn amount(check: Check<'_>, entry: Field<'_>) {
    let resource = entry.key();
    let naming = check.under(&RESOURCES_NAME);
    if !matches!(resource, "cpu" | "memory" | "ephemeral-storage") {
        naming.text(entry, resource, &QUALIFIED_NAME);
        if !resource.contains('/') && !is_hugepages(resource) {
            let fix =
                "use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain such as nvidia.com/gpu";
            naming.about(resource).fail(entry, format_args!("{} is not a valid resource name", Quoted(resource)), fix);
        } else if is_extended(resource) && resource.starts_with("requests.") {
            naming.fail(entry, "is a name that only a ResourceQuota can use", "remove the prefix \"requests.\"");
        }
    }

    units::resource(check, entry);

    let check = check.under(&RESOURCES_QUANTITY);
    let Some(value) = Quantity::read_resource(entry) else { return };
    if value < Quantity::ZERO {
        check.fail(entry, format_args!("is {value}"), "use at least 0");
    } else if is_extended(resource) && !value.is_whole() {
        check.fail(
            entry,
            format_args!("is {value}, but you cannot request a fraction of this resource"),
            "use a whole number",
        );
    } else if let Some(size) = resource.strip_prefix("hugepages-")
        && !Quantity::parse(size).is_some_and(|page| value.is_multiple_of(page))
    {
        check.about(size).fail(
            entry,
            format_args!("is {value}, which is not a whole number of {} pages", Plain(size)),
            "use a multiple of the page size",
        );
    }
}

/// `spec.resources`, which releases before 1.34 drop.
pub fn pod_level(check: Check<'_>, set: PodSet<'_>) {
    let pod = set.pod;
    let Some(resources) = pod.get("resources").present() else { return };
    let check = check.under(&RESOURCES_POD_LEVEL).since(34);
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    amounts(check, resources);
    if set.sends(resources.get("claims")) {
        check.forbidden(resources.get("claims"), "at pod level");
    }

    let (needed, capped) = (requests::peak(pod, requests::requests), requests::peak(pod, requests::limits));

    for entry in requests.fields().chain(limits.fields()) {
        let (resource, is_limit) = (entry.key(), entry.parent().key() == "limits");
        if !is_pod_level(resource) {
            check.fail(
                entry,
                "cannot be set at pod level",
                "move it to a container; only cpu, memory and hugepages can be set here",
            );
        }
        // Where the pod has no request, the containers' total becomes it, and must then fit the limit.
        let floor = match is_limit {
            true if is_hugepages(resource) => capped.get(resource),
            true if requests.get(resource).exists() => None,
            _ => needed.get(resource),
        };
        if let Some((floor, value)) = floor.zip(Quantity::read_resource(entry)).filter(|(floor, value)| *floor > value)
        {
            check.fail(
                entry,
                format_args!("is {value}, but the containers need {floor}"),
                format_args!("raise it to {floor}"),
            );
        }
    }
    let ceilings = requests::limits(pod);
    for entry in pod.get("containers").each("resources").flat_map(|resources| resources.get("limits").fields()) {
        let ceiling = ceilings.get(entry.key()).copied();
        if let Some((value, ceiling)) =
            Quantity::read_resource(entry).zip(ceiling).filter(|(value, ceiling)| value > ceiling)
        {
            check.fail(
                entry,
                format_args!("is {value}, above the pod's limit of {ceiling}"),
                "lower it, or raise the pod's limit",
            );
        }
    }
}

/// `spec.resourceClaims`, which releases before 1.34 drop.
pub fn claims_declared(check: Check<'_>, claims: Field<'_>) {
    let check = check.under(&RESOURCES_CLAIMS);
    check.unique(claims.each("name"));
    let check = check.since(34);
    for claim in claims.items() {
        check.named(claim.get("name"), &DNS_LABEL);
        check.one_choice(claim, &["resourceClaimName", "resourceClaimTemplateName"], &["name"]);
        check.format(claim.get("resourceClaimName"), &OBJECT_NAME);
        check.format(claim.get("resourceClaimTemplateName"), &OBJECT_NAME);
    }
}

pub(super) fn claims_in_use(check: Check<'_>, claims: Field<'_>, declared: &SmallMap<&str, Field<'_>>) {
    let check = check.under(&RESOURCES_CLAIMS);
    let (mut names, mut parts) = (SmallSet::new(), SmallSet::new());
    for claim in claims.items() {
        let (name, request) = (claim.get("name"), claim.get("request"));
        let check = check.since(34);
        check.optional(request, &DNS_LABEL);
        // With no request, an entry is the whole claim.
        let is_known = names.claim(name.text(), ()).is_some();
        let is_covered = request.is_empty() || parts.contains((name.text(), ""));
        if parts.claim((name.text(), request.text()), ()).is_some() || (is_known && is_covered) {
            check.about(name.text()).fail(
                name,
                format_args!("{} is used twice", Quoted(name.text())),
                "list each claim once",
            );
        }
        if check.required(name) && !declared.contains(name.text()) {
            let problem = format_args!("the pod declares no resource claim named {}", Quoted(name.text()));
            check.about(name.text()).fail(name, problem, "add it to resourceClaims, or correct the name");
        }
    }
}
