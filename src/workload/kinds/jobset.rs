//! A JobSet: one set of pods for each replicatedJob.

use serde_json::Value;

use super::jobset_children;
use crate::api::Labels;
use crate::api::condition::Condition;
use crate::api::jobset::{annotation, dedicated_node, group_name, label};
use crate::api::kinds::{self, Kind};
use crate::document::Field;
use crate::workload::job_template::{JobDefaults, JobTemplate};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::{HostNames, OperatorNetworking, SwitchedOff};
use crate::workload::properties::{
    Count, DedicatedNodes, Dependency, Exclusive, Label, Lifecycle, Milestone, Outcome, OwnClaim,
};

const JOB_DEFAULTS: JobDefaults = JobDefaults { is_indexed: true, restart_policy: "OnFailure" };

/// A JobSet's own fields, for its own rules.
#[derive(Clone, Copy)]
pub struct JobSet<'a> {
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
}

impl<'a> JobSet<'a> {
    pub fn new(object: Field<'a>) -> Self {
        Self { metadata: object.get("metadata"), spec: object.get("spec") }
    }

    pub fn workload(self) -> Workload<'a> {
        Workload { kind: &JobSetKind, metadata: self.metadata, spec: self.spec }
    }

    pub fn replicated_jobs(self) -> impl Iterator<Item = JobTemplate<'a>> + Clone + use<'a> {
        self.spec.get("replicatedJobs").items().map(move |entry| self.replicated_job(entry))
    }

    /// Takes an entry of `spec.replicatedJobs`.
    pub fn replicated_job(self, entry: Field<'a>) -> JobTemplate<'a> {
        let mut job = JobTemplate::single(self.workload(), entry, entry.get("template").get("spec"), &JOB_DEFAULTS);
        let replicas = entry.get("replicas");
        job.set.name = entry.get("name").text();
        job.set.replicas = Count { value: replicas.int().unwrap_or(1), field: replicas };
        job
    }
}

pub struct JobSetKind;

impl WorkloadKind for JobSetKind {
    fn api(&self) -> Kind {
        kinds::JOBSET
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec.get("replicatedJobs")
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        let jobset = JobSet { metadata: workload.metadata, spec: workload.spec };
        let mut sets = Vec::with_capacity(workload.sets_field().len());
        sets.extend(jobset.replicated_jobs().map(|job| job.set));
        sets
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let status = workload.status();
        let holds = |condition: &str| Condition::holding(status, condition).is_some();
        let outcome =
            if holds("Failed") { Some(Outcome::Failed) } else { holds("Completed").then_some(Outcome::Succeeded) };
        Lifecycle { outcome, restarts: status.get("restarts").int().unwrap_or(0) }
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        counts_by_name(workload, workload.status().get("replicatedJobsStatus"))
    }

