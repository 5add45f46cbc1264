//! Several pod sets that are wanted at once.

use std::collections::BTreeSet;

use crate::api::Quantity;
use crate::facts::node_counts::NodeCounts;
use crate::finding::Fix;
use crate::scheduling::candidate_nodes::CandidateNodes;
use crate::scheduling::cluster::Cluster;
use crate::scheduling::node_class::count_nodes;
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::anti_affinities;
use crate::text::words::some_of;
use crate::workload::{DefaultedPod, Exclusive, Workload, classes_providing, downsizing};

/// The bounds compare every two shapes of pod. Past this many, only the first are counted.
const MAX_SHAPES: usize = 16;

#[derive(Clone, Copy)]
pub struct Member<'n> {
    pub pod: &'n DefaultedPod<'n>,
    /// How many of its pods one node of each class takes.
    pub per_node: &'n [i64],
    /// With those of the like sets that it stands for.
    pub count: i64,
    /// Its position among the job's sets.
    pub position: usize,
    pub served_by_devices: Option<&'n NodeCounts>,
}

impl Member<'_> {
    pub(super) fn request(&self, resource: &str) -> Quantity {
        if resource == "pods" { Quantity::ONE } else { self.pod.requests.get(resource).copied().unwrap_or_default() }
    }
}

pub struct Phase<'a, 'n> {
    pub workload: Workload<'a>,
    pub cluster: &'a Cluster<'a>,
    /// Those of the whole job.
    pub pods: &'a [DefaultedPod<'a>],
    pub nodes: &'n CandidateNodes<'n>,
    pub members: Vec<Member<'n>>,
}

/// How much a job has of something that a bound looks at only so much of.
pub(super) struct Size {
    pub count: usize,
    pub limit: usize,
    pub noun: &'static str,
}

impl<'a, 'n> Phase<'a, 'n> {
    /// The usual case: each set has a node for every pod of the job, and divides the nodes by nothing.
    pub fn is_roomy(&self) -> bool {
        let pods = self.pod_count();
        self.members.iter().all(|member| {
            let usable = self.nodes.classes.iter().zip(member.per_node).filter(|(_, capacity)| **capacity > 0);
            let nodes = usable.map(|(nodes, _)| nodes.count()).fold(0, i64::saturating_add);
            let repels = anti_affinities(member.pod.set).next().is_some();
            nodes >= pods && !repels && matches!(member.pod.exclusive, Exclusive::No)
        })
    }

    pub(super) fn with_members(&self, members: Vec<Member<'n>>) -> Self {
        Self { members, ..*self }
    }

    pub(super) fn pod_count(&self) -> i64 {
        self.members.iter().map(|member| member.count).fold(0, i64::saturating_add)
    }

    /// The resources that the members request and that nodes list.
    pub(super) fn node_resources(&self) -> BTreeSet<&'n str> {
        let requested = self.members.iter().flat_map(|member| member.pod.requests.keys().copied());
        let mut resources: BTreeSet<&str> = requested.chain(["pods"]).collect();
        resources.retain(|resource| classes_providing(resource, self.cluster.facts).is_empty());
        resources
    }

    pub(super) fn names(&self) -> String {
        some_of(self.members.iter().map(|member| member.pod.set.name))
    }

    /// 1 for each class of nodes that some member can use, and 0 for the others.
    pub(super) fn usable(&self) -> Vec<i64> {
        let is_usable = |position: usize| self.members.iter().any(|member| member.per_node.get(position) > Some(&0));
        (0..self.nodes.classes.len()).map(|position| i64::from(is_usable(position))).collect()
    }

    pub(super) fn node_count(&self) -> i64 {
        count_nodes(&self.nodes.usable(&self.usable()))
    }

    pub(super) fn fewer_pods(&self) -> String {
        downsizing::fewer_pods(self.workload)
    }

    pub(super) fn saving(&self, resource: &str, excess: Quantity) -> Fix {
        // A member may stand for several sets, of which the largest is the one to shrink.
        let like = |pod: &DefaultedPod<'_>| self.members.iter().find(|member| member.pod.requests == pod.requests);
        let sets = self.pods.iter().filter_map(|pod| Some((pod.set, like(pod)?.request(resource))));
        downsizing::saving(self.workload, sets, excess)
    }

    pub(super) fn obstacle(&self, problem: String, fix: impl Into<Fix>) -> Obstacle<'a> {
        Obstacle::new(self.workload.sets_field(), problem, fix)
    }

    /// One member for all the sets with the same requests and the same nodes.
    pub(super) fn merged(&self) -> Self {
        self.with_members(self.shapes(MAX_SHAPES))
    }

    pub(super) fn shape_count(&self) -> Size {
        let count = self.shapes(MAX_SHAPES + 1).len();
        Size { count, limit: MAX_SHAPES, noun: "sets that differ in their requests or their nodes" }
    }

    fn shapes(&self, most: usize) -> Vec<Member<'n>> {
        let mut shapes: Vec<Member<'_>> = Vec::new();
        for member in &self.members {
            let is_alike = |shape: &&mut Member<'_>| {
                shape.pod.requests == member.pod.requests && shape.per_node == member.per_node
            };
            if let Some(shape) = shapes.iter_mut().find(is_alike) {
                shape.count = shape.count.saturating_add(member.count);
            } else if shapes.len() < most {
                shapes.push(*member);
            }
        }
        shapes
    }

    /// For each shape, the members that can use no node but its nodes. All the members come last.
    pub(super) fn rivals(&self, shapes: &Self) -> Vec<Self> {
        let mut groups = Vec::new();
        for shape in shapes.members.iter().rev() {
            let is_confined = |member: &Member<'_>| {
                member.per_node.iter().zip(shape.per_node).all(|(own, shapes)| *own == 0 || *shapes > 0)
            };
            let confined: Vec<Member<'_>> = self.members.iter().copied().filter(is_confined).collect();
            if confined.len() < self.members.len() {
                groups.push(self.with_members(confined));
            }
        }
        groups.push(self.with_members(self.members.clone()));
        groups
    }
}
