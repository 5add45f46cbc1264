//! Why Jobs or pods were never made.

use crate::api::{Quantity, SignedDuration, requests};
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::quota_usage::QuotaUsage;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, job_title};
use crate::why::diagnosis::{Cause, Evidence, State};
use crate::why::holders::Pool;
use crate::workload::{DefaultedPod, Defaults, LiveSet};

/// How long a pod may outstay its grace period before that is a fault.
const OVERDUE: SignedDuration = SignedDuration::from_mins(2);

/// Under exclusive placement, JobSet's webhook holds a Job's other pods back until its first has a node.
const HELD_BACK: [&str; 3] = ["leader pod", "follower pod", "does not have topology label"];

pub fn explain(diagnoser: &mut Diagnoser<'_>, group: &LiveSet<'_>) {
    if let Some(pod) = group.live_pods().find(|pod| pod.lacks_its_claim())
        && let Some(event) = diagnoser.events_about(&pod.uid).into_iter().find(|event| event.reason == "FailedBinding")
    {
        let cause = refused(diagnoser, &format!("the claim of {} cannot be made", pod.name), event);
        diagnoser.add(cause, Some(group), Stage::Creation);
    }
    let missing = group.missing_pods();
    if missing == 0 {
        return;
    }
    let lead = match (missing, diagnoser.job.workload.kind.child_labels().is_some()) {
        (1, true) => format!("1 pod of {} cannot be made", group.template.name),
        (_, true) => format!("{missing} pods of {} cannot be made", group.template.name),
        (1, false) => "1 pod cannot be made".to_owned(),
        (_, false) => format!("{missing} pods cannot be made"),
    };
    let cause = match latest_refusal(diagnoser, group) {
        Some(event) => Some(refused(diagnoser, &lead, event)),
        None if diagnoser.predictions.has_any_at(Stage::Creation) => None,
        None => full_quota(diagnoser, group, &lead)
            .or_else(|| lingering(diagnoser, group, &lead))
            .or_else(|| untouched(diagnoser)),
    };
    if let Some(cause) = cause {
        diagnoser.add(cause, Some(group), Stage::Creation);
    }
}

/// A refusal that is older than the Job's newest pod has been overcome.
fn latest_refusal<'a>(diagnoser: &Diagnoser<'a>, group: &LiveSet<'_>) -> Option<&'a Event> {
    let is_refusal = |event: &&Event| {
        event.reason == "FailedCreate" && !HELD_BACK.iter().any(|phrase| event.message.contains(phrase))
    };
    let of_pods = group.jobs.iter().filter(|member| member.missing_pods() > 0).find_map(|member| {
        let newest_pod = member.pods.iter().filter_map(|pod| pod.created).max();
        // The Job controller waits at least this long before it tries again.
        let is_current = |event: &&Event| {
            event.last_seen.zip(newest_pod).is_none_or(|(seen, made)| made.duration_since(seen).as_secs() < 2)
        };
        diagnoser.events_about(&member.job.uid).into_iter().find(is_refusal).filter(is_current)
    });
    let of_jobs =
        || diagnoser.events_about(diagnoser.job.uid).into_iter().find(|event| event.reason.ends_with("CreationFailed"));
    of_pods.or_else(|| (group.missing_jobs() > 0).then(of_jobs).flatten())
}

fn refused(diagnoser: &Diagnoser<'_>, lead: &str, event: &Event) -> Cause {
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
        return over_quota(diagnoser, lead, event);
    } else if says("failed quota") || says("insufficient quota to") {
        (CauseKind::Quota, "a ResourceQuota refuses the template", "set what the refusal asks for")
    } else if says(" per Container ")
        || says(" per Pod ")
        || says(" per PersistentVolumeClaim ")
        || (says(" is invalid") && diagnoser.predictions.has(CauseKind::LimitRange))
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
    Cause::new(kind, State::Stuck, format!("{lead}: {why}"), fix).seen([Evidence::from_event(event)])
}

