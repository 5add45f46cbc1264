//! A number for each node that its Node object does not show, such as how many pods its devices can serve.

use std::collections::HashMap;

/// A node that is not listed has 0.
#[derive(Default)]
pub struct NodeCounts(HashMap<Box<str>, i64>);

impl NodeCounts {
    pub fn get(&self, node: &str) -> i64 {
        self.0.get(node).copied().unwrap_or(0)
    }
}

impl<'a> FromIterator<(&'a str, i64)> for NodeCounts {
    fn from_iter<I: IntoIterator<Item = (&'a str, i64)>>(counts: I) -> Self {
        Self(counts.into_iter().filter(|(_, count)| *count > 0).map(|(node, count)| (node.into(), count)).collect())
    }
}
