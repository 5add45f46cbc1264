//! Whether an autoscaler that jobgate cannot read could lift an obstacle.
//!
//! It could, unless the pods select one pool: its new nodes are like those that it has.

use super::filter_chain::FilterChain;
use super::node_class::NodeClass;
use crate::api::node_selector::{NodeLabel, Requirement};
use crate::api::providers::LabelScope;

/// The labels that the pods must have one value of, and that not every pool can have.
fn pool_selectors<'c, 'a>(chain: &'c FilterChain<'a>) -> impl Iterator<Item = (&'c Requirement<'a>, LabelScope)> {
    // A filter with several requirements may need only some of them.
    let required = chain.filters.iter().filter_map(|filter| match filter.requirements() {
        [only] if only.operator == "In" && only.values.len() == 1 => Some((only, LabelScope::for_key(only.key))),
        _ => None,
    });
    required.filter(|(_, scope)| *scope != LabelScope::Shared)
}

/// The pods select a Karpenter pool or one of the config file, whose new nodes were counted.
pub fn selects_a_known_pool(chain: &FilterChain<'_>, all: &[NodeClass<'_>]) -> bool {
    pool_selectors(chain).any(|(selector, _)| {
        let declares_it = |nodes: &NodeClass<'_>| matches!(nodes.label(selector.key), NodeLabel::OneOf([_, ..]));
        all.iter().any(|nodes| declares_it(nodes) && nodes.may_meet(selector))
    })
}

/// The pods select a pool that has nodes, and no more nodes like those would take them either.
pub fn selects_an_unfit_pool(chain: &FilterChain<'_>, all: &[NodeClass<'_>]) -> bool {
    pool_selectors(chain).any(|(selector, scope)| {
        let mut pool = all.iter().filter(|nodes| !nodes.is_pool() && nodes.may_meet(selector)).peekable();
        let is_unfit =
            |nodes: &NodeClass<'_>| chain.filters.iter().any(|filter| filter.rejects_more_like(*nodes, scope));
        pool.peek().is_some() && (scope == LabelScope::Node || pool.all(is_unfit))
    })
}
