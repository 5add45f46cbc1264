//! Whether the scheduler could place the pods, if the job had every node to itself.

mod capacity;
mod demand;
mod hosts;
mod judge;
mod no_place;
mod terms;
mod together;
pub mod topology;

use std::rc::Rc;

use self::demand::{Additions, Demand};
use self::hosts::{Hosts, Site};
use self::judge::Judge;
use self::topology::KUEUE_TOPOLOGY_FIT;
use crate::document::Field;
use crate::facts::fleet::{Fleet, Keys};
use crate::facts::node::Node;
use crate::facts::node_pool::NodePool;
use crate::facts::{Completeness, Facts};
use crate::rules::Check;
use crate::rules::kueue::Assignment;
use crate::workload::{CompletedPod, Exclusive, Workload};

rules! {
    /// Some node can take each pod, and the nodes together can take all the pods that are wanted at once.
    PREFLIGHT_NODES: "preflight/nodes", Warn, needs Cluster, in Pod {
        given: "[{kind: Node, metadata: {name: gpu-0}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}]",
        fails: "tolerations: [{key: spot, operator: Exists}]",
        at: "tolerations",
        passes: "tolerations: [{key: gpu, operator: Exists}]",
    }
}

/// Past this many steps over the groups of nodes, or this many label keys, the nodes are not checked.
const MAX_WORK: usize = 1_000_000;
const MAX_KEYS: usize = 32;

pub struct Obstacle<'a> {
    at: Field<'a>,
    problem: String,
    fix: String,
}

/// One set, with a demand for each choice of flavors that Kueue has for it.
struct Candidate<'a> {
    pod: &'a CompletedPod<'a>,
    demands: Rc<[Demand<'a>]>,
}

pub(super) fn check<'a>(
    check: Check<'_>,
    workload: Workload<'_>,
    pods: &'a [CompletedPod<'a>],
    assignment: &'a Assignment<'a>,
    facts: &Facts<'_>,
) {
    let check = check.under(&PREFLIGHT_NODES);
    let Some(fleet) = facts.summary::<Node, Fleet>(Fleet::of) else { return };
    let settings = &check.settings().preflight;
    let of_karpenter = facts.some::<NodePool>("").map(|(_, pool)| pool);
    let pools: Vec<&NodePool> = of_karpenter.chain(settings.node_pools.iter().map(|pool| &pool.0)).collect();
    // A cluster with no node at all is still being built.
    if (fleet.nodes.is_empty() && pools.is_empty()) || (check.is_off() && check.under(&KUEUE_TOPOLOGY_FIT).is_off()) {
        return;
    }
    let additions = Additions {
        for_extended_resources: settings.extended_resource_toleration.unwrap_or(fleet.signs.is_managed),
        unknown: matches!(assignment, Assignment::Unknown),
    };
    let job_labels: Vec<Option<String>> = pods.iter().map(|pod| job_label(pod, check.namespace())).collect();
    let candidates = candidates(pods, assignment, &job_labels, additions);

    let keys = keys(&candidates);
    if keys.selected.len() + keys.topology.len() > MAX_KEYS {
        return;
    }
    let grouping = fleet.grouped_by(&keys);
    let hosts = grouping.groups.iter().map(Hosts::Nodes).chain(pools.into_iter().map(Hosts::Pool));
    let site = Site { hosts: hosts.filter(|hosts| hosts.count() > 0).collect(), grouping: &grouping };
    if work(&candidates).saturating_mul(site.hosts.len()) > MAX_WORK {
        return;
    }
    let has_unread_pools = fleet.signs.has_karpenter && facts.completeness::<NodePool>("") != Completeness::Known;
    let may_grow = fleet.signs.has_an_autoscaler || has_unread_pools || assignment.may_provision_nodes();
    let may_get_devices_by_claim = facts.kubernetes.is_some_and(|version| version.0 >= 36);
    Judge { check, workload, fleet, site: &site, may_grow, may_get_devices_by_claim }.all(&candidates, pods);
}

fn job_label(pod: &CompletedPod<'_>, namespace: &str) -> Option<String> {
    matches!(pod.exclusive, Exclusive::ByNodeSelector).then(|| format!("{namespace}_{}", pod.set.last_job_name()))
}

/// The sets that the default scheduler will be asked to place. Those that repeat one another share their demands.
fn candidates<'a>(
    pods: &'a [CompletedPod<'a>],
    assignment: &'a Assignment<'a>,
    job_labels: &'a [Option<String>],
    additions: Additions,
) -> Vec<Candidate<'a>> {
    let mut all: Vec<Candidate<'_>> = Vec::new();
    let mut shared: Option<Rc<[Demand<'_>]>> = None;
    for (position, (pod, job_label)) in pods.iter().zip(job_labels).enumerate() {
        let is_plain = job_label.is_none()
            && assignment.choices(position).is_none()
            && pod.set.job_metadata.get("annotations").is_empty();
        let reusable = shared.take().filter(|_| pod.repeats && is_plain);
        if pod.count == 0 || pod.set.pod.get("schedulerName").text_or("default-scheduler") != "default-scheduler" {
            continue;
        }
        let demand = |choice| Demand::of(pod, choice, job_label.as_deref(), additions);
        let demands = reusable.unwrap_or_else(|| match assignment.choices(position) {
            Some(choices) => choices.iter().map(|choice| demand(Some(choice))).collect(),
            None => Rc::new([demand(None)]),
        });
        shared = is_plain.then(|| Rc::clone(&demands));
        all.push(Candidate { pod, demands });
    }
    all
}

/// Each run of candidates that share their demands.
fn runs<'c, 'a>(candidates: &'c [Candidate<'a>]) -> impl Iterator<Item = (&'c [Demand<'a>], &'c [Candidate<'a>])> {
    let runs = candidates.chunk_by(|one, next| Rc::ptr_eq(&one.demands, &next.demands));
    runs.filter_map(|run| Some((&*run.first()?.demands, run)))
}

fn keys<'a>(candidates: &[Candidate<'a>]) -> Keys<'a> {
    let mut keys = Keys::default();
    for demand in runs(candidates).flat_map(|(demands, _)| demands) {
        keys.selected.extend(demand.selected_keys());
        keys.topology.extend(demand.present_keys());
        keys.topology.extend(terms::anti_affinities(demand.pod.set).map(|term| term.get("topologyKey").text()));
    }
    for list in [&mut keys.selected, &mut keys.topology] {
        list.sort_unstable();
        list.dedup();
    }
    keys
}

fn work(candidates: &[Candidate<'_>]) -> usize {
    let of_run = |(demands, run): (&[Demand<'_>], &[Candidate<'_>])| {
        let weight: usize = demands.iter().map(Demand::weight).sum();
        let spec = run.first().map(|first| first.pod.set.pod);
        let terms = spec.map_or(0, |spec| spec.get("topologySpreadConstraints").len() * weight.max(candidates.len()));
        let repelling = run.first().map_or(0, |first| terms::anti_affinities(first.pod.set).count());
        weight + run.len() * (1 + terms + repelling)
    };
    runs(candidates).map(of_run).sum()
}