    fn name_label(&self) -> Option<&'static str> {
        Some(label::NAME)
    }

    fn set_name<'l>(&self, labels: &'l Labels) -> Option<&'l str> {
        labels.get(label::REPLICATED_JOB)
    }

    fn usual_controller(&self) -> &'static str {
        "jobset.sigs.k8s.io/jobset-controller"
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        let Some(name) = key.strip_prefix(label::PREFIX) else { return JobTemplate::for_set(set)?.added_label(key) };
        Some(match name {
            "jobset-name" => {
                set.workload.metadata.get("name").filled().map_or(Label::OfTheSet, |name| Label::Is(name.text()))
            }
            "replicatedjob-name" => Label::Is(set.name),
            "group-name" => Label::Is(group_name(set.origin)),
            "job-index" | "job-global-index" | "job-group-index" | "job-key" | "job-restart-attempt" => {
                Label::OfEachJob
            }
            "coordinator" if set.workload.spec.get("coordinator").exists() => Label::OfTheSet,
            _ if label::is_generated(key) => Label::OfTheSet,
            _ => return None,
        })
    }

    fn exclusive<'a>(&self, set: PodSet<'a>) -> Exclusive<'a> {
        let job_metadata = set.origin.get("template").get("metadata");
        let [jobset, job, pod] = [set.workload.metadata, job_metadata, set.pod_metadata].map(Placement::read);
        let of_the_job = job.topology.or(jobset.topology);
        // The JobSet's strategy is copied to its Jobs only together with its topology.
        let job_is_by_selector = job.is_by_selector || (jobset.is_by_selector && jobset.topology.is_some());
        if of_the_job.is_some() && job_is_by_selector {
            return Exclusive::ByNodeSelector;
        }
        match of_the_job.or(pod.topology) {
            Some(topology) if !pod.is_by_selector => Exclusive::ByAffinity(topology),
            _ => Exclusive::No,
        }
    }

    fn dedicated_nodes(&self, set: PodSet<'_>, namespace: &str) -> Option<DedicatedNodes> {
        Some(DedicatedNodes {
            label: dedicated_node::LABEL,
            value: format!("{namespace}_{}", set.last_replica_name()),
            taint: dedicated_node::TAINT,
        })
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking { peer_names: &["JOBSET_COORDINATOR", label::COORDINATOR], ..OperatorNetworking::default() }
    }

    fn count_fields(&self) -> &'static str {
        "replicas, or both parallelism and completions"
    }

    fn start_order_field(&self) -> Option<&'static str> {
        Some("dependsOn")
    }

    fn fields_naming_lost_pods(&self, set: PodSet<'_>, replicas: i64, replica_size: i64) -> Vec<&'static str> {
        let coordinator = set.workload.spec.get("coordinator");
        let mut fields = Vec::new();
        if coordinator.get("replicatedJob").text() == set.name {
            fields.extend((coordinator.get("jobIndex").int() >= Some(replicas)).then_some("coordinator.jobIndex"));
            fields.extend((coordinator.get("podIndex").int() >= Some(replica_size)).then_some("coordinator.podIndex"));
        }
        fields
    }

    fn needs_every_set(&self, workload: Workload<'_>) -> bool {
        let policy = workload.spec.get("successPolicy");
        policy.get("operator").text_or("All") == "All" && policy.get("targetReplicatedJobs").is_empty()
    }

    fn dependencies<'a>(&self, set: PodSet<'a>) -> Vec<Dependency<'a>> {
        let mut dependencies = Vec::new();
        for field in set.origin.get("dependsOn").items() {
            let until = if field.get("status").text() == "Complete" { Milestone::Complete } else { Milestone::Ready };
            dependencies.push(Dependency { set: Some(field.get("name").text()), until, field });
        }
        let order = set.workload.spec.get("startupPolicy").get("startupPolicyOrder");
        if order.text() == "InOrder" {
            dependencies.push(Dependency { set: None, until: Milestone::Ready, field: order });
        }
        dependencies
    }

    fn claims<'a>(&self, workload: Workload<'a>) -> Vec<OwnClaim<'a>> {
        let mut claims = Vec::new();
        for policy in workload.spec.get("volumeClaimPolicies").items() {
            let is_retained = policy.get("retentionPolicy").get("whenDeleted").text() == "Retain";
            for template in policy.get("templates").items() {
                claims.push(OwnClaim {
                    name: format!("{}-{}", template.get("metadata").get("name").text(), workload.name()),
                    template,
                    retention_path: (!is_retained).then(|| format!("{}.retentionPolicy.whenDeleted", policy.path())),
                });
            }
        }
        claims
    }

    fn headless_service<'a>(&self, workload: Workload<'a>) -> Option<Field<'a>> {
        Some(workload.spec.get("network").get("enableDNSHostnames")).filter(|switch| switch.bool() != Some(false))
    }

    fn host_names<'a>(&self, set: PodSet<'a>) -> Option<HostNames<'a>> {
        let (job, network) = (JobTemplate::for_set(set)?, set.workload.spec.get("network"));
        let (switch, own) = (network.get("enableDNSHostnames"), set.pod.get("subdomain").filled());
        let is_off = switch.bool() == Some(false);
        // With the switch off, the pods keep a subdomain of their own, for a Service of the user's.
        let subdomain =
            own.filter(|_| is_off).or(network.get("subdomain").filled()).unwrap_or(set.workload.name_field());
        Some(HostNames {
            infix: format!("-{}", set.name),
            indexes: vec![set.replicas.value, job.index_count()],
            subdomain: Some(subdomain.text().to_owned()),
            switched_off: job.unindexed().or((is_off && own.is_none()).then_some(SwitchedOff::ByField(switch))),
        })
    }

    fn last_replica_name(&self, set: PodSet<'_>) -> String {
        format!("{}-{}-{}", set.workload.name(), set.name, set.replicas.value.saturating_sub(1))
    }

    fn first_job(&self, set: PodSet<'_>, namespace: &str) -> Option<Value> {
        Some(jobset_children::first_job(JobTemplate::for_set(set)?, namespace))
    }
}

/// Takes a list with the status of each replicatedJob.
pub(super) fn counts_by_name(workload: Workload<'_>, statuses: Field<'_>) -> Vec<ReportedCounts> {
    let statuses = statuses.by_name();
    let mut all = Vec::new();
    for name in workload.spec.get("replicatedJobs").each("name") {
        let status = statuses.get(name.text());
        let jobs = |key: &'static str| status.and_then(|status| status.get(key).int()).unwrap_or(0).max(0);
        all.push(ReportedCounts { active: jobs("active"), ready: jobs("ready"), succeeded: jobs("succeeded") });
    }
    all
}

/// What the annotations of one level ask of exclusive placement.
struct Placement<'a> {
    topology: Option<Field<'a>>,
    is_by_selector: bool,
}

impl<'a> Placement<'a> {
    fn read(metadata: Field<'a>) -> Self {
        let annotations = metadata.get("annotations");
        Self {
            topology: annotations.get(annotation::EXCLUSIVE_TOPOLOGY).present(),
            is_by_selector: annotations.get(annotation::BY_NODE_SELECTOR).exists(),
        }
    }
}
