//! One predicate a file: its test of a node, its reason and its fix. To add one, write its file and list it in [`ALL`].

mod devices;
pub mod label;
pub mod node_affinity;
mod resources;
pub mod taints;
mod terms;
mod volumes;

use super::demand::PodDemand;
use super::filter::Filters;

/// Adds the filters of one sort that the pod needs, which may be none.
type AddFilters = for<'a> fn(PodDemand<'a>, &mut Filters<'a>);

/// In the order in which they explain best: where the pods are meant to go, and then what stops them there.
pub const ALL: &[AddFilters] = &[
    label::add_selectors,
    node_affinity::add,
    label::add_topology_keys,
    resources::add_devices,
    devices::add,
    volumes::add,
    taints::add,
    resources::add_built_in,
];
