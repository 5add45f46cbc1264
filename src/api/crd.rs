//! jobgate's own EphemeralJob CRD: Kruise's API, with room in the status for run records.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ephemeral_job_status::Status;

/// Adds ephemeral containers to the pods that a selector matches.
#[derive(Clone, Debug, CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "apps.kruise.io", version = "v1alpha1", kind = "EphemeralJob", namespaced, shortname = "ejob")]
#[kube(status = "Status", doc = "Adds ephemeral containers to the pods that a selector matches.")]
#[kube(annotation("helm.sh/resource-policy", "keep"))]
#[kube(printcolumn = r#"{"name": "STATUS", "type": "string", "jsonPath": ".status.phase"}"#)]
#[kube(printcolumn = r#"{"name": "MATCH", "type": "integer", "jsonPath": ".status.match"}"#)]
#[kube(printcolumn = r#"{"name": "SUCCEED", "type": "integer", "jsonPath": ".status.succeeded"}"#)]
#[kube(printcolumn = r#"{"name": "FAILED", "type": "integer", "jsonPath": ".status.failed"}"#)]
#[kube(printcolumn = r#"{"name": "RUNNING", "type": "integer", "jsonPath": ".status.running"}"#)]
#[kube(printcolumn = r#"{"name": "WAITING", "type": "integer", "jsonPath": ".status.waiting"}"#)]
#[kube(printcolumn = r#"{"name": "AGE", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The pods to enter, in the job's namespace.
    selector: LabelSelector,
    template: Template,
    /// The most pods to enter. All that match, if unset.
    replicas: Option<i32>,
    /// The most pods in flight at once. 1 if unset.
    parallelism: Option<i32>,
    /// Enter no more pods for now.
    paused: Option<bool>,
    /// Fail the job this long after it starts.
    active_deadline_seconds: Option<i64>,
    /// Delete the job this long after it ends. 1800 if unset.
    ttl_seconds_after_finished: Option<i32>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Template {
    /// The containers to add, as in a Pod. The webhook checks them, so that newer fields pass through.
    #[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
    ephemeral_containers: serde_json::Value,
}

pub fn definition() -> impl Serialize {
    EphemeralJob::crd()
}
