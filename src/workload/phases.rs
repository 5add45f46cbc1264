//! Which pod sets are wanted at the same time.

use std::collections::HashMap;

use super::{PodSet, Workload, WorkloadKind};

/// What a set waits for.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Wait {
    StartOfPhase(usize),
    EndOfSet(usize),
}

impl Workload<'_> {
    /// Whether it gets nowhere until all of its pods run. A plain Job's pods may take turns, unless Kueue admits them as one.
    pub fn is_a_gang(self) -> bool {
        self.kind == WorkloadKind::JobSet || !self.queue_label().is_empty()
    }
}

/// The positions of the sets, grouped so that those of one group are certain to be wanted at once.
pub fn phases<'a>(sets: impl Iterator<Item = PodSet<'a>>) -> Vec<Vec<usize>> {
    let mut phases: Vec<Vec<usize>> = vec![Vec::new()];
    // By name, each earlier set's position and phase.
    let mut earlier: HashMap<&str, (usize, usize)> = HashMap::new();
    let mut phase_after: HashMap<Vec<Wait>, usize> = HashMap::new();
    let sets: Vec<PodSet<'_>> = sets.collect();
    if sets.iter().all(|set| set.origin.get("dependsOn").is_empty()) {
        return vec![(0..sets.len()).collect()];
    }
    for (position, set) in sets.iter().enumerate() {
        let mut waits = Vec::new();
        for dependency in set.origin.get("dependsOn").items() {
            match earlier.get(dependency.get("name").text()) {
                Some((set, _)) if dependency.get("status").text() == "Complete" => waits.push(Wait::EndOfSet(*set)),
                Some((_, phase)) => waits.push(Wait::StartOfPhase(*phase)),
                None => {}
            }
        }
        waits.sort();
        waits.dedup();
        let phase = match waits.as_slice() {
            [] => 0,
            [Wait::StartOfPhase(phase)] => *phase,
            _ => *phase_after.entry(waits).or_insert(phases.len()),
        };
        match phases.get_mut(phase) {
            Some(members) => members.push(position),
            None => phases.push(vec![position]),
        }
        earlier.insert(set.name, (position, phase));
    }
    phases
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    #[test]
    fn only_a_wait_for_completion_starts_a_new_phase() {
        let after = |name: &str, other: &str, status: &str| json!({"name": name, "dependsOn": [{"name": other, "status": status}]});
        let sets = json!([
            {"name": "fetch"}, after("lead", "fetch", "Complete"), after("work", "lead", "Ready"),
            after("side", "fetch", "Complete"), after("report", "work", "Complete"), after("watch", "fetch", "Ready"),
        ]);
        let text = json!({"spec": {"replicatedJobs": sets}}).to_string();
        let document = Document::parse(text.as_bytes()).unwrap();
        assert_eq!(phases(Workload::of(document.root()).pod_sets()), [vec![0, 5], vec![1, 2, 3], vec![4]]);
    }
}
