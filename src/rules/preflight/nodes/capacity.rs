//! The most pods of one set that can run at once, with the nodes to themselves. Each bound is a function of its own.

use super::demand::{Demand, Filter, Origin, hard_spreads};
use super::hosts::{Hosts, Site, describe, verb};
use super::terms::{Kin, anti_affinities, selects};
use super::{Obstacle, headroom};
use crate::api::node_selector::NodeLabel;
use crate::api::pod_spec;
use crate::document::Field;
use crate::rules::downsizing;
use crate::text::words::{Plain, counted};
use crate::workload::{Exclusive, PodSet};

/// One set on one site.
pub struct Fit<'a, 's> {
    pub demand: &'s Demand<'a>,
    pub set: PodSet<'a>,
    pub site: &'s Site<'s>,
    pub namespace: &'s str,
    /// How many pods one node of each of the site's hosts holds.
    pub per_node: &'s [i64],
    has_a_host_port: bool,
    /// The topology keys by which no two of its pods can share a domain.
    apart_by: Vec<&'a str>,
}

/// A host port, by its number and protocol.
pub type Port<'a> = (i64, &'a str, Field<'a>);

/// The ports that a pod takes on every address of its node.
pub fn host_ports<'a>(pod: Field<'a>) -> impl Iterator<Item = Port<'a>> + use<'a> {
    let on_host_network = pod.get("hostNetwork").is_true();
    let lasting = pod
        .get("initContainers")
        .items()
        .filter(|container| pod_spec::is_sidecar(*container))
        .chain(pod.get("containers").items());
    lasting.flat_map(|container| container.get("ports").items()).filter_map(move |port| {
        let own = port.get("hostPort").present().filter(|number| number.int() > Some(0));
        let number = own.or(on_host_network.then(|| port.get("containerPort")))?;
        Some((number.int()?, port.get("protocol").text_or("TCP"), number))
    })
}

impl<'a, 's> Fit<'a, 's> {
    pub fn new(
        demand: &'s Demand<'a>,
        set: PodSet<'a>,
        site: &'s Site<'s>,
        namespace: &'s str,
        per_node: &'s [i64],
    ) -> Self {
        let has_one_job_a_node = || set.replicas.value == 1 || matches!(set.exclusive(), Exclusive::ByAffinity(_));
        let repels = |term, kin| selects(term, set, set, kin, namespace) == Some(true);
        let apart_by = anti_affinities(set)
            .filter(|term| repels(*term, Kin::SameJob) && (has_one_job_a_node() || repels(*term, Kin::SameSet)))
            .filter(|_| set.pod.get("nodeName").is_empty())
            .map(|term| term.get("topologyKey").text())
            .collect();
        let has_a_host_port = host_ports(set.pod).next().is_some();
        Self { demand, set, site, namespace, per_node, has_a_host_port, apart_by }
    }

