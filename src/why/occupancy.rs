//! Who is on the nodes, and which of the pods that wait could ever get one.
//!
//! A gang that is half placed gives nothing back until it is whole. So this starts with every such gang blocked, and
//! releases each that would fit once all the released jobs have ended. Those that remain wait for ever. Only labels,
//! taints and resources are counted, so it errs towards "fits".

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::elastic;
use crate::api::pod_status::Phase;
use crate::api::taints::Taint;
use crate::api::{Amounts, Quantity, Timestamp, kueue, node_selector};
use crate::document::Document;
use crate::facts::batch_job::BatchJob;
use crate::facts::job_pod::JobPod;
use crate::facts::node::Node;
use crate::facts::node_readiness::NodeReadiness;
use crate::facts::{Facts, Store};
use crate::scheduling::NodeConstraints;
use crate::workload::classes_providing;
use crate::workload::kinds::membership;

/// Each shape is tried on every node. Pods of further shapes are left unjudged.
const MAX_SHAPES: usize = 512;

pub struct Occupancy {
    nodes: Vec<NodeUse>,
    tenants: Vec<PodOwner>,
    /// By namespace and title.
    tenant_positions: HashMap<(String, String), usize>,
    shapes: Vec<PodShape>,
    shape_positions: HashMap<(String, Amounts), usize>,
}

struct NodeUse {
    node: Arc<Node>,
    /// What pods that never end take.
    permanent: Usage,
    /// That, and what blocked gangs take.
    blocked: Usage,
}

/// A job or other owner with pods.
pub struct PodOwner {
    pub namespace: String,
    pub title: String,
    /// When its newest pod was created.
    pub created: Option<Timestamp>,
    /// The last time that one of its pods was created, placed or started.
    pub last_change: Option<Timestamp>,
    /// By the position of the node.
    placed: BTreeMap<usize, Usage>,
    /// By shape, how many pods must get a node before it can go on.
    needed: BTreeMap<usize, i64>,
    claims_devices: bool,
    is_blocked: bool,
}

/// Pods with the same requests and the same constraints.
pub struct PodShape {
    requests: Amounts,
    has_a_selector: bool,
    /// For each node, whether they may go there now.
    usable: Vec<bool>,
    /// The nodes that they select and cannot use.
    pub excluded: Vec<Exclusion>,
    /// How many fit beside the pods that never end.
    capacity_alone: i64,
    /// How many fit beside the blocked gangs too.
    capacity: i64,
    /// A usable node that would take one but for the pods that never end.
    pub taken_by_daemons: Option<String>,
    /// The blocked gangs on its nodes, the newest first.
    blockers: Vec<usize>,
}

pub struct Exclusion {
    pub node: String,
    pub reason: Excluded,
}

pub enum Excluded {
    Tainted(Taint),
    Down,
    /// It is joining or ailing, and a taint says so.
    NotReady(Option<Timestamp>),
    /// It has none of a device that the pods request. The device's plugin may still be starting.
    NoDevices(Option<Timestamp>),
}

pub enum RoomForecast<'a> {
    /// They fit once the jobs that can end have ended.
    Fits,
    /// They would fit but for these gangs, which cannot finish. `is_mutual` if the first would fit on its own too.
    Blocked { others: Vec<&'a PodOwner>, is_mutual: bool },
    /// They do not fit even with the nodes to themselves.
    NoRoom { needed: i64, fitting: i64 },
}

#[derive(Clone, Default)]
struct Usage(BTreeMap<String, Quantity>);

impl Usage {
    fn add_pod(&mut self, pod: &JobPod) {
        for (resource, amount) in pod.requests.iter().chain([("pods", Quantity::ONE)]) {
            self.add(resource, amount);
        }
    }

    fn add(&mut self, resource: &str, amount: Quantity) {
        match self.0.get_mut(resource) {
            Some(total) => *total = *total + amount,
            None => _ = self.0.insert(resource.to_owned(), amount),
        }
    }

    fn plus(&self, other: &Self, times: i64) -> Self {
        let mut sum = self.clone();
        for (resource, amount) in &other.0 {
            sum.add(resource, amount.times(times));
        }
        sum
    }

    fn get(&self, resource: &str) -> Quantity {
        self.0.get(resource).copied().unwrap_or_default()
    }
}

