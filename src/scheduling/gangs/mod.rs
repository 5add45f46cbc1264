//! Whether all the pods that are wanted at once can run at once. Each file is one bound.
//!
//! The best packing is too costly to find. These bounds hold for every packing, so a job that breaks one cannot run.

mod anti_affinity;
mod devices;
mod exclusive;
mod gang;
mod host_ports;
mod phase;
mod resources;
mod spread;
mod togetherness;

pub use gang::Gang;
pub use phase::{Member, Phase};
pub use resources::alone as resource_bound;
pub use togetherness::together as tied_together;

use super::obstacle::Obstacle;

/// A bound on one set of pods.
pub type GangBound = for<'a> fn(&Gang<'a, '_>) -> Option<Obstacle<'a>>;

const ALONE: &[GangBound] =
    &[togetherness::alone, resources::alone, host_ports::alone, anti_affinity::alone, exclusive::alone, spread::alone];

/// A bound on several sets, each of which fits alone.
type PhaseBound = for<'a> fn(&Phase<'a, '_>) -> Option<Obstacle<'a>>;

const TOGETHER: &[PhaseBound] =
    &[devices::together, host_ports::together, anti_affinity::together, exclusive::together];

pub fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    ALONE.iter().find_map(|bound| bound(gang))
}

pub fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    // For resources, like sets count as one.
    let shapes = phase.merged();
    if let Some(obstacle) = shapes.rivals(&shapes).iter().find_map(resources::together) {
        return Some(obstacle);
    }
    phase.rivals(&shapes).iter().find_map(|rivals| TOGETHER.iter().find_map(|bound| bound(rivals)))
}

/// The limit, if any, for which [`together`] leaves something out.
pub fn limit_passed(phase: &Phase<'_, '_>) -> Option<String> {
    let mut sizes = vec![phase.shape_count(), resources::size(phase), host_ports::size(phase)];
    sizes.extend(anti_affinity::sizes(phase));
    let passed = sizes.into_iter().find(|size| size.count > size.limit)?;
    Some(format!("more than {} {}", passed.limit, passed.noun))
}
