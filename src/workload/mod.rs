//! A JobSet, a Job or a CronJob as sets of like pods.
//!
//! Everything here is a view of the user's own manifest, so a finding can point at the field that it is about. What a
//! controller or the API server would add is assumed where it is absent.

mod batch;
mod children;
mod completed;
mod jobset;
mod labels;
mod phases;
mod pod_set;
pub mod progress;
pub mod requests;

use std::borrow::Cow;

pub use children::first_pod;
pub use completed::{CompletedPod, Defaults};
pub use jobset::{Exclusive, JobSet};
pub use labels::Label;
pub use phases::phases;
pub use pod_set::PodSet;

use crate::api::{controller, kueue};
use crate::document::Field;
use crate::text::words::clipped;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkloadKind {
    JobSet,
    Job,
    CronJob,
}

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub kind: WorkloadKind,
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
}

impl<'a> Workload<'a> {
    /// An object that does not give its kind is a JobSet.
    pub fn of(object: Field<'a>) -> Self {
        let kind = match object.get("kind").text() {
            "Job" => WorkloadKind::Job,
            "CronJob" => WorkloadKind::CronJob,
            _ => WorkloadKind::JobSet,
        };
        Self { kind, metadata: object.get("metadata"), spec: object.get("spec") }
    }

    /// One for each replicatedJob, or the only one of a Job or a CronJob.
    pub fn pod_sets(self) -> impl Iterator<Item = PodSet<'a>> + Clone + use<'a> {
        let only = (self.kind != WorkloadKind::JobSet).then(|| self.sets_field());
        let replicated = (self.kind == WorkloadKind::JobSet).then(|| self.sets_field().items());
        replicated.into_iter().flatten().chain(only).map(move |origin| PodSet::new(self, origin))
    }