impl PodShape {
    fn new(placement: &str, requests: &Amounts, nodes: &[NodeUse], facts: &Facts<'_>) -> Option<Self> {
        let document = Document::parse(placement.as_bytes()).ok()?;
        let spec = document.root();
        let constraints = NodeConstraints::from_pod_spec(spec);
        let mut shape = Self {
            // Nodes do not list what a DeviceClass provides.
            requests: requests.iter().filter(|(resource, _)| classes_providing(resource, facts).is_empty()).collect(),
            has_a_selector: !spec.get("nodeSelector").is_empty() || !node_selector::terms_field(spec).is_empty(),
            usable: vec![false; nodes.len()],
            excluded: Vec::new(),
            capacity_alone: 0,
            capacity: 0,
            taken_by_daemons: None,
            blockers: Vec::new(),
        };
        for (position, NodeUse { node, permanent, .. }) in nodes.iter().enumerate() {
            if !constraints.selects(node) {
                continue;
            }
            if let Some(reason) = shape.exclusion(node, &constraints, facts) {
                shape.excluded.push(Exclusion { node: node.name.to_string(), reason });
                continue;
            }
            shape.usable[position] = true;
            let room = shape.room_on(node, permanent);
            shape.capacity_alone = shape.capacity_alone.saturating_add(room);
            if shape.taken_by_daemons.is_none() && room < shape.room_on(node, &Usage::default()) {
                shape.taken_by_daemons = Some(node.name.to_string());
            }
        }
        Some(shape)
    }

    /// A node that is too small anyway is not worth naming, and counts as usable with no room.
    fn exclusion(&self, node: &Node, constraints: &NodeConstraints<'_>, facts: &Facts<'_>) -> Option<Excluded> {
        let readiness = facts.get::<NodeReadiness>("", &node.name).present();
        let untolerated = constraints.untolerated(node);
        if self.room_on(node, &Usage::default()) == 0 {
            let has_none =
                |resource: &str| node.allocatable.get(resource).is_none_or(|amount| amount == Quantity::ZERO);
            let mut too_little =
                self.requests.iter().filter(|(resource, amount)| node.allocatable.get(resource) < Some(*amount));
            let lacks_only_devices = too_little.all(|(resource, _)| resource.contains('/') && has_none(resource));
            // Any new node could be about to get GPUs. That is likely only for one that the pods ask for.
            let is_candidate = lacks_only_devices && untolerated.is_none() && self.has_a_selector;
            return is_candidate.then(|| Excluded::NoDevices(readiness.and_then(|readiness| readiness.created)));
        }
        if let Some(taint) = untolerated {
            return Some(Excluded::Tainted(taint.clone()));
        }
        let readiness = readiness?;
        if readiness.is_unreachable {
            return Some(Excluded::Down);
        }
        let is_kept_off = readiness.passing_taints.iter().any(|taint| !constraints.tolerates(taint));
        let since = readiness.down_since().max(readiness.created);
        (is_kept_off || readiness.not_ready.is_some()).then_some(Excluded::NotReady(since))
    }

    /// A node whose kubelet has not reported yet may have any room.
    fn room_on(&self, node: &Node, used: &Usage) -> i64 {
        let mut room = i64::from(i32::MAX);
        if node.allocatable.is_empty() {
            return room;
        }
        let slot = node.allocatable.get("pods").map(|_| ("pods", Quantity::ONE));
        for (resource, amount) in self.requests.iter().chain(slot).filter(|(_, amount)| *amount > Quantity::ZERO) {
            let free = node.allocatable.get(resource).unwrap_or_default() + used.get(resource).times(-1);
            room = room.min(free.holds(amount).max(0));
        }
        room
    }

    fn may_use(&self, node: usize) -> bool {
        self.usable.get(node) == Some(&true)
    }

    /// Whether no known node even meets the pods' selector and taints.
    pub fn selects_nothing(&self) -> bool {
        !self.usable.contains(&true) && self.excluded.is_empty()
    }
}

impl Occupancy {
    pub fn new(store: &Store, facts: &Facts<'_>) -> Option<Self> {
        if !facts.is_complete::<Node>("") {
            return None;
        }
        let idle = |node| NodeUse { node, permanent: Usage::default(), blocked: Usage::default() };
        let mut occupancy = Self {
            nodes: facts.last_seen::<Node>("").into_iter().map(idle).collect(),
            tenants: Vec::new(),
            tenant_positions: HashMap::new(),
            shapes: Vec::new(),
            shape_positions: HashMap::new(),
        };
        let waiting = occupancy.add_pods(store, facts);
        occupancy.add_needs(&waiting, facts);
        occupancy.block_half_placed_gangs();
        while occupancy.release_those_that_fit() {}
        occupancy.rank_blockers();
        Some(occupancy)
    }

