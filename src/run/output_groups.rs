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
    use crate::ephemeral::runs::tests::{run, timed};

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

    fn add(grouping: &mut Grouping, pod: &str, output: &str, ignores_numbers: bool) {
        let mut digest = Digest::new(ignores_numbers);
        digest.feed(output.as_bytes());
        grouping.add(&run(pod, "n1", RunState::Succeeded, ""), &digest);
    }

    /// How much of the output is kept for a group of so many pods, and whether that is only part of it.
    fn kept(spent: usize, pods: usize, length: usize) -> (usize, bool) {
        let mut grouping = Grouping { sampled: spent, ..Grouping::default() };
        (0..pods).for_each(|_| add(&mut grouping, "a", &"x".repeat(length), false));
        let group = grouping.report("ns", "job").groups.remove(0);
        (group.output.len(), group.truncated)
    }

    #[test]
    fn each_number_is_masked_as_one_zero() {
        for (text, expected) in [
            ("a 0 b", "a 0 b"),
            ("190a", "0a"),
            ("007", "0"),
            ("0x7fAg", "0g"),
            ("10x1", "0x0"),
            ("00xa", "0xa"),
            ("1.5", "0.0"),
        ] {
            let mut digest = Digest::new(true);
            assert_eq!(
                text.bytes().filter_map(|byte| digest.mask(byte)).collect::<Vec<u8>>(),
                expected.as_bytes(),
                "{text}"
            );
        }
    }

    #[test]
    fn only_a_container_that_began_has_a_log() {
        let failed = |reason| run("a", "n1", RunState::Failed, reason);
        assert!(has_log(&run("a", "n1", RunState::Running, "")));
        assert!(has_log(&timed(failed("PodFinished"), 1, None)));
        assert!(has_log(&Run { exit_code: Some(1), ..failed("Error") }));
        assert!(!has_log(&failed("Refused")));
        assert!(!has_log(&Run { exit_code: Some(128), ..failed("StartError") }));
    }

    #[test]
    fn a_reason_is_given_only_where_the_exit_code_does_not_say_it() {
        for (state, said, expected) in [
            (RunState::Running, "", Some("still running")),
            (RunState::NotStarted, "", Some("not started")),
            (RunState::NotStarted, "ImagePullBackOff", Some("ImagePullBackOff")),
            (RunState::Succeeded, "Completed", None),
            (RunState::Failed, "Error", None),
            (RunState::Failed, "OOMKilled", Some("OOMKilled")),
        ] {
            assert_eq!(reason(&run("a", "n1", state, said)).as_deref(), expected);
        }
    }

    #[test]
    fn a_group_has_a_node_only_if_all_of_its_pods_are_there() {
        assert_eq!(group(&[("a", "n1", 0, ""), ("b", "n1", 0, "")], false)[0].node.as_deref(), Some("n1"));
        assert_eq!(group(&[("a", "", 0, "")], false)[0].node, None);
    }

    #[test]
    fn at_most_64_kibibytes_of_an_output_are_kept() {
        assert_eq!([0, 65536, 65537].map(|length| kept(0, 1, length)), [(0, false), (65536, false), (65536, true)]);
    }

    #[test]
    fn a_lone_pod_gets_a_short_sample_once_two_mebibytes_are_spent() {
        assert_eq!(kept(2_097_151, 1, 300), (300, false));
        assert_eq!([256, 257].map(|length| kept(2_097_152, 1, length)), [(256, false), (256, true)]);
    }

    #[test]
    fn a_group_of_several_pods_has_as_much_room_again() {
        assert_eq!(kept(4_194_303, 2, 300), (300, false));
        assert_eq!([2, 3].map(|pods| kept(4_194_304, pods, 300)), [(256, true), (256, true)]);
    }

    #[test]
    fn only_what_a_full_sample_adds_is_counted_as_spent() {
        let mut grouping = Grouping { sampled: SAMPLES, ..Grouping::default() };
        let spent = ["a", "b"].map(|pod| {
            add(&mut grouping, pod, &"x".repeat(1000), false);
            grouping.sampled - SAMPLES
        });
        assert_eq!(spent, [0, 744]);
    }

    #[test]
    fn a_whole_sample_is_not_replaced() {
        let mut grouping = Grouping::default();
        add(&mut grouping, "a", "pid 7", true);
        add(&mut grouping, "b", "pid 1024", true);
        assert_eq!(grouping.report("ns", "job").groups[0].output, "pid 7");
    }

    #[test]
    fn a_log_that_cannot_be_read_is_listed_with_its_error() {
        let mut grouping = Grouping::default();
        grouping.add_unreadable(
            &Run { exit_code: Some(1), ..run("a", "n1", RunState::Failed, "") },
            "forbidden".to_owned(),
        );
        let unreadable = serde_json::json!([{"pod": "a", "exitCode": 1, "error": "forbidden"}]);
        assert_eq!(
            serde_json::json!(grouping.report("ns", "job")),
            serde_json::json!({"namespace": "ns", "name": "job", "groups": [], "unreadable": unreadable})
        );
    }
}
