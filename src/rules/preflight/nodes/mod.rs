//! Whether the scheduler could place the pods, if the job had every node to itself.

mod capacity;
mod demand;
mod headroom;
mod hosts;
mod judge;
mod no_place;
mod terms;
mod together;
pub mod topology;

use std::collections::BTreeSet;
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
use crate::rules::kueue::Assignment;
use crate::rules::{Check, not_judged};
use crate::text::words::some_of;
use crate::workload::{DefaultedPod, Exclusive, Workload};

rules! {
    /// Some node can take each pod, and the nodes together can take all the pods that are wanted at once.
    PREFLIGHT_NODES: "preflight/nodes", Warn, needs Cluster, blocks Scheduling by Nodes, in Pod {
        given: "[{kind: Node, metadata: {name: gpu-0}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}]",
        fails: "tolerations: [{key: spot, operator: Exists}]",
        at: "tolerations",
        passes: "tolerations: [{key: gpu, operator: Exists}]",
    }
}

/// The sets that would take a job past this many steps over the groups of nodes, or this many label keys, are left out.
const MAX_WORK: usize = 5_000_000;
const MAX_KEYS: usize = 32;

pub struct Obstacle<'a> {
    at: Field<'a>,
    problem: String,
    fix: String,
}

/// One set, with a demand for each choice of flavors that Kueue has for it.
struct Candidate<'a> {
    pod: &'a DefaultedPod<'a>,
    demands: Rc<[Demand<'a>]>,
}

pub(super) fn check<'a>(
    check: Check<'_>,
    workload: Workload<'_>,
    pods: &'a [DefaultedPod<'a>],
    assignment: &'a Assignment<'a>,
    facts: &Facts<'_>,
) {
    let check = check.under(&PREFLIGHT_NODES);
    let Some(fleet) = facts.summary::<Node, Fleet>(Fleet::from_nodes) else { return };
    let settings = &check.settings().preflight;
    let of_karpenter = facts.some::<NodePool>("").map(|(_, pool)| pool);
    let pools: Vec<&NodePool> = of_karpenter.chain(settings.node_pools.iter().map(|pool| &pool.0)).collect();
    // A cluster with no node at all is still being built.
    if (fleet.nodes.is_empty() && pools.is_empty()) || (check.is_off() && check.under(&KUEUE_TOPOLOGY_FIT).is_off()) {
        return;
    }
    let additions = Additions {
        for_extended_resources: settings.extended_resource_toleration.unwrap_or(fleet.provider_hints.is_managed),
        unknown: matches!(assignment, Assignment::Unknown),
    };
    let job_labels: Vec<Option<String>> = pods.iter().map(|pod| job_label(pod, check.namespace())).collect();
    let candidates = candidates(pods, assignment, &job_labels, additions);

    let (candidates, with_many_keys) = within_key_limit(candidates);
    report_left_out(check, &with_many_keys, &format!("the job selects nodes by more than {MAX_KEYS} labels"));
    let grouping = fleet.grouped_by(&keys(&candidates));
    let hosts = grouping.groups.iter().map(Hosts::Nodes).chain(pools.into_iter().map(Hosts::Pool));
    let site = Site { hosts: hosts.filter(|hosts| hosts.count() > 0).collect(), grouping: &grouping };
    let (candidates, too_costly) = within_work_limit(candidates, site.hosts.len());
    report_left_out(check, &too_costly, "the job has too many different sets and terms for a cluster of this size");
    let has_unread_pools =
        fleet.provider_hints.has_karpenter && facts.completeness::<NodePool>("") != Completeness::Known;
    let may_grow = fleet.provider_hints.has_an_autoscaler || has_unread_pools || assignment.may_provision_nodes();
    let may_get_devices_by_claim = facts.kubernetes.is_some_and(|version| version.0 >= 36);
    Judge { check, workload, fleet, site: &site, may_grow, may_get_devices_by_claim }.all(&candidates, pods);
}

fn job_label(pod: &DefaultedPod<'_>, namespace: &str) -> Option<String> {
    matches!(pod.exclusive, Exclusive::ByNodeSelector).then(|| format!("{namespace}_{}", pod.set.last_replica_name()))
}