    /// Returns the pods that have no node, each with its tenant and whether its job needs it to go on.
    fn add_pods<'f>(&mut self, store: &Store, facts: &Facts<'f>) -> Vec<(usize, &'f JobPod, bool)> {
        let mut sets_that_take_turns: HashSet<(usize, Option<&str>)> = HashSet::new();
        let mut counted_pods: HashMap<(usize, Option<&str>), i64> = HashMap::new();
        let mut waiting = Vec::new();
        for (namespace, pod) in facts.everywhere::<JobPod>() {
            let node = pod.node.as_deref().filter(|_| pod.holds_a_node());
            let node = node.and_then(|name| self.nodes.binary_search_by(|it| (*it.node.name).cmp(name)).ok());
            if pod.stays_on_its_node() {
                if let Some(node) = node {
                    self.nodes[node].permanent.add_pod(pod);
                }
                continue;
            }
            let member = membership(pod);
            let position = self.tenant_position(namespace, member.title);
            let tenant = &mut self.tenants[position];
            tenant.created = tenant.created.max(pod.created);
            tenant.last_change = tenant.last_change.max(pod.created).max(pod.status.last_change());
            if pod.status.phase == Phase::Succeeded {
                sets_that_take_turns.insert((position, member.set));
            } else if let Some(node) = node.filter(|_| pod.deleted.is_none()) {
                tenant.placed.entry(node).or_default().add_pod(pod);
                tenant.claims_devices |= pod.claims_devices;
                *counted_pods.entry((position, member.set)).or_default() += 1;
            } else if pod.is_unschedulable() {
                waiting.push((position, pod, member.set));
            }
        }
        let mut minimums: HashMap<usize, HashMap<String, i64>> = HashMap::new();
        let with_needs = waiting.into_iter().map(|(position, pod, set)| {
            let PodOwner { namespace, title, .. } = &self.tenants[position];
            let job = batch_job_of(namespace, pod, facts);
            // Kueue admits a Job's pods as one.
            let is_of_a_gang = set.is_some() || job.is_some_and(|job| job.labels.get(kueue::QUEUE_LABEL).is_some());
            let takes_turns =
                sets_that_take_turns.contains(&(position, set)) || job.is_some_and(|job| job.succeeded_pods > 0);
            let minimums = minimums.entry(position).or_insert_with(|| elastic::minimums(store, namespace, title));
            let counted = counted_pods.entry((position, set)).or_default();
            *counted += 1;
            let is_spare =
                set.and_then(|set| minimums.get(&set.to_lowercase())).is_some_and(|fewest| *counted > *fewest);
            (position, pod, is_of_a_gang && !takes_turns && !is_spare)
        });
        with_needs.collect()
    }

    fn tenant_position(&mut self, namespace: &str, title: String) -> usize {
        let next = self.tenants.len();
        let position = *self.tenant_positions.entry((namespace.to_owned(), title.clone())).or_insert(next);
        if position == next {
            self.tenants.push(PodOwner {
                namespace: namespace.to_owned(),
                title,
                created: None,
                last_change: None,
                placed: BTreeMap::new(),
                needed: BTreeMap::new(),
                claims_devices: false,
                is_blocked: false,
            });
        }
        position
    }

    fn add_needs(&mut self, waiting: &[(usize, &JobPod, bool)], facts: &Facts<'_>) {
        for &(tenant, pod, is_of_a_gang) in waiting {
            let key = (pod.placement.clone().unwrap_or_default(), pod.requests.clone());
            if !self.shape_positions.contains_key(&key)
                && self.shapes.len() < MAX_SHAPES
                && let Some(shape) = PodShape::new(&key.0, &key.1, &self.nodes, facts)
            {
                self.shape_positions.insert(key.clone(), self.shapes.len());
                self.shapes.push(shape);
            }
            if let Some(shape) = self.shape_positions.get(&key).filter(|_| is_of_a_gang) {
                *self.tenants[tenant].needed.entry(*shape).or_default() += 1;
            }
        }
    }

    fn block_half_placed_gangs(&mut self) {
        for node in &mut self.nodes {
            node.blocked = node.permanent.clone();
        }
        for tenant in self.tenants.iter_mut().filter(|tenant| !tenant.needed.is_empty()) {
            tenant.is_blocked = true;
            for (node, usage) in &tenant.placed {
                self.nodes[*node].blocked = self.nodes[*node].blocked.plus(usage, 1);
            }
        }
        for shape in &mut self.shapes {
            let usable = self.nodes.iter().enumerate().filter(|(position, _)| shape.may_use(*position));
            shape.capacity = usable.map(|(_, it)| shape.room_on(&it.node, &it.blocked)).fold(0, i64::saturating_add);
        }
    }

    /// Returns whether it released any.
    fn release_those_that_fit(&mut self) -> bool {
        let mut has_released = false;
        for tenant in self.tenants.iter_mut().filter(|tenant| tenant.is_blocked) {
            if tenant.needed.iter().any(|(shape, needed)| self.shapes[*shape].capacity < *needed) {
                continue;
            }
            tenant.is_blocked = false;
            has_released = true;
            for (position, usage) in &tenant.placed {
                let NodeUse { node, blocked, .. } = &mut self.nodes[*position];
                let after = blocked.plus(usage, -1);
                for shape in self.shapes.iter_mut().filter(|shape| shape.may_use(*position)) {
                    let gain = shape.room_on(node, &after) - shape.room_on(node, blocked);
                    shape.capacity = shape.capacity.saturating_add(gain);
                }
                *blocked = after;
            }
        }
        has_released
    }

    fn rank_blockers(&mut self) {
        let mut blocked: Vec<usize> = (0..self.tenants.len()).filter(|it| self.tenants[*it].is_blocked).collect();
        blocked.sort_by_key(|it| std::cmp::Reverse(self.tenants[*it].created));
        for shape in &mut self.shapes {
            let is_in_the_way = |it: &usize| self.tenants[*it].placed.keys().any(|node| shape.may_use(*node));
            shape.blockers = blocked.iter().copied().filter(is_in_the_way).collect();
        }
    }

    /// For a pod that the scheduler could not place: its shape's position, and its tenant.
    pub fn find(&self, namespace: &str, pod: &JobPod) -> Option<(usize, &PodOwner)> {
        let shape = *self.shape_positions.get(&(pod.placement.clone()?, pod.requests.clone()))?;
        let tenant = *self.tenant_positions.get(&(namespace.to_owned(), membership(pod).title))?;
        Some((shape, self.tenants.get(tenant)?))
    }

    pub fn shape(&self, position: usize) -> &PodShape {
        &self.shapes[position]
    }

    pub fn outlook(&self, position: usize, tenant: &PodOwner) -> RoomForecast<'_> {
        let shape = self.shape(position);
        let needed = tenant.needed.get(&position).copied().unwrap_or(1);
        let fitting = self.capacity_beside(position, tenant);
        if fitting < needed {
            return RoomForecast::NoRoom { needed, fitting };
        }
        let is_released = !tenant.needed.is_empty() && !tenant.is_blocked;
        if is_released || shape.capacity >= needed {
            return RoomForecast::Fits;
        }
        let others =
            shape.blockers.iter().map(|other| &self.tenants[*other]).filter(|other| !std::ptr::eq(*other, tenant));
        let others: Vec<&PodOwner> = others.take(3).collect();
        let fits_alone = |other: &&PodOwner| {
            other.needed.iter().all(|(shape, needed)| self.capacity_beside(*shape, other) >= *needed)
        };
        let is_mutual = tenant.is_blocked && !tenant.placed.is_empty() && others.first().is_some_and(fits_alone);
        RoomForecast::Blocked { others, is_mutual }
    }

    /// How many fit if only the pods that never end stay, and those of this tenant if it is a gang.
    fn capacity_beside(&self, position: usize, tenant: &PodOwner) -> i64 {
        let shape = self.shape(position);
        let mut capacity = shape.capacity_alone;
        if tenant.needed.contains_key(&position) {
            for (node, usage) in tenant.placed.iter().filter(|(node, _)| shape.may_use(**node)) {
                let NodeUse { node, permanent, .. } = &self.nodes[*node];
                capacity -= shape.room_on(node, permanent) - shape.room_on(node, &permanent.plus(usage, 1));
            }
        }
        capacity
    }

    /// Whether the nodes that the shape may use have pods that never end, and no others.
    pub fn has_only_daemons(&self, position: usize) -> bool {
        let shape = self.shape(position);
        let mut taken_nodes = self.tenants.iter().flat_map(|tenant| tenant.placed.keys());
        shape.taken_by_daemons.is_some() && !taken_nodes.any(|node| shape.may_use(*node))
    }

    /// What each job that can end holds of a resource, on the nodes that the shape may use.
    pub fn shares(&self, position: usize, resource: &str, only_with_devices: bool) -> Vec<((&str, String), Quantity)> {
        let shape = self.shape(position);
        let mut shares = Vec::new();
        for tenant in self.tenants.iter().filter(|it| !it.is_blocked && (it.claims_devices || !only_with_devices)) {
            let held = tenant.placed.iter().filter(|(node, _)| shape.may_use(**node));
            let total = held.fold(Quantity::ZERO, |total, (_, usage)| total + usage.get(resource));
            shares.push(((tenant.namespace.as_str(), tenant.title.clone()), total));
        }
        shares
    }
}

fn batch_job_of<'f>(namespace: &str, pod: &JobPod, facts: &Facts<'f>) -> Option<&'f BatchJob> {
    facts.get::<BatchJob>(namespace, pod.owner.as_ref()?.title.strip_prefix("Job/")?).present()
}
