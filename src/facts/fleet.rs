//! The nodes, in groups that a job cannot tell apart.
//!
//! Every node has a label of its own, so no one grouping suits all jobs. Nodes are grouped by the few label keys that
//! a job mentions, and that grouping is kept until a node changes. A request then costs as much as there are groups.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::node::{Node, ProviderHints};
use super::node_counts::NodeCounts;
use crate::api::node_selector::NAME_KEY;
use crate::api::taints::Taint;
use crate::api::{Amounts, Quantity, Timestamp};

const MAX_GROUPINGS: usize = 16;
/// Up to this many groups, a grouping is cheap enough to use, and serves jobs that name other values too.
const FEW_GROUPS: usize = 256;

pub struct Fleet {
    /// In the order of their names.
    pub nodes: Vec<Arc<Node>>,
    pub provider_hints: ProviderHints,
    groupings: Mutex<Vec<Arc<Grouping>>>,
    label_keys: OnceLock<BTreeSet<String>>,
    resources: OnceLock<BTreeSet<String>>,
}

/// The label keys that a job mentions, each list sorted.
#[derive(Default)]
pub struct Keys<'a> {
    /// Those whose values it selects on.
    pub selected: Vec<&'a str>,
    /// Those that it divides the nodes by, as it does by racks.
    pub topology: Vec<&'a str>,
    /// For a selected key that it only compares with lists of values, every value in them.
    pub named: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// What else tells nodes apart for it.
    pub counts: Vec<Arc<NodeCounts>>,
}

pub struct Grouping {
    selected: Vec<String>,
    topology: Vec<String>,
    /// The keys and values by which nodes were told apart, where the other values of such a key were not.
    named: Vec<(String, Vec<String>)>,
    /// The keys that no two nodes have the same value for. As topology keys, they do not split a group.
    per_node: Vec<String>,
    counts: Vec<Arc<NodeCounts>>,
    pub groups: Vec<Group>,
}

pub struct Group {
    /// The first two, which stand for the rest.
    pub first: Arc<Node>,
    pub second: Option<Arc<Node>>,
    pub count: i64,
    /// When the oldest was created.
    pub created: Option<Timestamp>,
    /// The most that any of them has of each resource.
    pub allocatable: Amounts,
}

/// What the nodes of one group have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    labels: Vec<Option<&'a str>>,
    taints: &'a [Taint],
    counts: Vec<i64>,
    /// Rounded, because machines of one type differ by a few pages of memory.
    size: Vec<(&'a str, i128)>,
}

impl Node {
    pub fn label(&self, key: &str) -> Option<&str> {
        if key == NAME_KEY { Some(&self.name) } else { self.labels.get(key) }
    }
}

impl Fleet {
    pub fn from_nodes(nodes: Vec<Arc<Node>>) -> Self {
        let provider_hints =
            nodes.iter().fold(ProviderHints::default(), |provider_hints, node| provider_hints.or(node.provider_hints));
        Self {
            nodes,
            provider_hints,
            groupings: Mutex::default(),
            label_keys: OnceLock::new(),
            resources: OnceLock::new(),
        }
    }

    /// Every key that some node has.
    pub fn label_keys(&self) -> impl Iterator<Item = &str> + Clone {
        let keys = self.label_keys.get_or_init(|| {
            let all: HashSet<&str> =
                self.nodes.iter().flat_map(|node| node.labels.iter()).map(|(key, _)| key).collect();
            all.into_iter().map(str::to_owned).collect()
        });
        keys.iter().map(String::as_str)
    }

    /// Every resource of which some node has any.
    pub fn resources(&self) -> impl Iterator<Item = &str> + Clone {
        let resources = self.resources.get_or_init(|| {
            let listed = self.nodes.iter().flat_map(|node| node.allocatable.iter());
            let all: HashSet<&str> =
                listed.filter(|(_, amount)| *amount > Quantity::ZERO).map(|(name, _)| name).collect();
            all.into_iter().map(str::to_owned).collect()
        });
        resources.iter().map(String::as_str)
    }

    pub fn grouped_by(&self, keys: &Keys<'_>) -> Arc<Grouping> {
        let by_every_value = self.kept_grouping(keys, &[]);
        if by_every_value.groups.len() <= FEW_GROUPS {
            return by_every_value;
        }
        // To a job that shuns three hosts by name, all the other hosts are alike.
        let named = keys.named.iter().filter(|(key, _)| by_every_value.is_per_node(key));
        let named: Vec<_> = named
            .map(|(key, values)| ((*key).to_owned(), values.iter().copied().map(str::to_owned).collect()))
            .collect();
        self.kept_grouping(keys, &named)
    }

    fn kept_grouping(&self, keys: &Keys<'_>, named: &[(String, Vec<String>)]) -> Arc<Grouping> {
        let known = || self.groupings.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |known: &&Arc<Grouping>| {
            known.counts.iter().map(Arc::as_ptr).eq(keys.counts.iter().map(Arc::as_ptr))
                && known.selected == keys.selected
                && known.topology == keys.topology
                && known.named == named
        };
        if let Some(found) = known().iter().find(is_it) {
            return Arc::clone(found);
        }
        let grouping = Arc::new(self.group(keys, named));
        let mut known = known();
        known.insert(0, Arc::clone(&grouping));
        known.truncate(MAX_GROUPINGS);
        grouping
    }

