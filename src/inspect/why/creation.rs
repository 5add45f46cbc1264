//! Why Jobs or pods were never made.

use super::answer::{Cause, CauseKind, Evidence, State};
use super::case::Case;
use super::gang::{Group, Stage};
use super::holders::Pool;
use super::records::Event;
use crate::api::{Quantity, SignedDuration};
use crate::text::words::Quoted;
use crate::workload::{CompletedPod, Defaults, requests};

/// How long a pod may outstay its grace period before that is a fault.
const OVERDUE: SignedDuration = SignedDuration::from_mins(2);

/// Under exclusive placement, JobSet's webhook holds a Job's other pods back until its first has a node.
const HELD_BACK: [&str; 3] = ["leader pod", "follower pod", "does not have topology label"];

pub fn explain(case: &mut Case<'_>, group: &Group<'_>) {
    if let Some(pod) = group.live_pods().find(|pod| pod.lacks_its_claim())
        && let Some(event) =
            case.gang.namespace.events_of(&pod.uid).into_iter().find(|event| event.reason == "FailedBinding")
    {
        let cause = refused(case, &format!("the claim of {} cannot be made", pod.name), event);
        case.add(cause, Some(group), Stage::Creation);
    }
    let missing = group.missing_pods();
    if missing == 0 {
        return;
    }
    let lead = match (missing, group.set.is_of_a_jobset()) {
        (1, true) => format!("1 pod of {} cannot be made", group.set.name),
        (_, true) => format!("{missing} pods of {} cannot be made", group.set.name),
        (1, false) => "1 pod cannot be made".to_owned(),
        (_, false) => format!("{missing} pods cannot be made"),
    };
    let cause = match latest_refusal(case, group) {
        Some(event) => Some(refused(case, &lead, event)),
        None if case.foreseen.has_any_at(Stage::Creation) => None,
        None => full_quota(case, group, &lead).or_else(|| lingering(case, group, &lead)).or_else(|| untouched(case)),
    };
    if let Some(cause) = cause {
        case.add(cause, Some(group), Stage::Creation);
    }
}

/// A refusal that is older than the Job's newest pod has been overcome.
fn latest_refusal<'a>(case: &Case<'a>, group: &Group<'_>) -> Option<&'a Event> {
    let namespace = case.gang.namespace;
    let is_refusal = |event: &&Event| {
        event.reason == "FailedCreate" && !HELD_BACK.iter().any(|phrase| event.message.contains(phrase))
    };
    let of_pods = group.members.iter().filter(|member| member.missing_pods() > 0).find_map(|member| {
        let newest_pod = member.pods.iter().filter_map(|pod| pod.created).max();
        // The Job controller waits at least this long before it tries again.
        let is_current = |event: &&Event| {
            event.last_seen.zip(newest_pod).is_none_or(|(seen, made)| made.duration_since(seen).as_secs() < 2)
        };
        namespace.events_of(&member.job.uid).into_iter().find(is_refusal).filter(is_current)
    });
    let of_jobs =
        || namespace.events_of(case.gang.uid).into_iter().find(|event| event.reason.ends_with("CreationFailed"));
    of_pods.or_else(|| (group.missing_jobs() > 0).then(of_jobs).flatten())
}

fn refused(case: &Case<'_>, lead: &str, event: &Event) -> Cause {
    let says = |phrase: &str| event.message.contains(phrase);
    let (kind, why, fix) = if says("denied the request") || says("denied request") || says("failed calling webhook") {
        (
            CauseKind::Policy,
            "an admission policy or webhook refuses the template",
            "change the pod template to meet it, or ask its owners",
        )
    } else if says("violates PodSecurity") {
        (CauseKind::PodSecurity, "Pod Security refuses the template", "change the pod template as the refusal says")
    } else if says("exceeded quota") {
        return over_quota(case, lead, event);
    } else if says("failed quota") || says("insufficient quota to") {
        (CauseKind::Quota, "a ResourceQuota refuses the template", "set what the refusal asks for")
    } else if says(" per Container ")
        || says(" per Pod ")
        || says(" per PersistentVolumeClaim ")
        || (says(" is invalid") && case.foreseen.has(CauseKind::LimitRange))
    {
        (CauseKind::LimitRange, "a LimitRange rules the template out", "set requests and limits within the range")
    } else if says(" is invalid") {
        (CauseKind::Invalid, "the template is invalid", "correct the template as the refusal says")
    } else if says("not found") || says("no PriorityClass") {
        (CauseKind::Reference, "something that the template names is missing", "create it, or correct the name")
    } else if says("forbidden") {
        (CauseKind::Policy, "the API server refuses the template", "change the pod template as the refusal says")
    } else {
        (CauseKind::Unknown, "the API server gave an error", "see the error")
    };
    Cause::new(kind, State::Stuck, format!("{lead}: {why}"), fix).seen([event.evidence()])
}

