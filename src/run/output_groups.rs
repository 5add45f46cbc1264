//! Pods grouped by how they ended and what they printed. Output is compared by its hash, and only samples are kept.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use serde::Serialize;

use crate::api::ephemeral_job_status::{Run, RunState};
use crate::text::words::clipped;

/// The most that is kept of one output.
const SAMPLE: usize = 64 << 10;
/// What is kept of one once `SAMPLES` is spent.
const SHORT_SAMPLE: usize = 256;
/// The room for all samples. Groups of several pods have as much again, so that lone pods cannot crowd them out.
const SAMPLES: usize = 2 << 20;

#[derive(Clone, Copy, Default)]
enum Within {
    #[default]
    Text,
    Zero,
    Decimal,
    Hexadecimal,
}

/// One pod's output, taken in piece by piece.
#[derive(Default)]
pub struct Digest {
    ignores_numbers: bool,
    within: Within,
    hasher: DefaultHasher,
    sample: Vec<u8>,
    length: usize,
}

impl Digest {
    pub fn new(ignores_numbers: bool) -> Self {
        Self { ignores_numbers, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.length = self.length.saturating_add(bytes.len());
        let room = SAMPLE.saturating_sub(self.sample.len());
        self.sample.extend_from_slice(bytes.get(..room).unwrap_or(bytes));
        if self.ignores_numbers {
            let masked: Vec<u8> = bytes.iter().filter_map(|byte| self.mask(*byte)).collect();
            self.hasher.write(&masked);
        } else {
            self.hasher.write(bytes);
        }
    }

    /// Turns each number, such as `17` or `0x7f3a`, into a single `0`.
    fn mask(&mut self, byte: u8) -> Option<u8> {
        let (within, kept) = match (self.within, byte) {
            (Within::Text, b'0') => (Within::Zero, Some(b'0')),
            (Within::Text, b'1'..=b'9') => (Within::Decimal, Some(b'0')),
            (Within::Zero, b'x') => (Within::Hexadecimal, None),
            (Within::Zero | Within::Decimal, b'0'..=b'9') => (Within::Decimal, None),
            (Within::Hexadecimal, _) if byte.is_ascii_hexdigit() => (Within::Hexadecimal, None),
            _ => (Within::Text, Some(byte)),
        };
        self.within = within;
        kept
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub pods: Vec<String>,
    /// The node that all of the pods are on, if there is one.
    pub node: Option<String>,
    pub exit_code: Option<i64>,
    /// What became of pods whose command did not run to its end.
    pub reason: Option<String>,
    pub message: Option<String>,
    pub output: String,
    pub truncated: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unreadable {
    pub pod: String,
    pub exit_code: Option<i64>,
    pub error: String,
}

/// `run -o json` and `logs -o json` print this.
#[derive(Serialize)]
pub struct Report {
    pub namespace: String,
    pub name: String,
    pub groups: Vec<Group>,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Default)]
pub struct Grouping {
    groups: HashMap<(Option<i64>, Option<String>, u64), Group>,
    unreadable: Vec<Unreadable>,
    sampled: usize,
}

/// Whether a container has run, and so may have printed something.
pub fn has_log(run: &Run) -> bool {
    let has_begun = run.state == RunState::Running || run.started_at.is_some() || run.exit_code.is_some();
    has_begun && !run.failed_to_start()
}

fn reason(run: &Run) -> Option<String> {
    match (run.state, run.reason.as_deref()) {
        (RunState::Running, _) => Some("still running".to_owned()),
        (RunState::NotStarted, None) => Some("not started".to_owned()),
        (_, None | Some("Completed" | "Error")) => None,
        (_, Some(reason)) => Some(reason.to_owned()),
    }
}

impl Grouping {
    pub fn add(&mut self, run: &Run, digest: &Digest) {
        let key = (run.exit_code, reason(run), digest.hasher.finish());
        let group = self.groups.entry(key).or_insert_with(|| Group {
            pods: Vec::new(),
            node: Some(run.node.clone()),
            exit_code: run.exit_code,
            reason: reason(run),
            message: run.message.clone(),
            output: String::new(),
            truncated: true,
        });
        group.pods.push(run.pod.clone());
        group.node.take_if(|node| node.is_empty() || *node != run.node);
        if group.truncated && group.pods.len() <= 2 {
            let has_room = self.sampled < SAMPLES * group.pods.len();
            let text = String::from_utf8_lossy(&digest.sample);
            let kept = if has_room { &text } else { clipped(&text, SHORT_SAMPLE) };
            if kept.len() >= group.output.len() {
                self.sampled += if has_room { kept.len() - group.output.len() } else { 0 };
                group.truncated = kept.len() < text.len() || digest.length > digest.sample.len();
                group.output = kept.to_owned();
            }
        }
    }

    pub fn add_unreadable(&mut self, run: &Run, error: String) {
        self.unreadable.push(Unreadable { pod: run.pod.clone(), exit_code: run.exit_code, error });
    }

    /// The largest group comes first.
    pub fn report(self, namespace: &str, name: &str) -> Report {
        let mut groups: Vec<Group> = self.groups.into_values().collect();
        for group in &mut groups {
            group.pods.sort_by_cached_key(|pod| (pod.len(), pod.clone()));
        }
        groups.sort_by(|a, b| b.pods.len().cmp(&a.pods.len()).then_with(|| a.pods.cmp(&b.pods)));
        Report { namespace: namespace.to_owned(), name: name.to_owned(), groups, unreadable: self.unreadable }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pod is a name, a node, an exit code and an output, which arrives in pieces of a size of its own.
    fn group(pods: &[(&str, &str, i64, &str)], ignores_numbers: bool) -> Vec<Group> {
        let mut grouping = Grouping::default();
        for (index, (pod, node, code, output)) in pods.iter().enumerate() {
            let mut digest = Digest::new(ignores_numbers);
            output.as_bytes().chunks(index + 1).for_each(|piece| digest.feed(piece));
            let (pod, node) = (pod.to_string(), node.to_string());
            let run = Run { pod, node, state: RunState::Failed, exit_code: Some(*code), ..Run::default() };
            grouping.add(&run, &digest);
        }
        grouping.report("default", "job").groups
    }

    fn members(groups: &[Group]) -> Vec<String> {
        groups.iter().map(|group| group.pods.join(" ")).collect()
    }

    #[test]
    fn groups_like_results_with_the_largest_first() {
        let pods = [("a", "n", 0, "odd"), ("p-10", "n", 0, "same"), ("p-9", "m", 0, "same"), ("b", "n", 1, "same")];
        let groups = group(&pods, false);
        assert_eq!(members(&groups), ["p-9 p-10", "a", "b"]);
        assert_eq!((groups[0].node.as_deref(), groups[1].node.as_deref()), (None, Some("n")));
        assert_eq!((groups[0].output.as_str(), groups[0].truncated), ("same", false));
    }

    #[test]
    fn ignores_numbers_only_when_asked() {
        let pods = [("a", "", 0, "pid 7 at 0x7fa"), ("b", "", 0, "pid 1024 at 0xb"), ("c", "", 0, "pid  at 0xb")];
        assert_eq!(members(&group(&pods, true)), ["a b", "c"]);
        assert_eq!(members(&group(&pods, false)), ["a", "b", "c"]);
    }

    #[test]
    fn long_outputs_are_grouped_exactly_in_bounded_memory() {
        let outputs: Vec<String> = (0..100).map(|index| format!("{}{index}", "x".repeat(SAMPLE))).collect();
        let mut pods: Vec<_> = outputs.iter().map(|output| ("p", "", 0, output.as_str())).collect();
        pods.push(pods[99]);
        let groups = group(&pods, false);
        assert_eq!((groups.len(), groups[0].output.len()), (100, SAMPLE));
        assert!(groups.iter().all(|group| group.truncated));
        assert!(groups.iter().map(|group| group.output.len()).sum::<usize>() < SAMPLES + 2 * SAMPLE);
    }
}
