//! Kueue takes the first flavor that has quota, and does not look at that flavor's nodes.

use super::assignment::FlavorChoice;
use super::obstacle::Obstacle;
use crate::document::{Edit, Field};
use crate::facts::resource_flavor::ResourceFlavor;
use crate::finding::Fix;
use crate::text::words::{Plain, Quoted};

/// The pods meet `obstacle` under the choice that Kueue takes, and would fit under a `better` one.
pub fn wrong_flavor<'a>(
    obstacle: Obstacle<'a>,
    pod_spec: Field<'a>,
    taken: &FlavorChoice<'_>,
    better: &FlavorChoice<'_>,
) -> Obstacle<'a> {
    let mut pairs = taken.flavors.iter().zip(&better.flavors);
    let Some((taken, better)) = pairs.find(|(taken, better)| taken.name != better.name) else { return obstacle };
    let problem = format!("{} (Kueue picks {} first)", obstacle.problem, Quoted(&taken.name));
    let fix = match steering(pod_spec, taken, better) {
        Some(change) => change.between("", &format!(", so that Kueue picks the flavor {}", Quoted(&better.name))),
        None => *obstacle.fix,
    };
    Obstacle { at: pod_spec.get("nodeSelector"), problem, fix: Box::new(fix), ..obstacle }
}

/// The change that rules out `taken`. Kueue compares a flavor only with the keys that it has.
fn steering(pod_spec: Field<'_>, taken: &ResourceFlavor, better: &ResourceFlavor) -> Option<Fix> {
    let differing = || taken.node_labels.iter().filter(|(key, value)| better.node_labels.get(key) != Some(value));
    let in_both = differing().find_map(|(key, _)| Some((key, better.node_labels.get(key)?)));
    if let Some((key, value)) = in_both {
        return Some(
            Fix::from(format!("add {}={} to the nodeSelector", Plain(key), Plain(value)))
                .with_edits([Edit::set_below(pod_spec, &["nodeSelector", key], value)]),
        );
    }
    let (key, value) = differing().next()?;
    Some(format!("add a required node affinity with {} NotIn [{}]", Plain(key), Plain(value)).into())
}