    fn group(&self, keys: &Keys<'_>, named: &[(String, Vec<String>)]) -> Grouping {
        let per_node: Vec<&str> =
            keys.topology.iter().chain(&keys.selected).copied().filter(|key| self.is_per_node(key)).collect();
        let shared: Vec<&str> = keys.topology.iter().copied().filter(|key| !per_node.contains(key)).collect();
        let is_unnamed = |key: &str, value: &str| {
            let values = named.iter().find(|(known, _)| known == key).map(|(_, values)| values);
            values.is_some_and(|values| values.binary_search_by(|known| known.as_str().cmp(value)).is_err())
        };
        let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for node in &self.nodes {
            let values =
                keys.selected.iter().chain(&shared).map(|key| node.label(key).filter(|value| !is_unnamed(key, value)));
            let presences = per_node.iter().map(|key| node.label(key).map(|_| ""));
            let size = node.allocatable.iter().map(|(resource, amount)| (resource, amount.roughly())).collect();
            let counts = keys.counts.iter().map(|counts| counts.get(&node.name)).collect();
            let likeness = Likeness { labels: values.chain(presences).collect(), taints: &node.taints, counts, size };
            let position = *positions.entry(likeness).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.add(node),
                None => groups.push(Group {
                    first: Arc::clone(node),
                    second: None,
                    count: 1,
                    created: node.created,
                    allocatable: node.allocatable.clone(),
                }),
            }
        }
        let owned = |keys: &[&str]| keys.iter().map(|key| (*key).to_owned()).collect();
        Grouping {
            selected: owned(&keys.selected),
            topology: owned(&keys.topology),
            named: named.to_vec(),
            per_node: owned(&per_node),
            counts: keys.counts.clone(),
            groups,
        }
    }

    fn is_per_node(&self, key: &str) -> bool {
        let mut seen = HashSet::new();
        self.nodes.iter().filter_map(|node| node.label(key)).all(|value| seen.insert(value))
    }
}

impl Grouping {
    pub fn is_per_node(&self, key: &str) -> bool {
        self.per_node.iter().any(|known| known == key)
    }
}

impl Group {
    fn add(&mut self, node: &Arc<Node>) {
        self.count += 1;
        self.created = self.created.min(node.created);
        self.second.get_or_insert_with(|| Arc::clone(node));
        let pairs = || self.allocatable.iter().zip(node.allocatable.iter());
        if pairs().any(|((_, most), (_, own))| own > most) {
            self.allocatable =
                pairs().map(|((resource, most), (_, own))| (resource, Quantity::max(most, own))).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::facts::Fact;

    fn node(index: usize, heartbeat: &str) -> Node {
        let labels =
            json!({"host": format!("n{index}"), "rack": format!("r{}", index / 10), "pool": format!("p{}", index % 2)});
        let allocatable = json!({"memory": format!("{}Ki", 1_000_000_000 + index)});
        let status = json!({"allocatable": allocatable, "conditions": [{"lastHeartbeatTime": heartbeat}]});
        let text = json!({"metadata": {"name": format!("n{index}"), "labels": labels}, "status": status}).to_string();
        Node::read(Document::parse(text.as_bytes()).unwrap().root())
    }

    #[test]
    fn a_grouping_depends_only_on_what_a_job_can_see() {
        let fleet = Fleet::from_nodes((0..100).map(|index| Arc::new(node(index, ""))).collect());
        let by = |selected: &[&'static str], topology: &[&'static str]| {
            fleet.grouped_by(&Keys { selected: selected.to_vec(), topology: topology.to_vec(), ..Keys::default() })
        };
        let sizes = [by(&[], &[]), by(&["pool"], &["host"]), by(&["pool"], &["rack"]), by(&[NAME_KEY], &[])];
        assert_eq!(sizes.each_ref().map(|grouping| grouping.groups.len()), [1, 2, 20, 100]);
        assert_eq!(sizes[0].groups[0].allocatable.get("memory"), Quantity::parse("1000000099Ki"));
        assert!(Arc::ptr_eq(&sizes[1], &by(&["pool"], &["host"])));
    }

    #[test]
    fn hosts_that_a_job_does_not_name_stay_in_one_group() {
        let fleet = Fleet::from_nodes((0..1000).map(|index| Arc::new(node(index, ""))).collect());
        let named = BTreeMap::from([("host", BTreeSet::from(["n1", "n7"]))]);
        let grouping = fleet.grouped_by(&Keys { selected: vec!["host"], named, ..Keys::default() });
        let groups: Vec<_> = grouping.groups.iter().map(|group| (&*group.first.name, group.count)).collect();
        assert_eq!(groups, [("n0", 998), ("n1", 1), ("n7", 1)]);
    }

    #[test]
    fn a_heartbeat_changes_nothing_that_is_kept() {
        let before = node(0, "2026-01-01T00:00:00Z");
        assert!(before == node(0, "2026-01-01T00:00:10Z"));
        assert!(before != Node { taints: vec![Taint::cordon()], ..node(0, "2026-01-01T00:00:10Z") });
    }
}
