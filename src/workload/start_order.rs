//! The order in which pod sets start, and so which are wanted at the same time.

use std::collections::HashMap;

use super::model::PodSet;
use super::properties::Milestone;
use crate::document::Field;

/// A set that must reach a milestone before another starts.
#[derive(Clone, Copy)]
pub struct Prerequisite<'a> {
    /// Among the job's sets. It is always an earlier one.
    pub position: usize,
    pub until: Milestone,
    pub field: Field<'a>,
}

/// Those of each set, in the order of the sets. A dependency on a set that does not come earlier is left out.
pub fn prerequisites<'a>(sets: &[PodSet<'a>]) -> Vec<Vec<Prerequisite<'a>>> {
    let mut earlier: HashMap<&str, usize> = HashMap::new();
    let mut all = Vec::new();
    for (own_position, set) in sets.iter().enumerate() {
        let mut own = Vec::new();
        for dependency in set.dependencies() {
            let position = match dependency.set {
                Some(name) => earlier.get(name).copied(),
                None => own_position.checked_sub(1),
            };
            own.extend(position.map(|position| Prerequisite {
                position,
                until: dependency.until,
                field: dependency.field,
            }));
        }
        earlier.insert(set.name, own_position);
        all.push(own);
    }
    all
}

/// The moment at which a set can start.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Trigger {
    StartOfPhase(usize),
    EndOfSet(usize),
}

/// The positions of the sets, grouped so that those of one group are certain to be wanted at once.
pub fn phases<'a>(sets: impl Iterator<Item = PodSet<'a>>) -> Vec<Vec<usize>> {
    let sets: Vec<PodSet<'_>> = sets.collect();
    if sets.iter().all(|set| set.dependencies().is_empty()) {
        return vec![(0..sets.len()).collect()];
    }
    let mut phases: Vec<Vec<usize>> = vec![Vec::new()];
    let mut phase_of_set: Vec<usize> = Vec::new();
    let mut phase_after: HashMap<Vec<Trigger>, usize> = HashMap::new();
    for (position, prerequisites) in prerequisites(&sets).into_iter().enumerate() {
        let mut triggers = Vec::new();
        for prerequisite in prerequisites {
            triggers.push(match prerequisite.until {
                Milestone::Complete => Trigger::EndOfSet(prerequisite.position),
                Milestone::Ready => {
                    Trigger::StartOfPhase(phase_of_set.get(prerequisite.position).copied().unwrap_or(0))
                }
            });
        }
        triggers.sort();
        triggers.dedup();
        let phase = match triggers.as_slice() {
            [] => 0,
            [Trigger::StartOfPhase(phase)] => *phase,
            _ => *phase_after.entry(triggers).or_insert(phases.len()),
        };
        match phases.get_mut(phase) {
            Some(members) => members.push(position),
            None => phases.push(vec![position]),
        }
        phase_of_set.push(phase);
    }
    phases
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::workload::JobSet;

    #[test]
    fn only_a_wait_for_completion_starts_a_new_phase() {
        let after = |name: &str, other: &str, status: &str| json!({"name": name, "dependsOn": [{"name": other, "status": status}]});
        let sets = json!([
            {"name": "fetch"}, after("lead", "fetch", "Complete"), after("work", "lead", "Ready"),
            after("side", "fetch", "Complete"), after("report", "work", "Complete"), after("watch", "fetch", "Ready"),
        ]);
        let text = json!({"spec": {"replicatedJobs": sets}}).to_string();
        let document = Document::parse(text.as_bytes()).unwrap();
        assert_eq!(phases(JobSet::new(document.root()).workload().pod_sets()), [vec![0, 5], vec![1, 2, 3], vec![4]]);
    }
}
