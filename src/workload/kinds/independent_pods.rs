//! A Deployment, a StatefulSet or a bare Pod: one set of pods, each of which works by itself.

use crate::api::kinds::{self, Kind};
use crate::api::kueue;
use crate::api::pod_status::Phase;
use crate::document::Field;
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::HostNames;
use crate::workload::properties::{Count, Lifecycle, NameLimit, Outcome};

#[derive(PartialEq)]
pub enum IndependentPodsKind {
    Deployment,
    StatefulSet,
    Pod,
}

impl IndependentPodsKind {
    fn template<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        if *self == Self::Pod { workload.metadata.parent() } else { workload.spec.get("template") }
    }
}

impl WorkloadKind for IndependentPodsKind {
    fn api(&self) -> Kind {
        match self {
            Self::Deployment => kinds::DEPLOYMENT,
            Self::StatefulSet => kinds::STATEFUL_SET,
            Self::Pod => kinds::POD,
        }
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let set = PodSet::from_template(workload, workload.spec, "main", self.template(workload));
        vec![PodSet { replica_size: Count::read(workload.spec.get("replicas"), 1), ..set }]
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let outcome = match Phase::read(workload.status()) {
            Phase::Succeeded => Some(Outcome::Succeeded),
            Phase::Failed => Some(Outcome::Failed),
            _ => None,
        };
        Lifecycle { outcome, restarts: 0 }
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        let status = workload.status();
        if *self == Self::Pod {
            let is_in = |phase: Phase| i64::from(Phase::read(status) == phase);
            return vec![ReportedCounts {
                active: is_in(Phase::Running),
                ready: is_in(Phase::Running),
                succeeded: is_in(Phase::Succeeded),
            }];
        }
        let pods = [status.get("replicas"), status.get("readyReplicas"), status.absent("succeeded")];
        workload.pod_sets().map(|set| ReportedCounts::from_pods(set, pods)).collect()
    }

    fn child_kinds(&self) -> &'static [Kind] {
        if *self == Self::Deployment { &[kinds::REPLICA_SET] } else { &[] }
    }

    fn is_gang(&self, _workload: Workload<'_>) -> bool {
        false
    }

    /// Kueue also queues pods that name a queue themselves.
    fn queued_labels<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        let of_pods = self.template(workload).get("metadata").get("labels");
        if of_pods.get(kueue::QUEUE_LABEL).exists() { of_pods } else { workload.metadata.get("labels") }
    }

    /// Kueue admits a StatefulSet's pods together, and any other pod by itself.
    fn queued_count(&self, set: PodSet<'_>) -> i64 {
        let is_one_group =
            *self == Self::StatefulSet && set.workload.metadata.get("labels").get(kueue::QUEUE_LABEL).exists();
        if is_one_group { set.pod_count() } else { set.pod_count().min(1) }
    }

    fn claim_volumes<'a>(&self, workload: Workload<'a>) -> Vec<&'a str> {
        workload.spec.get("volumeClaimTemplates").each("metadata").map(|metadata| metadata.get("name").text()).collect()
    }

    fn name_limit(&self, workload: Workload<'_>) -> Option<NameLimit> {
        (*self == Self::StatefulSet).then(|| NameLimit::for_stateful_set(workload.name().into_owned()))
    }

    fn keeps_pods_running(&self) -> bool {
        *self != Self::Pod
    }

    fn host_names<'a>(&self, set: PodSet<'a>) -> Option<HostNames<'a>> {
        let spec = set.workload.spec;
        let service = spec
            .get("serviceName")
            .filled()
            .filter(|_| *self == Self::StatefulSet && !spec.get("ordinals").exists())?;
        let subdomain = Some(service.text().to_owned());
        Some(HostNames { infix: String::new(), indexes: vec![set.pod_count()], subdomain, switched_off: None })
    }

    fn count_fields(&self) -> &'static str {
        "replicas"
    }
}