    /// The field that holds all of the pod sets.
    pub fn sets_field(self) -> Field<'a> {
        match self.kind {
            WorkloadKind::JobSet => self.spec.get("replicatedJobs"),
            WorkloadKind::Job => self.spec,
            WorkloadKind::CronJob => self.spec.get("jobTemplate"),
        }
    }

    /// `metadata.name`, or `generateName` if that is what gives the name.
    pub fn name_field(self) -> Field<'a> {
        let name = self.metadata.get("name");
        name.filled().or(self.metadata.get("generateName").filled()).unwrap_or(name)
    }

    /// The name, or one of the length that the API server will generate. It begins many other names, so one that is
    /// far too long is cut.
    pub fn name(self) -> Cow<'a, str> {
        let field = self.name_field();
        match field.key() {
            "generateName" => format!("{:.58}xxxxx", field.text()).into(),
            _ => clipped(field.text(), 300).into(),
        }
    }

    /// The metadata and the spec of what Kueue would queue. For a CronJob that is each of its Jobs.
    pub fn queued_object(self) -> (Field<'a>, Field<'a>) {
        match self.kind {
            WorkloadKind::JobSet | WorkloadKind::Job => (self.metadata, self.spec),
            WorkloadKind::CronJob => (self.sets_field().get("metadata"), self.sets_field().get("spec")),
        }
    }

    /// A label of what Kueue would queue.
    pub fn queued_label(self, key: &'a str) -> Field<'a> {
        let own = self.queued_object().0.get("labels").get(key);
        self.inherited_labels().and_then(|labels| labels.get(key).present()).unwrap_or(own)
    }

    /// The label that puts it in a queue.
    pub fn queue_label(self) -> Field<'a> {
        self.queued_label(kueue::QUEUE_LABEL)
    }

    /// Whether it belongs to one of the kinds that make jobs and that Kueue queues as a whole.
    pub fn is_queued_by_its_owner(self) -> bool {
        controller(self.metadata).is_some_and(kueue::queues_such_an_owner)
    }

    pub fn is_suspended(self) -> bool {
        self.queued_object().1.get("suspend").is_true()
    }

    /// Whether another controller, such as MultiKueue, runs it. Its pods are then not in this cluster.
    pub fn runs_elsewhere(self) -> bool {
        let usual = match self.kind {
            WorkloadKind::JobSet => "jobset.sigs.k8s.io/jobset-controller",
            WorkloadKind::Job | WorkloadKind::CronJob => "kubernetes.io/job-controller",
        };
        self.queued_object().1.get("managedBy").text_or(usual) != usual
    }

    /// The templates of the claims that JobSet makes for the pods.
    pub fn claim_templates(self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec.get("volumeClaimPolicies").each("templates").flat_map(Field::items)
    }

    pub fn claim_name(self, template: Field<'_>) -> String {
        format!("{}-{}", template.get("metadata").get("name").text(), self.name())
    }

    /// Whether JobSet makes a Service, and gives each pod a name under it.
    pub fn has_dns_hostnames(self) -> bool {
        self.kind == WorkloadKind::JobSet && self.spec.get("network").get("enableDNSHostnames").bool() != Some(false)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;

    fn only_set<T>(object: Value, read: impl Fn(PodSet<'_>) -> T) -> T {
        let text = object.to_string();
        let document = Document::parse(text.as_bytes()).unwrap();
        read(Workload::of(document.root()).pod_sets().next().unwrap())
    }

    #[test]
    fn each_kind_has_its_own_paths_defaults_and_labels() {
        let job = json!({"parallelism": 8, "completions": 4, "template": {"spec": {"containers": []}}});
        let jobset = json!({"replicatedJobs": [{"name": "w", "replicas": 3, "template": {"spec": job}}]});
        for (kind, spec, path, count, is_indexed) in [
            ("JobSet", jobset, "spec.replicatedJobs[0].template.spec.template.spec", 12, true),
            ("Job", job.clone(), "spec.template.spec", 4, false),
            ("CronJob", json!({"jobTemplate": {"spec": job}}), "spec.jobTemplate.spec.template.spec", 4, false),
        ] {
            only_set(json!({"kind": kind, "metadata": {"name": "a"}, "spec": spec}), |set| {
                assert_eq!((set.pod.path().to_string().as_str(), set.pod_count()), (path, count));
                assert_eq!(set.is_indexed(), is_indexed, "{kind}");
                assert_eq!(set.label("jobset.sigs.k8s.io/jobset-name") == Label::Is("a"), kind == "JobSet");
                assert_eq!(set.label("batch.kubernetes.io/job-name"), Label::OfEachJob);
            });
        }
    }

    #[test]
    fn only_placement_by_node_selector_adds_a_selector_and_a_toleration() {
        let pod_with = |annotations: Value| {
            let set = json!({"name": "w", "template": {"spec": {"template": {"spec": {"containers": []}}}}});
            let metadata = json!({"name": "a", "annotations": annotations});
            let jobset = json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}});
            only_set(jobset, |set| set.first_job("lab"))["spec"]["template"]["spec"].take()
        };
        let (topology, strategy) =
            ("alpha.jobset.sigs.k8s.io/exclusive-topology", "alpha.jobset.sigs.k8s.io/node-selector");
        let selecting = pod_with(json!({topology: "rack", strategy: "true"}));
        assert_eq!(selecting["nodeSelector"], json!({"alpha.jobset.sigs.k8s.io/namespaced-job": "lab_a-w-0"}));
        assert_eq!(selecting["tolerations"][0]["key"], "alpha.jobset.sigs.k8s.io/no-schedule");
        let plain = pod_with(json!({topology: "rack"}));
        assert!(plain["nodeSelector"].is_null() && plain["tolerations"].is_null(), "{plain}");
    }

    #[test]
    fn only_an_indexed_jobs_first_pod_has_an_index_and_a_host_name() {
        let marks = |mode: &str| {
            let pod = first_pod(&json!({"metadata": {"name": "a"}, "spec": {"completionMode": mode}}));
            let index = &pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"];
            json!([pod["metadata"]["generateName"], index, pod["spec"]["hostname"]])
        };
        assert_eq!(marks("Indexed"), json!(["a-0-", "0", "a-0"]));
        assert_eq!(marks("NonIndexed"), json!(["a-", null, null]));
    }
}
