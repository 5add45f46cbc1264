//! Kueue's topology-aware scheduling, which admits a pod set only if its nodes can take it as asked.

use super::Obstacle;
use super::capacity::{Fit, pods, with_reason};
use crate::rules::kueue::topology::TopologyRequest;
use crate::text::words::Plain;

rules! {
    /// Under topology-aware scheduling, the flavor's nodes can take a pod set in the domain and the slices that it asks for.
    KUEUE_TOPOLOGY_FIT: "kueue/topology-fit", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: pods, nominalQuota: 9}]}]}]}}, {kind: ResourceFlavor, metadata: {name: f}, spec: {topologyName: t}}, {kind: Topology, metadata: {name: t}, spec: {levels: [{nodeLabel: rack}]}}, {kind: Node, metadata: {name: n1, labels: {rack: a}}, status: {allocatable: {pods: 1}}}, {kind: Node, metadata: {name: n2, labels: {rack: b}}, status: {allocatable: {pods: 1}}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}, spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "required-topology]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-preferred-topology: rack}}, spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }
}

pub fn obstacle<'a>(fit: &Fit<'a, '_>) -> Option<Obstacle<'a>> {
    let (request, wanted) = (TopologyRequest::of(fit.set), fit.set.pod_count());
    // Kueue goes by resources alone, and does not look at host ports.
    let domains =
        |key: &str| fit.site.domains(key, |position| fit.per_node.get(position).copied().filter(|room| *room > 0));
    if let Some(obstacle) = fit.by_resources() {
        return Some(obstacle);
    }
    if let Some(level) = request.required
        && let Some(largest) =
            domains(level.text()).map(|domains| domains.largest()).filter(|largest| *largest < wanted)
    {
        let spare = fit.with_headroom();
        let advised =
            fit.site.domains(level.text(), |position| spare.get(position).copied().filter(|room| *room > 0))?.largest();
        let lower = with_reason(fit.lower_to(advised).1, advised < largest);
        return Some(Obstacle {
            at: level,
            problem: format!(
                "asks for {} in one {}, and the largest holds {largest}",
                pods(wanted),
                Plain(level.text())
            ),
            fix: format!("ask for a wider level, make it preferred, or {lower}"),
        });
    }
    request.slices.iter().find_map(|slice| {
        let (size, needed) = (slice.size, wanted.checked_div(slice.size)?);
        let held = domains(&slice.level)?.total(|room| room.checked_div(size).unwrap_or(0));
        (held < needed).then(|| Obstacle {
            at: slice.at,
            problem: format!(
                "asks for {needed} slices of {}, each in one {}, and the nodes hold {held}",
                pods(size),
                Plain(&slice.level)
            ),
            fix: "use smaller slices, or a wider level".to_owned(),
        })
    })
}
