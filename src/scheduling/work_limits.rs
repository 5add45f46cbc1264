//! How much work one job may cause. The sets that would take it past a limit are left out, and that is said.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::filter_chain::FilterChain;
use super::obstacle::Obstacle;
use super::pod_terms::anti_affinities;
use super::sets::IdenticalSets;
use crate::api::pod_spec;
use crate::facts::fleet::Keys;
use crate::text::words::some_of;

const MAX_LABEL_KEYS: usize = 32;
/// Steps over the classes of nodes.
const MAX_STEPS: usize = 5_000_000;

/// The node labels that the sets read.
pub fn label_keys<'a>(sets: &[IdenticalSets<'a>]) -> Keys<'a> {
    let (mut keys, mut compared_as_numbers) = (Keys::default(), BTreeSet::new());
    for chain in sets.iter().flat_map(|sets| &sets.chains) {
        for requirement in chain.requirements() {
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
        for counts in chain.filters.iter().filter_map(|filter| filter.node_counts()) {
            if !keys.counts.iter().any(|known| Arc::ptr_eq(known, counts)) {
                keys.counts.push(Arc::clone(counts));
            }
        }
        keys.topology.extend(anti_affinities(chain.demand.pod.set).map(|term| term.get("topologyKey").text()));
    }
    keys.named.retain(|key, _| !compared_as_numbers.contains(key));
    for list in [&mut keys.selected, &mut keys.topology] {
        list.sort_unstable();
        list.dedup();
    }
    keys
}

pub fn drop_past_key_limit<'a>(all: &mut Vec<IdenticalSets<'a>>) -> Option<Obstacle<'a>> {
    let mut taken = BTreeSet::new();
    let is_past_limit = |sets: &mut IdenticalSets<'a>| {
        let own = label_keys(std::slice::from_ref(sets));
        let with_its_own: BTreeSet<&str> = taken.iter().copied().chain(own.selected).chain(own.topology).collect();
        if with_its_own.len() > MAX_LABEL_KEYS {
            return true;
        }
        taken = with_its_own;
        false
    };
    let dropped: Vec<_> = all.extract_if(.., is_past_limit).collect();
    left_out(&dropped, format_args!("the job selects nodes by more than {MAX_LABEL_KEYS} labels"))
}

pub fn drop_past_work_limit<'a>(all: &mut Vec<IdenticalSets<'a>>, node_classes: usize) -> Option<Obstacle<'a>> {
    let set_count = all.iter().map(|sets| sets.pods.len()).sum();
    let mut steps_left = MAX_STEPS;
    let is_past_limit = |sets: &mut IdenticalSets<'a>| {
        let steps = steps_for_a_class(sets, set_count).saturating_mul(node_classes);
        if steps > steps_left {
            return true;
        }
        steps_left -= steps;
        false
    };
    let dropped: Vec<_> = all.extract_if(.., is_past_limit).collect();
    left_out(
        &dropped,
        format_args!("the job has too many different pod sets and affinity terms for a cluster of this size"),
    )
}

fn steps_for_a_class(sets: &IdenticalSets<'_>, set_count: usize) -> usize {
    let Some(pod) = sets.pods.first() else { return 0 };
    let filtering: usize = sets.chains.iter().map(FilterChain::cost).sum();
    let spreading = pod.set.pod.get("topologySpreadConstraints").len().saturating_mul(filtering.max(set_count));
    let repelling = anti_affinities(pod.set).count().saturating_pow(2).saturating_mul(sets.chains.len());
    let counting = 1 + pod_spec::host_ports(pod.set.pod).count();
    let for_each_set = spreading.saturating_add(repelling).saturating_add(counting);
    sets.pods.len().saturating_mul(for_each_set).saturating_add(filtering)
}

fn left_out<'a>(dropped: &[IdenticalSets<'a>], why: std::fmt::Arguments<'_>) -> Option<Obstacle<'a>> {
    let at = dropped.first()?.pods.first()?.set.origin;
    let names = some_of(dropped.iter().flat_map(|sets| sets.pods).map(|pod| pod.set.name));
    let problem = format!("the pods of {names} were not checked against the nodes, because {why}");
    Some(Obstacle::new(at, problem, "check them in a smaller job, or with fewer selectors and terms"))
}