/// The sets that the default scheduler will be asked to place. Those that repeat one another share their demands.
fn candidates<'a>(
    pods: &'a [DefaultedPod<'a>],
    assignment: &'a Assignment<'a>,
    job_labels: &'a [Option<String>],
    additions: Additions,
) -> Vec<Candidate<'a>> {
    let mut all: Vec<Candidate<'_>> = Vec::new();
    let mut shared: Option<Rc<[Demand<'_>]>> = None;
    for (position, (pod, job_label)) in pods.iter().zip(job_labels).enumerate() {
        let is_plain = job_label.is_none()
            && assignment.choices(position).is_none()
            && pod.set.job_metadata().is_none_or(|job| job.get("annotations").is_empty());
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
    let (mut keys, mut compared_as_numbers) = (Keys::default(), BTreeSet::new());
    for demand in runs(candidates).flat_map(|(demands, _)| demands) {
        for requirement in demand.requirements() {
            let key = requirement.key;
            match requirement.operator {
                "Exists" => keys.topology.push(key),
                "In" | "NotIn" | "DoesNotExist" => {
                    keys.selected.push(key);
                    keys.named.entry(key).or_default().extend(&requirement.values);
                }
                _ => {
                    keys.selected.push(key);
                    compared_as_numbers.insert(key);
                }
            }
        }
        keys.topology.extend(terms::anti_affinities(demand.pod.set).map(|term| term.get("topologyKey").text()));
    }
    keys.named.retain(|key, _| !compared_as_numbers.contains(key));
    for list in [&mut keys.selected, &mut keys.topology] {
        list.sort_unstable();
        list.dedup();
    }
    keys
}

/// The candidates that are judged, and those that are left out.
type Split<'a> = (Vec<Candidate<'a>>, Vec<Candidate<'a>>);

/// Asks `is_judged` about each run in turn.
fn split<'a>(candidates: Vec<Candidate<'a>>, mut is_judged: impl FnMut(&[Candidate<'a>]) -> bool) -> Split<'a> {
    let mut verdicts = Vec::new();
    for (_, run) in runs(&candidates) {
        verdicts.extend(std::iter::repeat_n(is_judged(run), run.len()));
    }
    let mut verdicts = verdicts.into_iter();
    candidates.into_iter().partition(|_| verdicts.next() == Some(true))
}

fn within_key_limit(candidates: Vec<Candidate<'_>>) -> Split<'_> {
    let mut taken = BTreeSet::new();
    split(candidates, |run| {
        let own = keys(run);
        let with_its_own: BTreeSet<&str> = taken.iter().copied().chain(own.selected).chain(own.topology).collect();
        let fits = with_its_own.len() <= MAX_KEYS;
        if fits {
            taken = with_its_own;
        }
        fits
    })
}

fn within_work_limit(candidates: Vec<Candidate<'_>>, groups: usize) -> Split<'_> {
    let (sets, mut left) = (candidates.len(), MAX_WORK);
    split(candidates, |run| {
        let after = left.checked_sub(steps_for_a_group(run, sets).saturating_mul(groups));
        left = after.unwrap_or(left);
        after.is_some()
    })
}

fn steps_for_a_group(run: &[Candidate<'_>], sets: usize) -> usize {
    let Some(Candidate { pod, demands }) = run.first() else { return 0 };
    let weight: usize = demands.iter().map(Demand::weight).sum();
    let spreading = pod.set.pod.get("topologySpreadConstraints").len().saturating_mul(weight.max(sets));
    let repelling = terms::anti_affinities(pod.set).count().saturating_pow(2).saturating_mul(demands.len());
    let alone = 1 + capacity::host_ports(pod.set.pod).count();
    run.len().saturating_mul(spreading.saturating_add(repelling).saturating_add(alone)).saturating_add(weight)
}

fn report_left_out(check: Check<'_>, left_out: &[Candidate<'_>], why: &str) {
    let Some(first) = left_out.first() else { return };
    let names = some_of(left_out.iter().map(|candidate| candidate.pod.set.name));
    let problem = format_args!("the pods of {names} were not checked against the nodes, because {why}");
    not_judged::report(check, first.pod.set.origin, problem, "check them in a smaller job, or with fewer terms");
}
