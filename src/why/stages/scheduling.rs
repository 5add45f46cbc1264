//! Why the scheduler finds no node, and whether anything can change that.

use super::autoscaler::{self, Decision};
use super::device_claims::lacks_a_device_class;
use super::volumes::waits_for_a_claim;
use crate::api::Timestamp;
use crate::finding::{CauseKind, Stage};
use crate::scheduling::may_add_nodes;
use crate::why::diagnoser::{Diagnoser, PodGroup, group_by};
use crate::why::diagnosis::{Evidence, State};
use crate::why::holders::Pool;
use crate::why::observation::Observation;
use crate::why::occupancy::{Excluded, Exclusion, PodOwner, PodShape, RoomForecast};
use crate::why::patience;
use crate::workload::LiveSet;

/// The scheduler's reasons that pass when other pods end, and what the pod then waits for.
const PASSING: [(&str, &str); 8] = [
    ("cannot allocate all claims", "the devices that it claims are in use"),
    ("Insufficient ", "no node has enough free resources"),
    ("Too many pods", "every node is at its limit of pods"),
    ("free ports", "its host port is taken on every node"),
    ("anti-affinity", "it must keep away from pods that are on every node"),
    ("exceed max volume count", "every node is at its limit of volumes"),
    ("ReadWriteOncePod", "another pod uses its ReadWriteOncePod claim"),
    ("topology spread constraints", "its pods must stay evenly spread"),
];

/// Pods that the scheduler has turned down.
struct Unschedulable<'a> {
    diagnoser: Diagnoser<'a>,
    pods: PodGroup<'a>,
    /// Why each node was ruled out, in the scheduler's words.
    reasons: &'a str,
    /// Whether evicting pods could help, in the scheduler's words.
    preemption: &'a str,
    since: Option<Timestamp>,
    /// Other pods of their set have a node.
    has_placed_siblings: bool,
}

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let unschedulable =
        set.live_pods().filter(|pod| pod.is_unschedulable() && !waits_for_a_claim(pod) && !lacks_a_device_class(pod));
    let has_placed_siblings = set.live_pods().any(|pod| pod.node.is_some());
    let mut observations: Vec<Observation> = Vec::new();
    for pods in group_by(unschedulable, |pod| (pod.placement.as_deref(), pod.status.is_nominated)) {
        let Some(condition) = &pods.first.status.unschedulable else { continue };
        let (reasons, preemption) = condition.message.split_once("preemption:").unwrap_or((&condition.message, ""));
        let since = condition.since.max(pods.first.created);
        let observation = Unschedulable { diagnoser, pods, reasons, preemption, since, has_placed_siblings }.explain();
        // Replicas that were sent to different racks are held up alike.
        if !observations.iter().any(|known| known.state == observation.state && known.reason == observation.reason) {
            observations.push(observation.seen([Evidence::new(
                "Pod",
                &pods.first.name,
                &format!("FailedScheduling: {}", condition.message),
            )]));
        }
    }
    observations
}