/// Reads `exceeded quota: NAME, requested: R=1,..., used: R=2,..., limited: R=3,...`.
fn over_quota(case: &Case<'_>, lead: &str, event: &Event) -> Cause {
    let after = |label: &str| event.message.split_once(label)?.1.split([',', ' ']).next();
    let amount = |label: &str| {
        after(label)?.split_once('=').and_then(|(resource, amount)| Some((resource, Quantity::parse(amount)?)))
    };
    let (name, asked) = (after("exceeded quota: ").unwrap_or_default(), amount("requested: "));
    let cause = match asked.zip(amount("limited: ")) {
        Some(((resource, asked), (_, limit))) if asked > limit && !case.foreseen.has(CauseKind::Quota) => {
            let message =
                format!("{lead}: each needs {asked} {resource}, and the ResourceQuota {} allows {limit}", Quoted(name));
            Cause::new(CauseKind::Quota, State::Stuck, message, "ask for less, or have the quota raised")
        }
        _ => waiting_for_quota(case, lead, name, asked.map_or("", |(resource, _)| resource)),
    };
    cause.seen([event.evidence()])
}

fn waiting_for_quota(case: &Case<'_>, lead: &str, quota: &str, resource: &str) -> Cause {
    let (title, plain) = (case.gang.title(), resource.trim_start_matches("requests.").trim_start_matches("limits."));
    let list_shares = || {
        let pods = case.gang.namespace.pods.values().flatten().filter(|pod| !pod.is_over);
        let shares = pods.filter_map(|pod| {
            let amount = if plain.ends_with("pods") { Quantity::ONE } else { pod.requests.get(plain)? };
            Some(((case.namespace, pod.owner.as_str()), amount))
        });
        shares.collect()
    };
    let holders = case
        .inquiry
        .holders
        .describe(Pool::Namespace(case.namespace.to_owned()), plain, (case.namespace, &title), list_shares)
        .filter(|_| !case.foreseen.has(CauseKind::Quota))
        .map(|holders| format!(", {holders}"))
        .unwrap_or_default();
    let message = format!("{lead}: the ResourceQuota {} has too little {resource} left{holders}", Quoted(quota));
    Cause::new(
        CauseKind::Quota,
        State::Waiting,
        message,
        "wait for others to finish, ask for less, or have the quota raised",
    )
}

/// With no Event to go by, a quota's own status shows that one more pod or Job does not fit.
fn full_quota(case: &Case<'_>, group: &Group<'_>, lead: &str) -> Option<Cause> {
    if case.gang.namespace.quotas.is_empty() {
        return None;
    }
    let defaults = Defaults::of(case.namespace, case.facts);
    let pod = CompletedPod::of(group.set, &defaults, case.facts);
    let limits = requests::peak(group.set.pod, |container| pod.limits_of(container));
    let needed = |resource: &str| match (resource, resource.strip_prefix("limits.")) {
        ("count/jobs.batch", _) => (group.missing_jobs() > 0).then_some(Quantity::ONE),
        ("pods" | "count/pods", _) => Some(Quantity::ONE),
        (_, Some(limited)) => limits.get(limited).copied(),
        (_, None) => pod.requests.get(resource.trim_start_matches("requests.")).copied(),
    };
    case.gang.namespace.quotas.iter().find_map(|quota| {
        let (resource, hard, used) = quota.hard.iter().find_map(|(resource, hard)| {
            let used = quota.used.get(resource)?;
            (used + needed(resource)? > hard).then_some((resource, hard, used))
        })?;
        let status = Evidence::new("ResourceQuota", &quota.name, &format!("{resource}: {used} of {hard} used"));
        Some(waiting_for_quota(case, lead, &quota.name, resource).seen([status]))
    })
}

/// A replacement may wait until the pod before it is gone.
fn lingering(case: &Case<'_>, group: &Group<'_>, lead: &str) -> Option<Cause> {
    let pod = group.pods().find(|pod| pod.deleted.is_some_and(|due| case.inquiry.now.duration_since(due) > OVERDUE))?;
    let message = format!(
        "{lead}: {} was deleted, and has not gone from {}",
        pod.name,
        pod.node.as_deref().unwrap_or("the cluster")
    );
    Some(Cause::new(
        CauseKind::Held,
        State::Stuck,
        message,
        "ask an admin to look at that node and the pod's finalizers; do not force the deletion while the node may be up, or two pods could write to one volume",
    ))
}

const UNTOUCHED: &str = "no controller has touched it";

fn untouched(case: &Case<'_>) -> Option<Cause> {
    let is_untouched = case.gang.object.get("status").is_empty() && case.gang.pods().next().is_none();
    let has_children = case.gang.groups.iter().any(|group| group.set.is_of_a_jobset() && !group.members.is_empty());
    // It is true of the whole job, and so is said once.
    let is_said = case.causes.iter().any(|(_, cause)| cause.message == UNTOUCHED);
    (is_untouched && !has_children && !is_said && case.has_had_time(case.gang.created)).then(|| {
        let fix = format!("see that the {} controller is running", case.gang.object.get("kind").text());
        Cause::new(CauseKind::Held, State::Stuck, UNTOUCHED, fix)
    })
}
