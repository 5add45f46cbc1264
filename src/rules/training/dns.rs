//! A pod on its node's network uses the node's DNS, which knows nothing of the cluster's names.

use super::ranks::Ranks;
use crate::document::{Edit, Field};
use crate::finding::Fix;
use crate::rules::Check;

rules! {
    /// A pod with hostNetwork needs dnsPolicy: ClusterFirstWithHostNet to find another pod by its name.
    TRAINING_DNS: "training/dns", Warn, needs Nothing, in Pod {
        fails: "{hostNetwork: true, containers: [{name: main, image: busybox, env: [{name: MASTER_ADDR, value: demo-w-0-0.demo}]}]}",
        at: "dnsPolicy",
        passes: "{hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet, containers: [{name: main, image: busybox, env: [{name: MASTER_ADDR, value: demo-w-0-0.demo}]}]}",
    }
}

const POLICY: &str = "ClusterFirstWithHostNet";

pub(super) fn check(check: Check<'_>, ranks: &Ranks<'_, '_>) {
    let (pod, check) = (ranks.set.pod, check.under(&TRAINING_DNS));
    let policy = pod.get("dnsPolicy");
    if !pod.get("hostNetwork").is_true() || matches!(policy.text(), POLICY | "None") {
        return;
    }
    if ranks.set.workload.kind.networking().sets_dns_policy || !ranks.uses_cluster_dns() {
        return;
    }
    // Some clouds answer a node's questions about full cluster names too.
    let has_full_names =
        !ranks.addresses.is_empty() && ranks.addresses.iter().all(|address| address.value.contains(".svc."));
    let check = if has_full_names { check.note("unless the nodes' own DNS knows the cluster's names") } else { check };
    let problem = "with hostNetwork the pods use their node's DNS, so they cannot find each other by name";
    check.fail_and_offer(policy, problem, || {
        Fix::advice(format_args!("set dnsPolicy: {POLICY}")).with_safe_edits([Edit::set(policy, POLICY)])
    });
}

impl Ranks<'_, '_> {
    pub(super) fn uses_cluster_dns(&self) -> bool {
        let networking = self.set.workload.kind.networking();
        let is_named_by_the_operator = networking.names_peers && self.pod_count() > 1;
        is_named_by_the_operator
            || self.addresses.iter().any(|address| address.value.ends_with(".svc") || address.value.contains(".svc."))
            || self.pod_addresses.iter().any(|address| !address.may_be_another_service)
            || self.launches.iter().any(|launch| mentions_a_peer(launch.container, networking.peer_names))
    }
}

fn mentions_a_peer(container: Field<'_>, peer_names: &[&str]) -> bool {
    let env = container
        .get("env")
        .items()
        .flat_map(|entry| [entry.get("value"), entry.get("valueFrom").get("fieldRef").get("fieldPath")]);
    let mut texts = env.chain(container.get("command").items()).chain(container.get("args").items()).map(Field::text);
    texts.any(|text| peer_names.iter().any(|name| text.contains(name)))
}
