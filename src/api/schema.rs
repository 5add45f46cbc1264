//! The fields and types of the kinds that are judged. The Kubernetes parts come from k8s-openapi's schemas.

use k8s_openapi::api::core::v1::{EphemeralContainer, PersistentVolumeClaim, PersistentVolumeClaimSpec, PodSpec};
use std::sync::LazyLock;

use k8s_openapi::api::batch::v1::{CronJobSpec, JobSpec, JobTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use schemars::JsonSchema;
use serde_json::Value;

#[derive(Clone)]
pub enum Shape {
    Any,
    Bool,
    Int32,
    Int64,
    Text,
    IntOrText,
    Quantity,
    List(Box<Shape>),
    Map(Box<Shape>),
    Object(Vec<(Box<str>, Shape)>),
}

impl Shape {
    /// The fields of an object, or of a list's items.
    pub fn fields(&self) -> &[(Box<str>, Shape)] {
        match self {
            Self::Object(fields) => fields,
            Self::List(item) => item.fields(),
            _ => &[],
        }
    }

    pub fn field(&self, key: &str) -> Option<&Shape> {
        // The length is at hand and the first letter saves a call, so most names are never compared in full.
        let is_it = |name: &str| name.len() == key.len() && name.bytes().next() == key.bytes().next() && name == key;
        self.fields().iter().find(|(name, _)| is_it(name)).map(|(_, shape)| shape)
    }
}

pub static JOBSET: LazyLock<Shape> = LazyLock::new(|| {
    use Shape::{Bool, Int32, Int64, Text};
    let replicated_job = object([
        ("name", Text),
        ("groupName", Text),
        ("replicas", Int32),
        ("template", from_type::<JobTemplateSpec>()),
        ("dependsOn", list(object([("name", Text), ("status", Text)]))),
    ]);
    let failure_rule = object([
        ("name", Text),
        ("action", Text),
        ("onJobFailureReasons", list(Text)),
        ("onJobFailureMessagePatterns", list(Text)),
        ("targetReplicatedJobs", list(Text)),
    ]);
    let claim_policy = object([
        ("templates", list(from_type::<PersistentVolumeClaim>())),
        ("retentionPolicy", object([("whenDeleted", Text)])),
    ]);
    resource(object([
        ("replicatedJobs", list(replicated_job)),
        ("network", object([("enableDNSHostnames", Bool), ("subdomain", Text), ("publishNotReadyAddresses", Bool)])),
        ("successPolicy", object([("operator", Text), ("targetReplicatedJobs", list(Text))])),
        ("failurePolicy", object([("maxRestarts", Int32), ("restartStrategy", Text), ("rules", list(failure_rule))])),
        ("startupPolicy", object([("startupPolicyOrder", Text)])),
        ("suspend", Bool),
        ("coordinator", object([("replicatedJob", Text), ("jobIndex", Int64), ("podIndex", Int64)])),
        ("managedBy", Text),
        ("ttlSecondsAfterFinished", Int32),
        ("volumeClaimPolicies", list(claim_policy)),
    ]))
});

pub static JOB: LazyLock<Shape> = LazyLock::new(|| resource(from_type::<JobSpec>()));

pub static CRON_JOB: LazyLock<Shape> = LazyLock::new(|| resource(from_type::<CronJobSpec>()));

pub static EPHEMERAL_JOB: LazyLock<Shape> = LazyLock::new(|| {
    resource(object([
        ("selector", from_type::<LabelSelector>()),
        ("replicas", Shape::Int32),
        ("parallelism", Shape::Int32),
        ("template", object([("ephemeralContainers", list(from_type::<EphemeralContainer>()))])),
        ("paused", Shape::Bool),
        ("activeDeadlineSeconds", Shape::Int64),
        ("ttlSecondsAfterFinished", Shape::Int32),
    ]))
});

pub static METADATA: LazyLock<Shape> = LazyLock::new(from_type::<ObjectMeta>);

pub static POD_SPEC: LazyLock<Shape> = LazyLock::new(from_type::<PodSpec>);

pub static CLAIM_SPEC: LazyLock<Shape> = LazyLock::new(from_type::<PersistentVolumeClaimSpec>);

fn resource(spec: Shape) -> Shape {
    object([
        ("apiVersion", Shape::Text),
        ("kind", Shape::Text),
        ("metadata", METADATA.clone()),
        ("spec", spec),
        ("status", Shape::Any),
    ])
}

fn object<const N: usize>(fields: [(&str, Shape); N]) -> Shape {
    Shape::Object(fields.into_iter().map(|(name, shape)| (name.into(), shape)).collect())
}

fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item))
}

pub fn from_type<T: JsonSchema>() -> Shape {
    let root = schemars::schema_for!(T).to_value();
    convert(&root, &root["$defs"])
}

fn convert(schema: &Value, definitions: &Value) -> Shape {
    if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs/")) {
        return match name.rsplit('.').next() {
            Some("Quantity") => Shape::Quantity,
            Some("IntOrString") => Shape::IntOrText,
            _ => convert(&definitions[name], definitions),
        };
    }
    let inner = |schema: &Value| convert(schema, definitions);
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => {
            Shape::Object(fields.iter().map(|(name, field)| (name.as_str().into(), inner(field))).collect())
        }
        (Some("object"), None) => Shape::Map(Box::new(inner(&schema["additionalProperties"]))),
        (Some("array"), _) => list(inner(&schema["items"])),
        (Some("string"), _) => Shape::Text,
        (Some("boolean"), _) => Shape::Bool,
        (Some("integer"), _) if schema["format"] == "int32" => Shape::Int32,
        (Some("integer"), _) => Shape::Int64,
        _ => Shape::Any,
    }
}