/// Reads `exceeded quota: NAME, requested: R=1,..., used: R=2,..., limited: R=3,...`.
fn over_quota(diagnoser: &Diagnoser<'_>, lead: &str, event: &Event) -> Cause {
    let after = |label: &str| event.message.split_once(label)?.1.split([',', ' ']).next();
    let amount = |label: &str| {
        after(label)?.split_once('=').and_then(|(resource, amount)| Some((resource, Quantity::parse(amount)?)))
    };
    let (name, asked) = (after("exceeded quota: ").unwrap_or_default(), amount("requested: "));
    let cause = match asked.zip(amount("limited: ")) {
        Some(((resource, asked), (_, limit))) if asked > limit && !diagnoser.predictions.has(CauseKind::Quota) => {
            let message =
                format!("{lead}: each needs {asked} {resource}, and the ResourceQuota {} allows {limit}", Quoted(name));
            Cause::new(CauseKind::Quota, State::Stuck, message, "ask for less, or have the quota raised")
        }
        _ => waiting_for_quota(diagnoser, lead, name, asked.map_or("", |(resource, _)| resource)),
    };
    cause.seen([Evidence::from_event(event)])
}

fn waiting_for_quota(diagnoser: &Diagnoser<'_>, lead: &str, quota: &str, resource: &str) -> Cause {
    let (title, plain) =
        (diagnoser.job.workload.title(), resource.trim_start_matches("requests.").trim_start_matches("limits."));
    let list_shares = || {
        let pods = diagnoser
            .facts
            .some::<JobPod>(diagnoser.namespace)
            .map(|(_, pod)| pod)
            .filter(|pod| !pod.status.phase.is_final());
        let shares = pods.filter_map(|pod| {
            let amount = if plain.ends_with("pods") { Quantity::ONE } else { pod.requests.get(plain)? };
            Some(((diagnoser.namespace, job_title(pod)), amount))
        });
        shares.collect()
    };
    let holders = diagnoser
        .context
        .holders
        .describe(Pool::Namespace(diagnoser.namespace.to_owned()), plain, (diagnoser.namespace, &title), list_shares)
        .filter(|_| !diagnoser.predictions.has(CauseKind::Quota))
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
fn full_quota(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, lead: &str) -> Option<Cause> {
    let mut quotas = diagnoser.facts.some::<QuotaUsage>(diagnoser.namespace).peekable();
    quotas.peek()?;
    let defaults = Defaults::in_namespace(diagnoser.namespace, diagnoser.facts);
    let pod = DefaultedPod::new(group.template, &defaults, diagnoser.facts);
    let limits = requests::peak(group.template.pod, |container| pod.limits_of(container));
    let needed = |resource: &str| match (resource, resource.strip_prefix("limits.")) {
        ("count/jobs.batch", _) => (group.missing_jobs() > 0).then_some(Quantity::ONE),
        ("pods" | "count/pods", _) => Some(Quantity::ONE),
        (_, Some(limited)) => limits.get(limited).copied(),
        (_, None) => pod.requests.get(resource.trim_start_matches("requests.")).copied(),
    };
    quotas.find_map(|(name, quota)| {
        let (resource, hard, used) = quota.hard.iter().find_map(|(resource, hard)| {
            let used = quota.used.get(resource)?;
            (used + needed(resource)? > hard).then_some((resource, hard, used))
        })?;
        let status = Evidence::new("ResourceQuota", name, &format!("{resource}: {used} of {hard} used"));
        Some(waiting_for_quota(diagnoser, lead, name, resource).seen([status]))
    })
}

/// A replacement may wait until the pod before it is gone.
fn lingering(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, lead: &str) -> Option<Cause> {
    let pod = group
        .pods
        .iter()
        .find(|pod| pod.deleted.is_some_and(|due| diagnoser.context.now.duration_since(due) > OVERDUE))?;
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

fn untouched(diagnoser: &Diagnoser<'_>) -> Option<Cause> {
    let is_untouched = diagnoser.job.workload.status().is_empty() && diagnoser.job.pods().next().is_none();
    let has_children = diagnoser.job.jobs().any(|live| live.job.uid != diagnoser.job.uid);
    // It is true of the whole job, and so is said once.
    let is_said = diagnoser.causes.iter().any(|(_, cause)| cause.message == UNTOUCHED);
    (is_untouched && !has_children && !is_said && diagnoser.has_had_time(diagnoser.job.created)).then(|| {
        let fix = format!("see that the {} controller is running", diagnoser.job.workload.kind.api().name);
        Cause::new(CauseKind::Held, State::Stuck, UNTOUCHED, fix)
    })
}
