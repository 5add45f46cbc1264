//! The kinds of job. To add one, write its adapter and list it in [`ALL`].

pub mod cron_job;
mod independent_pods;
pub mod job;
pub mod jobset;
mod jobset_children;
mod kubeflow;
mod kubeflow_additions;
mod leader_worker_set;
mod ray;
mod ray_additions;
mod train_job;
mod train_job_merge;
mod training_runtime;

use super::model::{PodSet, Workload, WorkloadKind};
use crate::api::kinds::Kind;
use crate::api::{Owner, controller, group_of, kinds, pod_spec, requests};
use crate::document::Field;
use crate::facts::job_pod::JobPod;

pub static ALL: &[&dyn WorkloadKind] = &[
    &jobset::JobSetKind,
    &job::JobKind,
    &cron_job::CronJobKind,
    &train_job::TrainJobKind,
    &training_runtime::RuntimeKind(kinds::TRAINING_RUNTIME),
    &training_runtime::RuntimeKind(kinds::CLUSTER_TRAINING_RUNTIME),
    &kubeflow::MPI_JOB,
    &kubeflow::PYTORCH_JOB,
    &kubeflow::TF_JOB,
    &kubeflow::JAX_JOB,
    &kubeflow::XGBOOST_JOB,
    &kubeflow::PADDLE_JOB,
    &ray::RayKind::Cluster,
    &ray::RayKind::Job,
    &ray::RayKind::Service,
    &leader_worker_set::LeaderWorkerSetKind,
    &independent_pods::IndependentPodsKind::Deployment,
    &independent_pods::IndependentPodsKind::StatefulSet,
    &independent_pods::IndependentPodsKind::Pod,
];

/// An answer about "all jobs" that could not list one of these is no answer.
pub const ESSENTIAL: [Kind; 2] = [kinds::JOBSET, kinds::JOB];

/// A file that is written for a test may leave out the apiVersion.
pub fn find(api_version: &str, kind: &str) -> Option<&'static dyn WorkloadKind> {
    ALL.iter().copied().find(|known| {
        let api = known.api();
        api.name == kind && (api_version.is_empty() || api.group == group_of(api_version))
    })
}

/// For an AdmissionReview, which gives the group by itself.
pub fn find_in_group(group: &str, kind: &str) -> Option<&'static dyn WorkloadKind> {
    ALL.iter().copied().find(|known| known.api().group == group && known.api().name == kind)
}

/// `None` for an object that is no job.
pub fn read(object: Field<'_>) -> Option<Workload<'_>> {
    let kind = find(object.get("apiVersion").text(), object.get("kind").text())?;
    Some(Workload::new(kind, object))
}

/// Whether another job made it, from a template that is judged there. Any pod with a controller is such a one.
pub fn is_judged_with_its_owner(workload: Workload<'_>) -> bool {
    let Some(owner) = controller(workload.metadata) else { return false };
    let owner_kind = find(owner.get("apiVersion").text(), owner.get("kind").text());
    workload.is_kind(kinds::POD) || owner_kind.is_some_and(|kind| kind.api() != workload.kind.api())
}

/// Kubernetes' own kinds run everything else in a cluster too, so they count only with an accelerator or a queue.
pub fn is_worth_judging(workload: Workload<'_>) -> bool {
    let wants_an_accelerator = |set: PodSet<'_>| {
        !set.pod.get("resourceClaims").is_empty()
            || requests::effective(set.pod).keys().any(|name| pod_spec::is_extended(name))
    };
    workload.is_custom_resource() || !workload.queue_label().is_empty() || workload.pod_sets().any(wants_an_accelerator)
}

/// Whether a list of all jobs may show it. A server that is scaled to zero is at rest, and is left out.
pub fn is_listed(workload: Workload<'_>) -> bool {
    let wants_pods = || workload.pod_sets().any(|set| set.pod_count() > 0);
    workload.is_custom_resource()
        || workload.is_kind(kinds::JOB)
        || (!is_judged_with_its_owner(workload) && is_worth_judging(workload) && wants_pods())
}

/// Where a pod stands, as far as the pod itself says.
pub struct Membership<'a> {
    /// Its job or other owner, as `Kind/name`.
    pub title: String,
    /// Its pod set, if it is of a kind whose pods are a gang.
    pub set: Option<&'a str>,
}

pub fn membership(pod: &JobPod) -> Membership<'_> {
    let owner_kind = pod.owner.as_ref().map(Owner::kind);
    let named_by_a_label = ALL.iter().filter_map(|kind| Some((kind, pod.labels.get(kind.name_label()?)?)));
    // Several kinds share a label. Then the owner decides, or else the first.
    if let Some((kind, name)) = named_by_a_label.min_by_key(|(kind, _)| Some(kind.api().name) != owner_kind) {
        let set = Some(kind.set_name(&pod.labels).unwrap_or_default());
        return Membership { title: format!("{}/{name}", kind.api().name), set };
    }
    let title = pod.owner.as_ref().map_or_else(|| format!("Pod/{}", pod.name), |owner| owner.title.clone());
    Membership { title, set: None }
}