impl Unschedulable<'_> {
    fn observe(&self, state: State) -> Observation {
        Observation::new(
            CauseKind::Nodes,
            Stage::Scheduling,
            state,
            format!("{} cannot be scheduled", self.pods.subject()),
        )
    }

    fn explain(&self) -> Observation {
        let (diagnoser, pod) = (self.diagnoser, self.pods.first);
        if pod.status.is_nominated {
            return self
                .observe(State::Waiting)
                .because("other pods are being preempted to make room")
                .fix("wait for them to end")
                .proven_wait();
        }
        let decision = autoscaler::latest(diagnoser, pod);
        let said = decision.iter().flat_map(|(_, events)| events).map(|event| Evidence::from_event(event));
        if let Some((Decision::AddsANode, events)) = &decision
            && !diagnoser.has_run_out(patience::NEW_NODE, events.last().and_then(|event| event.last_seen))
        {
            return self
                .observe(State::Waiting)
                .because("the autoscaler is adding a node")
                .fix("wait for the node")
                .seen(said)
                .proven_wait();
        }
        let decision_kind = decision.as_ref().map(|(decision, _)| *decision);

        let occupancy = diagnoser.context.occupancy();
        let found = occupancy.and_then(|occupancy| Some((occupancy, occupancy.find(diagnoser.namespace, pod)?)));
        let Some((occupancy, (position, tenant))) = found else {
            return self.by_the_schedulers_words(None, decision_kind).seen(said);
        };
        let shape = occupancy.shape(position);
        let observation = match occupancy.outlook(position, tenant) {
            RoomForecast::Fits => return self.by_the_schedulers_words(Some(position), decision_kind).seen(said),
            // The scheduler sees nodes that are not in the facts.
            RoomForecast::NoRoom { .. } if shape.selects_nothing() && self.has_busy_nodes() => {
                return self.by_the_schedulers_words(None, decision_kind).seen(said).proven_wait();
            }
            RoomForecast::NoRoom { needed, fitting } => self.no_room(shape, needed, fitting),
            RoomForecast::Blocked { others, is_mutual } => self.blocked(tenant, &others, is_mutual),
        };
        self.unless_nodes_come(observation, &shape.excluded, decision_kind).seen(said)
    }

    /// Whether some node is ruled out only by the pods that are on it. The scheduler says so where it looked for victims.
    fn has_busy_nodes(&self) -> bool {
        // Preemption never frees a device claim, so there it says nothing.
        if self.reasons.contains(PASSING[0].0) {
            return true;
        }
        match self.preemption.split_once("available:") {
            Some((_, verdicts)) => verdicts.split(',').any(|verdict| !verdict.contains("Preemption is not helpful")),
            None => PASSING.iter().any(|(phrase, _)| self.reasons.contains(phrase)),
        }
    }

    /// As far as jobgate can count, the pods fit. `shape` is their position in the occupancy.
    fn by_the_schedulers_words(&self, shape: Option<usize>, decision: Option<Decision>) -> Observation {
        let has_own_words = self.pods.first.scheduler != "default-scheduler";
        if !self.has_busy_nodes() && !has_own_words {
            let state = self.diagnoser.starting_or_stuck(patience::UNCHECKED_REFUSAL, self.since);
            let refused = self
                .observe(state)
                .fix("change what the scheduler names, or ask an admin for a node that suits the pods");
            return self.unless_nodes_come(refused, &[], decision);
        }
        let occupancy = self.diagnoser.context.occupancy();
        if self.reasons.contains("free ports")
            && occupancy.zip(shape).is_some_and(|(all, own)| all.has_only_daemons(own))
        {
            let refused = self
                .observe(self.diagnoser.starting_or_stuck(patience::UNCHECKED_REFUSAL, self.since))
                .because("its host port is taken on every node, and only DaemonSets run there")
                .fix("use another hostPort, or remove it");
            return self.unless_nodes_come(refused, &[], decision);
        }
        let short = self.reasons.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
        let resource =
            short.map(|resource| resource.trim_end_matches('.')).min_by_key(|resource| !resource.contains('/'));
        let requested = resource.and_then(|resource| Some((resource, self.pods.first.requests.get(resource)?)));
        let claims_devices = self.reasons.contains(PASSING[0].0);
        let what = match (requested, PASSING.iter().find(|(phrase, _)| self.reasons.contains(phrase))) {
            (Some((resource, amount)), _) => format!("no node has {amount} free {resource}"),
            (None, Some((_, what))) => (*what).to_owned(),
            (None, None) => format!("the scheduler {} has not found room yet", self.pods.first.scheduler),
        };
        let holders = shape
            .and_then(|shape| self.holders(shape, resource.unwrap_or("pods"), claims_devices && resource.is_none()));
        let reason = match holders {
            Some(holders) if resource.is_some() => format!("{what}; it is {holders}"),
            Some(holders) => format!("{what}; its nodes are {holders}"),
            None => what,
        };
        self.observe(State::Waiting)
            .because(reason)
            .fix("wait for other pods to end, request less, or ask an admin for more nodes")
    }

    fn holders(&self, shape: usize, resource: &str, only_with_devices: bool) -> Option<String> {
        let Diagnoser { context, namespace, job, .. } = self.diagnoser;
        let occupancy = context.occupancy()?;
        let list_shares = || occupancy.shares(shape, resource, only_with_devices);
        context.holders.describe(Pool::Nodes(shape), resource, (namespace, &job.title_as_holder()), list_shares)
    }

    fn no_room(&self, shape: &PodShape, needed: i64, fitting: i64) -> Observation {
        let reason = match (needed, fitting) {
            _ if shape.selects_nothing() => "no node has the labels that it selects".to_owned(),
            (1, _) | (_, 0) => "no node that it may use would have room, even if every other job ended".to_owned(),
            _ => format!(
                "{needed} more must run at once, and its nodes would hold only {fitting} more, even if every other job ended"
            ),
        };
        let fix = if shape.selects_nothing() {
            "correct the nodeSelector or the node affinity, or ask an admin for such a node"
        } else if fitting > 0 || self.has_placed_siblings {
            "request less, run fewer pods, or ask an admin for more nodes"
        } else {
            "request less for each pod, or ask an admin for a node that can hold one"
        };
        let mut observation = self.observe(State::Stuck).because(reason).fix(fix);
        // A node that was taken away says more than one that was never meant for these pods.
        let by_rank = |exclusion: &&Exclusion| match &exclusion.reason {
            Excluded::Down => 0,
            Excluded::Tainted(taint) if taint.is_cordon() => 1,
            Excluded::NotReady(_) => 2,
            Excluded::Tainted(_) => 3,
            Excluded::NoDevices(_) => 4,
        };
        let Some(Exclusion { node, reason }) = shape.excluded.iter().min_by_key(by_rank).filter(|it| by_rank(it) < 4)
        else {
            if let Some(node) = &shape.taken_by_daemons {
                observation.remark = format!("DaemonSets, which never end, take part of the node {node}");
            }
            return observation;
        };
        let (what, fix) = match reason {
            Excluded::Tainted(taint) if taint.is_cordon() => ("is cordoned".to_owned(), "uncordon"),
            Excluded::Tainted(taint) => (format!("has the taint {}", taint.key), "remove the taint from"),
            _ => ("is not ready".to_owned(), "repair or replace"),
        };
        if matches!(reason, Excluded::Down) {
            observation.kind = CauseKind::NodeFailure;
        }
        observation.remark = format!("the node {node} would suit it, but {what}");
        observation.fix(format!("ask an admin to {fix} {node}, or request less"))
    }

    fn blocked(&self, own: &PodOwner, others: &[&PodOwner], is_mutual: bool) -> Observation {
        let name = |tenant: &PodOwner| self.diagnoser.name_other_job(&tenant.namespace, &tenant.title);
        let names = others.iter().map(|other| name(other)).collect::<Vec<_>>().join(", ");
        let involved = || others.iter().copied().chain([own]);
        let is_settled =
            self.diagnoser.has_run_out(patience::DEADLOCK, involved().filter_map(|it| it.last_change).max());
        let state = if is_settled { State::Stuck } else { State::Waiting };
        let (newest, reason) = if is_mutual {
            let newest = involved().max_by_key(|tenant| (tenant.created, &tenant.title));
            (
                newest,
                format!("this job and {names} are each half started, and each holds nodes that the other waits for"),
            )
        } else {
            (
                others.first().copied(),
                format!(
                    "the room that it needs is held by {names}, which {} half started and cannot finish",
                    if others.len() == 1 { "is" } else { "are" }
                ),
            )
        };
        let victim = newest.map(name).unwrap_or_default();
        let fix = format!(
            "suspend or delete {victim}, which loses its pods' logs and local files; a Kueue queue starts a job only when all of it fits"
        );
        let kind = if is_mutual { CauseKind::Deadlock } else { CauseKind::Nodes };
        Observation { kind, ..self.observe(state) }.because(reason).fix(fix)
    }

    /// What would be stuck is only slow while a node is joining or can still be added.
    fn unless_nodes_come(&self, stuck: Observation, excluded: &[Exclusion], decision: Option<Decision>) -> Observation {
        let diagnoser = self.diagnoser;
        let is_joining = |exclusion: &&Exclusion| match exclusion.reason {
            Excluded::NotReady(since) => !diagnoser.has_run_out(patience::NEW_NODE, since.max(self.since)),
            Excluded::NoDevices(created) => created.is_some() && !diagnoser.has_run_out(patience::NEW_NODE, created),
            Excluded::Tainted(_) | Excluded::Down => false,
        };
        if let Some(Exclusion { node, .. }) = excluded.iter().find(is_joining) {
            return self
                .observe(State::Waiting)
                .because(format!("the node {node} suits it, and is not ready yet"))
                .fix("wait for the node")
                .proven_wait();
        }
        let (patience, remark) = match decision {
            Some(Decision::Failed) => (patience::NEW_NODE, "the autoscaler tried to add a node, and failed"),
            Some(Decision::AddsANode) => (patience::NEW_NODE, "the node that the autoscaler asked for has not come"),
            Some(Decision::Declined) => (patience::UNCHECKED_REFUSAL, "the autoscaler cannot add a node that suits it"),
            None if may_add_nodes(diagnoser.facts, diagnoser.context.settings) => {
                (patience::NEW_NODE, "no autoscaler has added a node yet")
            }
            None => return stuck,
        };
        let state = diagnoser.starting_or_stuck(patience, self.since).max(stuck.state);
        let fix = match (decision, state) {
            (None, State::Starting) => "wait for the autoscaler".to_owned(),
            (Some(Decision::Failed | Decision::AddsANode), _) => {
                "ask an admin to look at the cloud's quota and capacity for these nodes".to_owned()
            }
            _ => stuck.fix.clone(),
        };
        let remark = if stuck.remark.is_empty() { remark.to_owned() } else { format!("{}; {remark}", stuck.remark) };
        Observation { state, remark, fix, ..stuck }
    }
}
