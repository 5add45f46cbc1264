//! Why pods have no node.

use super::answer::{Cause, CauseKind, Evidence, State};
use super::case::{Case, alike, pods_that};
use super::gang::{Group, Stage};
use super::holders::Pool;
use super::records::{Event, Pod};
use crate::api::Quantity;
use crate::facts::node::Node;
use crate::text::words::Quoted;

/// The scheduler's reasons that pass when other pods end.
const PASSING: [&str; 6] = [
    "Insufficient ",
    "Too many pods",
    "free ports",
    "anti-affinity",
    "exceed max volume count",
    "cannot allocate all claims",
];

pub fn explain(case: &mut Case<'_>, group: &Group<'_>) {
    let waiting = group.live_pods().filter(|pod| pod.node.is_none() && !pod.lacks_its_claim());
    for pods in alike(waiting, |pod| (pod.gates.first().cloned(), pod.unscheduled.is_some())) {
        let Some(first) = pods.first() else { continue };
        let cause = match &first.unscheduled {
            _ if !first.gates.is_empty() => gated(case, group, first, &pods),
            Some(condition) => Some(no_place(case, group, first, &pods, &condition.message)),
            None => unseen(case, group, first, &pods),
        };
        if let Some(cause) = cause {
            case.add(cause, Some(group), Stage::Scheduling);
        }
    }
}

fn gated(case: &Case<'_>, group: &Group<'_>, first: &Pod, pods: &[&Pod]) -> Option<Cause> {
    let gate = first.gates.iter().min_by_key(|gate| gate.starts_with("kueue.x-k8s.io/"))?;
    let message = format!("{} behind the scheduling gate {}", pods_that(pods, "is", "are"), Quoted(gate));
    if gate.starts_with("kueue.x-k8s.io/") {
        return Some(Cause::new(CauseKind::Kueue, State::Waiting, message, "wait for Kueue to lift it"));
    }
    let cause = Cause::new(
        CauseKind::Held,
        State::Stuck,
        message,
        "have the gate's controller lift it, or make the job again without it",
    );
    case.has_had_time(first.created).then(|| cause.at(group.set.pod.get("schedulingGates")))
}

fn unseen(case: &Case<'_>, group: &Group<'_>, first: &Pod, pods: &[&Pod]) -> Option<Cause> {
    let is_overdue = if first.scheduler == "default-scheduler" {
        case.is_long_past(first.created)
    } else {
        case.has_had_time(first.created)
    };
    let message = format!(
        "{} left to the scheduler {}, which has not looked at them",
        pods_that(pods, "is", "are"),
        Quoted(&first.scheduler)
    );
    let cause = Cause::new(CauseKind::Held, State::Stuck, message, "run that scheduler, or name another");
    is_overdue.then(|| cause.at(group.set.pod.get("schedulerName")))
}

fn no_place(case: &Case<'_>, group: &Group<'_>, first: &Pod, pods: &[&Pod], said: &str) -> Cause {
    let events = case.gang.namespace.events_of(&first.uid);
    let of_event = events.iter().find(|event| event.reason == "FailedScheduling").map(|event| event.evidence());
    let evidence = of_event.unwrap_or_else(|| Evidence::new("Pod", &first.name, said));
    let lead = format!("{} no place", pods_that(pods, "has", "have"));
    let (reasons, preemption) = said.split_once("preemption:").unwrap_or((said, ""));
    let says = |phrase: &str| reasons.contains(phrase);

    let cause = if says("PersistentVolumeClaim")
        || says("persistentvolumeclaim")
        || says("resourceclaim")
        || says("ResourceClaim")
    {
        // A claim is unbound for a moment while its volume is made.
        let has_failed = case.gang.namespace.has_failed_to_provision;
        let is_brief = says("unbound")
            && !has_failed
            && !case.foreseen.has(CauseKind::Reference)
            && !case.is_long_past(first.created);
        let message = format!("{lead}: a claim is missing or has no volume");
        Cause::new(
            CauseKind::Reference,
            if is_brief { State::Starting } else { State::Stuck },
            message,
            "create the claim, or see its Events",
        )
    } else if let Some(event) = events.iter().find(|event| Event::SCALE_UP.contains(&event.reason.as_str())) {
        let message = format!("{lead} yet, and the autoscaler is adding a node");
        Cause::new(CauseKind::Nodes, State::Waiting, message, "wait for it").seen([event.evidence()])
    } else if first.is_nominated {
        Cause::new(
            CauseKind::Nodes,
            State::Waiting,
            format!("{lead} yet, and other pods are making way"),
            "wait for them to end",
        )
    } else if can_pass(reasons, preemption) || first.scheduler != "default-scheduler" {
        let holders = holders(case, group, reasons).filter(|_| !case.foreseen.has(CauseKind::Nodes));
        let message = holders.map_or(lead.clone(), |holders| format!("{lead} for want of {holders}"));
        Cause::new(CauseKind::Nodes, State::Waiting, message, "wait for other pods to end, ask for less, or add nodes")
    } else {
        let fix = "change the pods' selector, tolerations or size to suit a node, or add one";
        Cause::new(CauseKind::Nodes, State::Stuck, lead, fix)
    };
    cause.seen([evidence])
}

/// Whether some node is ruled out only by the pods that are on it. The scheduler says so where it looked for victims.
fn can_pass(reasons: &str, preemption: &str) -> bool {
    let mut verdicts = preemption.split_once("available:").map(|(_, verdicts)| verdicts.split(','));
    match &mut verdicts {
        Some(verdicts) => verdicts.any(|verdict| !verdict.contains("Preemption is not helpful")),
        None => PASSING.iter().any(|phrase| reasons.contains(phrase)),
    }
}

/// The resource that is short, and who has it on the nodes that these pods select.
fn holders(case: &Case<'_>, group: &Group<'_>, reasons: &str) -> Option<String> {
    let short = reasons.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let resource = short.map(|resource| resource.trim_end_matches('.')).max_by_key(|resource| resource.contains('/'));
    let resource = resource.or(reasons.contains("Too many pods").then_some("pods"))?;
    let is_selected = |name: &str| {
        let node = case.facts.get::<Node>("", name).present();
        node.is_none_or(|node| {
            group.set.pod.get("nodeSelector").fields().all(|entry| node.labels.get(entry.key()) == Some(entry.text()))
        })
    };
    let list_shares = || {
        let mut shares = Vec::new();
        for (name, namespace) in &case.inquiry.records.namespaces {
            for pod in namespace.pods.values().flatten().filter(|pod| pod.holds_a_node()) {
                let amount = if resource == "pods" { Some(Quantity::ONE) } else { pod.requests.get(resource) };
                let amount = amount.filter(|_| pod.node.as_deref().is_some_and(is_selected));
                shares.extend(amount.map(|amount| ((name.as_str(), pod.owner.as_str()), amount)));
            }
        }
        shares
    };
    let selector = group.set.pod.get("nodeSelector").fields();
    let pool = Pool::Nodes(selector.map(|entry| (entry.key().to_owned(), entry.text().to_owned())).collect());
    let holders = case.inquiry.holders.describe(pool, resource, (case.namespace, &case.gang.title()), list_shares);
    Some(holders.map_or(resource.to_owned(), |holders| format!("{resource}, {holders}")))
}