    pub fn obstacle(&self) -> Option<Obstacle<'a>> {
        self.by_resources()
            .or_else(|| self.by_host_port())
            .or_else(|| anti_affinities(self.set).find_map(|term| self.by_anti_affinity(term)))
            .or_else(|| self.by_exclusive_placement())
    }

    /// The pods that must fit. Under JobSet's node-selector strategy, each Job has nodes of its own.
    pub fn wanted(&self) -> i64 {
        if matches!(self.set.exclusive(), Exclusive::ByNodeSelector) {
            self.set.replica_size.value
        } else {
            self.set.pod_count()
        }
    }

    pub fn by_resources(&self) -> Option<Obstacle<'a>> {
        let most = self.site.total(self.per_node);
        if most >= self.wanted() {
            return None;
        }
        let used = self.site.used(self.per_node);
        let held = |filter: &Filter<'a>| {
            let Filter::Room(resource, amount) = *filter else { return None };
            let counts = used.iter().map(|hosts| hosts.room(resource).holds(amount).saturating_mul(hosts.count()));
            Some((counts.fold(0, i64::saturating_add), resource, amount))
        };
        let (_, resource, amount) = self.demand.filters.iter().filter_map(held).min()?;
        let limit = if resource == "pods" {
            "by their pod limit".to_owned()
        } else {
            format!("at {amount} {} each", Plain(resource))
        };
        let holding =
            format!("{} {} {most} {limit}", describe(&used, " that can take them"), verb(&used, "holds", "hold"));
        let advised = self.site.total(&self.with_headroom());
        let (at, lower) = self.lower_to(advised);
        Some(Obstacle {
            at,
            problem: format!("needs {} at once, and {holding}", pods(self.wanted())),
            fix: format!("{}, or add nodes", with_reason(lower, advised < most)),
        })
    }

    fn by_host_port(&self) -> Option<Obstacle<'a>> {
        let (number, _, at) = host_ports(self.set.pod).next()?;
        let one_each: Vec<i64> = self.per_node.iter().map(|room| (*room).min(1)).collect();
        let nodes = self.site.total(&one_each);
        (nodes < self.wanted()).then(|| Obstacle {
            at,
            problem: format!(
                "each of {} takes port {number} on its node, and only {} can take them",
                pods(self.wanted()),
                nodes_of(nodes)
            ),
            fix: format!("do without the host port, or {}", self.lower_to(nodes).1),
        })
    }

    fn by_anti_affinity(&self, term: Field<'a>) -> Option<Obstacle<'a>> {
        let (set, key) = (self.set, term.get("topologyKey").text());
        let repels =
            |kin| set.pod.get("nodeName").is_empty() && selects(term, set, set, kin, self.namespace) == Some(true);
        let repelled = (repels(Kin::SameJob), repels(Kin::SameSet));
        let wanted = match repelled {
            (true, true) => self.wanted(),
            (true, false) => set.replica_size.value,
            // One pod of each Job.
            (false, true) => set.replicas.value.min(self.wanted()),
            (false, false) => return None,
        };
        let domains = self.site.domains(key, |position| self.room_at(position))?;
        let most = domains.total(|_| 1).saturating_add(domains.outside);
        let lower = || match repelled {
            (true, true) => self.lower_to(most).1,
            (true, false) => downsizing::lower_job_size(set, most),
            (false, _) => downsizing::lower_replicas(set, most),
        };
        (most < wanted).then(|| Obstacle {
            at: term,
            problem: format!(
                "keeps {} apart by {}, and the nodes that can take them then hold only {most}",
                pods(wanted),
                Plain(key)
            ),
            fix: format!("make it a preferred term, or {}", lower()),
        })
    }

    fn by_exclusive_placement(&self) -> Option<Obstacle<'a>> {
        let Exclusive::ByAffinity(topology) = self.set.exclusive() else { return None };
        let (key, size, jobs) = (Plain(topology.text()), self.set.replica_size.value, self.set.replicas.value);
        let domains = self.site.domains(topology.text(), |position| self.room_at(position))?;
        let large_enough = domains.total(|room| i64::from(room >= size));
        if large_enough == 0 {
            let (largest, spare) = (domains.largest(), self.with_headroom());
            let room = |position| self.room_at(position).min(spare.get(position).copied());
            let advised = self.site.domains(topology.text(), room)?.largest();
            let lower = with_reason(downsizing::lower_job_size(self.set, advised), advised < largest);
            return Some(Obstacle {
                at: self.set.replica_size.field,
                problem: format!(
                    "exclusive placement keeps a Job's {} in one {key}, and the largest holds {largest}",
                    pods(size)
                ),
                fix: format!("{lower}, or place Jobs by a wider topology"),
            });
        }
        (large_enough < jobs).then(|| Obstacle {
            at: self.set.replicas.field,
            problem: format!("exclusive placement gives each of {jobs} Jobs its own {key}, and {large_enough} of those can take a Job"),
            fix: format!("{}, or place Jobs by a narrower topology", downsizing::lower_replicas(self.set, large_enough)),
        })
    }

    /// The emptiest domain holds back the others, even if no pod can go there. `others` are the job's other sets.
    pub fn by_spread(&self, others: impl Iterator<Item = PodSet<'a>> + Clone) -> Option<Obstacle<'a>> {
        // An exclusive Job's later pods select their leader's domain, and so are not measured against the others.
        let is_exclusive = matches!(self.set.exclusive(), Exclusive::ByAffinity(_));
        if is_exclusive || !self.set.pod.get("nodeName").is_empty() {
            return None;
        }
        hard_spreads(self.set.pod).find_map(|spread| {
            let (set, key) = (self.set, spread.get("topologyKey").text());
            let counts = |other, kin| selects(spread, set, other, kin, self.namespace);
            // The scheduler counts no pod for a selector that says nothing.
            let says_nothing =
                spread.get("labelSelector").fields().all(Field::is_empty) && spread.get("matchLabelKeys").is_empty();
            let is_shared = others.clone().any(|other| counts(other, Kin::OtherSet) != Some(false));
            let wanted = match (counts(set, Kin::SameJob), counts(set, Kin::SameSet)) {
                _ if says_nothing || is_shared => return None,
                (Some(true), Some(true)) => self.wanted(),
                (Some(true), Some(false)) => set.replica_size.value,
                _ => return None,
            };
            // A pool's nodes may help, and need not exist to hold the others back.
            if self.site.used(self.per_node).iter().any(|hosts| matches!(hosts, Hosts::Pool(_))) {
                return None;
            }
            let domains = self.site.domains(key, |position| self.room_if_counted(spread, position))?;
            let are_too_few = domains.total(|_| 1) < spread.get("minDomains").int().unwrap_or(1);
            let emptiest = if are_too_few { 0 } else { domains.all.iter().map(|domain| domain.room).min()? };
            let ceiling = emptiest.saturating_add(spread.get("maxSkew").int()?);
            let most = domains.total(|room| room.min(ceiling));
            let why = if are_too_few {
                "there are fewer than minDomains".to_owned()
            } else {
                format!("one holds only {emptiest}")
            };
            (most < wanted).then(|| Obstacle {
                at: spread,
                problem: format!("spreads {} evenly over {}, but {why}, so {most} can run", pods(wanted), Plain(key)),
                fix: "use ScheduleAnyway, or select only the nodes that the pods can use".to_owned(),
            })
        })
    }

    /// A spread constraint counts the nodes that the pods select, whether or not the pods fit there.
    fn room_if_counted(&self, spread: Field<'_>, position: usize) -> Option<i64> {
        let hosts = *self.site.hosts.get(position)?;
        let is_honoured = |filter: &Filter<'_>| match filter {
            Filter::Label(_, Origin::TopologyKey) => true,
            Filter::Label(..) | Filter::AnyOf(..) => spread.get("nodeAffinityPolicy").text() != "Ignore",
            Filter::Taints => spread.get("nodeTaintsPolicy").text() == "Honor",
            Filter::Room(..) => false,
        };
        let is_counted =
            self.demand.filters.iter().all(|filter| !is_honoured(filter) || self.demand.passes(filter, hosts));
        (is_counted && matches!(hosts, Hosts::Nodes(_))).then(|| self.room_at(position).unwrap_or(0))
    }

    pub fn room_at(&self, position: usize) -> Option<i64> {
        let room = *self.per_node.get(position).filter(|room| **room > 0)?;
        Some(if self.is_one_a_node(position) { 1 } else { room })
    }

    fn is_one_a_node(&self, position: usize) -> bool {
        let Some(hosts) = self.site.hosts.get(position) else { return false };
        let has_key = |key: &&str| matches!(hosts.label(key), NodeLabel::Is(_));
        self.has_a_host_port || self.apart_by.iter().any(has_key)
    }

    /// Like `per_node`, beside each node's DaemonSets. A node that holds one pod is still taken to.
    pub fn with_headroom(&self) -> Vec<i64> {
        let on_one = |(hosts, whole): (&Hosts<'_>, &i64)| {
            let held = self.demand.filters.iter().filter_map(|filter| match filter {
                Filter::Room(resource, amount) => Some(headroom::usable(resource, hosts.room(resource)).holds(*amount)),
                _ => None,
            });
            if *whole > 1 { held.fold(*whole, i64::min).max(1) } else { *whole }
        };
        self.site.hosts.iter().zip(self.per_node).map(on_one).collect()
    }

    /// The count to lower so that `most` pods are wanted, and how.
    pub fn lower_to(&self, most: i64) -> (Field<'a>, String) {
        let has_own_nodes = matches!(self.set.exclusive(), Exclusive::ByNodeSelector);
        let jobs = if has_own_nodes { 1 } else { self.set.replicas.value };
        downsizing::to_at_most(self.set, jobs, self.set.replica_size.value, most)
    }
}

/// Says why the advice is below the number in the problem, if it is.
pub fn with_reason(advice: String, leaves_headroom: bool) -> String {
    if leaves_headroom { format!("{advice} {}", headroom::STATED) } else { advice }
}

pub fn pods(count: i64) -> String {
    counted(count.try_into().unwrap_or(0), "pod")
}

fn nodes_of(count: i64) -> String {
    counted(count.try_into().unwrap_or(0), "node")
}
