//! Whether the field of a denial is the field that the judge names.

use std::collections::BTreeSet;

use serde_json::Value;

use super::spellings::{CONFLICTS, EMBEDDED, SPELLINGS};

/// A field that holds so much that naming it says nothing of where the fault is.
const BROAD: &[&str] = &[
    "spec",
    "template",
    "jobTemplate",
    "metadata",
    "replicatedJobs",
    "containers",
    "initContainers",
    "ephemeralContainers",
    "volumes",
    "templates",
];

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Same,
    /// The judge names only something broad, and the denial is inside it, at what the case changed.
    AtTheChange,
    /// The other field of a listed conflict.
    OtherSide,
}

pub type Steps = Vec<String>;

/// An index keeps its brackets, and a key loses them.
pub fn steps(path: &str) -> Steps {
    let (mut steps, mut rest) = (Vec::new(), path);
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inner) => inner.split_once(']').unwrap_or((inner, "")),
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        steps.push(if rest.starts_with('[') && step.parse::<usize>().is_ok() {
            format!("[{step}]")
        } else {
            step.into()
        });
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    steps
}

fn index(step: &str) -> Option<usize> {
    step.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}

fn value_at<'a>(object: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(object, |value, step| match index(step) {
        Some(index) => value.get(index).or(value.get(index.to_string())),
        None => value.get(step),
    })
}

/// The smallest fields in which two values differ. A list that changes its length differs as a whole.
pub fn differences(before: &Value, after: &Value) -> Vec<Steps> {
    let under = |step: String, before, after| {
        differences(before, after).into_iter().map(move |rest| [vec![step.clone()], rest].concat())
    };
    match (before, after) {
        _ if before == after => Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            keys.into_iter().flat_map(|key| under(key.clone(), &before[key], &after[key])).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).flat_map(|index| under(format!("[{index}]"), &old[index], &new[index])).collect()
        }
        _ => vec![Vec::new()],
    }
}

/// Walks both paths while they agree, and returns what is left of each. The judge may leave out indexes, and
/// writes some names with Go's capitals.
fn remainders<'a, 'b>(mut theirs: &'a [String], mut ours: &'b [String]) -> (&'a [String], &'b [String]) {
    while let ([their, their_rest @ ..], [our, our_rest @ ..]) = (theirs, ours) {
        if their.eq_ignore_ascii_case(our) {
            theirs = their_rest;
        } else if index(our).is_none() || index(their).is_some() {
            break;
        }
        ours = our_rest;
    }
    (theirs, ours)
}

fn is_broad(path: &[String]) -> bool {
    path.iter().rfind(|step| index(step).is_none()).is_none_or(|last| BROAD.contains(&last.as_str()))
}

/// The path with its first run of steps that fits `from` replaced. Each `*` is one step, carried over in order.
fn rewritten(path: &[String], from: &str, to: &str, keeps_the_rest: bool) -> Option<Steps> {
    let from = steps(from);
    let fits = |run: &[String]| run.iter().zip(&from).all(|(step, wanted)| wanted == "*" || step == wanted);
    let start = path.windows(from.len()).position(fits)?;
    let mut carried =
        path[start..].iter().zip(&from).filter(|(_, wanted)| *wanted == "*").map(|(step, _)| step.clone());
    let to: Steps =
        steps(to).into_iter().map(|step| if step == "*" { carried.next().unwrap() } else { step }).collect();
    let rest = if keeps_the_rest { &path[start + from.len()..] } else { &[] };
    Some([&path[..start], &to, rest].concat())
}

/// The manifest of a case, and where it differs from the valid one that it was made from.
pub struct Manifest {
    pub object: Value,
    pub changed: Vec<Steps>,
}

impl Manifest {
    pub fn compare(&self, theirs: &str, ours: &str) -> Option<Match> {
        let (mut theirs, ours) = (steps(theirs), steps(ours));
        theirs.retain(|step| !EMBEDDED.contains(&step.as_str()));
        let mut spellings: Vec<_> = self.with_image_volumes_counted(&theirs).into_iter().chain([theirs]).collect();
        for (from, to) in SPELLINGS {
            let more: Vec<_> = spellings.iter().filter_map(|path| rewritten(path, from, to, true)).collect();
            spellings.extend(more);
        }
        let is_other_side = |path: &Steps| {
            let mut others = CONFLICTS.iter().filter_map(|(from, to)| rewritten(path, from, to, false));
            others.any(|other| self.direct(&other, &ours).is_some())
        };
        let direct = spellings.iter().filter_map(|path| self.direct(path, &ours)).min();
        direct.or_else(|| spellings.iter().any(is_other_side).then_some(Match::OtherSide))
    }

    /// Before 1.35 the API server drops image volumes, and then numbers those that are left.
    fn with_image_volumes_counted(&self, theirs: &[String]) -> Option<Steps> {
        let at = theirs.iter().position(|step| step == "volumes")? + 1;
        let volumes = value_at(&self.object, &theirs[..at])?.as_array()?;
        let kept = (0..volumes.len()).filter(|own| volumes[*own]["image"].is_null()).nth(index(theirs.get(at)?)?)?;
        Some([&theirs[..at], &[format!("[{kept}]")], &theirs[at + 1..]].concat())
    }

    fn direct(&self, theirs: &[String], ours: &[String]) -> Option<Match> {
        // The path of a missing field ends at the first step that does not exist.
        let is_missing = value_at(&self.object, ours).is_none();
        let is_at = |change: &Steps| ours.starts_with(change) || (is_missing && change.starts_with(ours));
        match remainders(theirs, ours) {
            ([], []) => Some(Match::Same),
            ([], _) if !is_broad(theirs) => Some(Match::Same),
            ([], _) if self.changed.iter().any(is_at) => Some(Match::AtTheChange),
            (_, []) if is_missing => Some(Match::Same),
            _ => None,
        }
    }
}

#[test]
fn a_field_matches_only_itself() {
    let object =
        serde_json::json!({"spec": {"hostname": "", "containers": [{"name": "", "ports": [{"name": ""}]}, {}]}});
    let manifest = Manifest { object, changed: vec![steps("spec.hostname")] };
    for (theirs, ours, expected) in [
        ("spec.containers[0].name", "spec.containers[0].name", Some(Match::Same)),
        ("spec.containers.name", "spec.containers[0].name", Some(Match::Same)),
        ("spec.containers[0].ports", "spec.containers[0].ports[0].name", Some(Match::Same)),
        ("spec.dnsConfig.nameservers", "spec.dnsConfig", Some(Match::Same)),
        ("spec", "spec.hostname", Some(Match::AtTheChange)),
        ("spec", "spec.containers[0].name", None),
        ("spec.containers[0]", "spec.containers[0].name", None),
        ("spec.containers[1].name", "spec.containers[0].name", None),
        ("spec.containers[0].image", "spec.containers[0].name", None),
        ("spec.containers[0].ports[0].name", "spec.containers[0].ports", None),
        ("spec.hostname", "spec", None),
    ] {
        assert_eq!(manifest.compare(theirs, ours), expected, "{theirs} and {ours}");
    }
}
