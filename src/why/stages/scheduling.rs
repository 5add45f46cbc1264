//! Why pods have no node.

use crate::api::Quantity;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::node::Node;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, SCALE_UP, alike, job_title, pods_that};
use crate::why::diagnosis::{Cause, Evidence, State};
use crate::why::holders::Pool;
use crate::workload::LiveSet;

/// The scheduler's reasons that pass when other pods end.
const PASSING: [&str; 6] = [
    "Insufficient ",
    "Too many pods",
    "free ports",
    "anti-affinity",
    "exceed max volume count",
    "cannot allocate all claims",
];

pub fn explain(diagnoser: &mut Diagnoser<'_>, group: &LiveSet<'_>) {
    let waiting = group.live_pods().filter(|pod| pod.node.is_none() && !pod.lacks_its_claim());
    for pods in alike(waiting, |pod| (pod.gates.first().cloned(), pod.status.unschedulable.is_some())) {
        let Some(first) = pods.first() else { continue };
        let cause = match &first.status.unschedulable {
            _ if !first.gates.is_empty() => gated(diagnoser, group, first, &pods),
            Some(condition) => Some(no_place(diagnoser, group, first, &pods, &condition.message)),
            None => unseen(diagnoser, group, first, &pods),
        };
        if let Some(cause) = cause {
            diagnoser.add(cause, Some(group), Stage::Scheduling);
        }
    }
}

fn gated(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, first: &JobPod, pods: &[&JobPod]) -> Option<Cause> {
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
    diagnoser.has_had_time(first.created).then(|| cause.at(group.template.pod.get("schedulingGates")))
}

fn unseen(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, first: &JobPod, pods: &[&JobPod]) -> Option<Cause> {
    let is_overdue = if first.scheduler == "default-scheduler" {
        diagnoser.is_long_past(first.created)
    } else {
        diagnoser.has_had_time(first.created)
    };
    let message = format!(
        "{} left to the scheduler {}, which has not looked at them",
        pods_that(pods, "is", "are"),
        Quoted(&first.scheduler)
    );
    let cause = Cause::new(CauseKind::Held, State::Stuck, message, "run that scheduler, or name another");
    is_overdue.then(|| cause.at(group.template.pod.get("schedulerName")))
}

fn no_place(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, first: &JobPod, pods: &[&JobPod], said: &str) -> Cause {
    let events = diagnoser.events_about(&first.uid);
    let of_event =
        events.iter().find(|event| event.reason == "FailedScheduling").map(|event| Evidence::from_event(event));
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
        let has_failed =
            diagnoser.facts.some::<Event>(diagnoser.namespace).any(|(_, event)| event.reason == "ProvisioningFailed");
        let is_brief = says("unbound")
            && !has_failed
            && !diagnoser.predictions.has(CauseKind::Reference)
            && !diagnoser.is_long_past(first.created);
        let message = format!("{lead}: a claim is missing or has no volume");
        Cause::new(
            CauseKind::Reference,
            if is_brief { State::Starting } else { State::Stuck },
            message,
            "create the claim, or see its Events",
        )
    } else if let Some(event) = events.iter().find(|event| SCALE_UP.contains(&event.reason.as_str())) {
        let message = format!("{lead} yet, and the autoscaler is adding a node");
        Cause::new(CauseKind::Nodes, State::Waiting, message, "wait for it").seen([Evidence::from_event(event)])
    } else if first.status.is_nominated {
        Cause::new(
            CauseKind::Nodes,
            State::Waiting,
            format!("{lead} yet, and other pods are making way"),
            "wait for them to end",
        )
    } else if can_pass(reasons, preemption) || first.scheduler != "default-scheduler" {
        let holders = holders(diagnoser, group, reasons).filter(|_| !diagnoser.predictions.has(CauseKind::Nodes));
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
fn holders(diagnoser: &Diagnoser<'_>, group: &LiveSet<'_>, reasons: &str) -> Option<String> {
    let short = reasons.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let resource = short.map(|resource| resource.trim_end_matches('.')).max_by_key(|resource| resource.contains('/'));
    let resource = resource.or(reasons.contains("Too many pods").then_some("pods"))?;
    let is_selected = |name: &str| {
        let node = diagnoser.facts.get::<Node>("", name).present();
        node.is_none_or(|node| {
            group
                .template
                .pod
                .get("nodeSelector")
                .fields()
                .all(|entry| node.labels.get(entry.key()) == Some(entry.text()))
        })
    };
    let list_shares = || {
        let mut shares = Vec::new();
        for (namespace, pod) in diagnoser.facts.everywhere::<JobPod>().filter(|(_, pod)| pod.holds_a_node()) {
            let amount = if resource == "pods" { Some(Quantity::ONE) } else { pod.requests.get(resource) };
            let amount = amount.filter(|_| pod.node.as_deref().is_some_and(is_selected));
            shares.extend(amount.map(|amount| ((namespace, job_title(pod)), amount)));
        }
        shares
    };
    let selector = group.template.pod.get("nodeSelector").fields();
    let pool = Pool::Nodes(selector.map(|entry| (entry.key().to_owned(), entry.text().to_owned())).collect());
    let holders = diagnoser.context.holders.describe(
        pool,
        resource,
        (diagnoser.namespace, &diagnoser.job.workload.title()),
        list_shares,
    );
    Some(holders.map_or(resource.to_owned(), |holders| format!("{resource}, {holders}")))
}
