//! Reports what would keep the scheduler from placing the pods, if the job had every node to itself.

use super::volumes::{self, PREFLIGHT_VOLUMES};
use crate::facts::Facts;
use crate::finding::CauseKind;
use crate::kueue;
use crate::rules::kueue::admission::KUEUE_TOPOLOGY_FIT;
use crate::rules::{Check, not_judged};
use crate::scheduling::{self, Assignment, Cluster};
use crate::workload::{DefaultedPod, Workload};

rules! {
    /// Each pod can be scheduled on some node, and the nodes have room for all the pods that must run at the same time.
    PREFLIGHT_NODES: "preflight/nodes", Warn, needs Cluster, blocks Scheduling by Nodes, in Pod {
        given: "[{kind: Node, metadata: {name: gpu-0}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}]",
        fails: "tolerations: [{key: spot, operator: Exists}]",
        at: "tolerations",
        passes: "tolerations: [{key: gpu, operator: Exists}]",
    }
}

pub(super) fn check(
    check: Check<'_>,
    workload: Workload<'_>,
    pods: &[DefaultedPod<'_>],
    assignment: &Assignment<'_>,
    facts: &Facts<'_>,
) {
    let (check, queue_check) = (check.under(&PREFLIGHT_NODES), check.under(&KUEUE_TOPOLOGY_FIT));
    let Some(cluster) = Cluster::new(facts, check.settings(), check.namespace()) else { return };
    if check.is_off() && queue_check.is_off() && check.under(&PREFLIGHT_VOLUMES).is_off() {
        return;
    }
    let placement = scheduling::place(workload, pods, assignment, &cluster, kueue::topology_bound);
    for obstacle in &placement.scheduler {
        let is_about_a_volume = obstacle.blocks.is_some_and(|blocks| blocks.cause == CauseKind::Volume);
        check.under(if is_about_a_volume { &PREFLIGHT_VOLUMES } else { &PREFLIGHT_NODES }).report(obstacle);
    }
    if placement.scheduler.is_empty() {
        volumes::may_be_placed_apart(check, pods, facts);
    }
    for obstacle in &placement.queue {
        queue_check.report(obstacle);
    }
    for left_out in &placement.not_judged {
        not_judged::report(check, left_out.at, &left_out.problem, &left_out.fix);
    }
}
