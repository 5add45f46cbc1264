//! Kruise's EphemeralJob, read leniently: whatever is stored, there is a `Job` to say something about.

use super::{Selector, SignedDuration, Timestamp, marker, pod_spec, timestamp};
use crate::document::Field;
use crate::text::format::{MAX_LABEL, QUALIFIED_NAME};
use crate::text::words::clipped;

pub const GROUP: &str = "apps.kruise.io";
pub const VERSION: &str = "v1alpha1";
pub const KIND: &str = "EphemeralJob";

pub mod annotation {
    pub const REQUESTED_BY: &str = "jobgate.dev/requested-by";
    pub const NODE_CONDITIONS: &str = "jobgate.dev/node-conditions";
    pub const REVISION: &str = "jobgate.dev/revision";
    pub const ORDER: &str = "jobgate.dev/order";
    pub const TARGETING: [&str; 3] = [NODE_CONDITIONS, REVISION, ORDER];
    pub const PER: &str = "jobgate.dev/per";
    pub const REPORT_NODE_CONDITION: &str = "jobgate.dev/report-node-condition";
    pub const BY_NODE: [&str; 2] = [PER, REPORT_NODE_CONDITION];
}

/// What a pod's containers may have and an ephemeral one may not.
pub const FORBIDDEN_FIELDS: [&str; 9] = [
    "ports",
    "resources",
    "resizePolicy",
    "restartPolicy",
    "restartPolicyRules",
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
];

/// Every stored job is held in memory, and its CRD limits nothing in the template. Past these, the API server alone
/// finds a name that is taken or a volume that is missing.
const MAX_CONTAINERS_KEPT: usize = 100;
const MAX_VOLUMES_KEPT: usize = 16;
const MAX_TEXT_KEPT: usize = 512;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EphemeralJob {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub requested_by: Option<String>,
    pub selector: Selector,
    pub containers: Vec<Container>,
    pub replicas: Option<usize>,
    pub parallelism: usize,
    pub is_paused: bool,
    pub deadline: Option<SignedDuration>,
    pub ttl: SignedDuration,
    pub node_conditions: Vec<(String, String)>,
    pub current_revision_only: bool,
    pub newest_first: bool,
    /// It enters one pod on each node.
    pub is_per_node: bool,
    /// The name, less its prefix, of the node condition that gets each node's result.
    pub reported_condition: Option<String>,
    pub created: Option<Timestamp>,
    /// Finished or being deleted, so it will add no more containers.
    pub is_over: bool,
    /// In the phase Error, where it stays until it is mended or deleted.
    is_stuck: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub target: Option<String>,
    pub volumes: Vec<String>,
}

impl EphemeralJob {
    pub fn read(object: Field<'_>) -> Self {
        let (metadata, spec, status) = (object.get("metadata"), object.get("spec"), object.get("status"));
        let annotations = metadata.get("annotations");
        let count = |key: &'static str| spec.get(key).int().map(|count| usize::try_from(count).unwrap_or(0));
        let seconds = |key: &'static str| spec.get(key).int().map(SignedDuration::from_secs);
        let conditions = node_conditions(annotations.get(annotation::NODE_CONDITIONS).text()).flatten();
        Self {
            namespace: metadata.get("namespace").text().to_owned(),
            name: metadata.get("name").text().to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            requested_by: annotations.get(annotation::REQUESTED_BY).str().map(kept),
            selector: Selector::read(spec.get("selector")),
            containers: containers(object).items().take(MAX_CONTAINERS_KEPT).map(Container::read).collect(),
            replicas: count("replicas"),
            parallelism: count("parallelism").unwrap_or(1),
            is_paused: spec.get("paused").is_true(),
            deadline: seconds("activeDeadlineSeconds"),
            ttl: seconds("ttlSecondsAfterFinished").unwrap_or(SignedDuration::from_secs(1800)),
            node_conditions: conditions.map(|(kind, status)| (kind.to_owned(), status.to_owned())).collect(),
            current_revision_only: annotations.get(annotation::REVISION).text() == "current",
            newest_first: annotations.get(annotation::ORDER).text() == "newest",
            is_per_node: annotations.get(annotation::PER).text() == "node",
            reported_condition: annotations.get(annotation::REPORT_NODE_CONDITION).filled().map(kept_name),
            created: timestamp(metadata.get("creationTimestamp")),
            is_stuck: status.get("phase").text() == "Error",
            is_over: metadata.get("deletionTimestamp").exists()
                || status.get("completionTime").exists()
                || matches!(status.get("phase").text(), "Succeeded" | "Failed"),
        }
    }

    /// For an object that may not name its namespace.
    pub fn read_in(namespace: &str, object: Field<'_>) -> Self {
        Self { namespace: namespace.to_owned(), ..Self::read(object) }
    }

    /// Whether it may yet add its containers to a pod.
    pub fn claims_names(&self) -> bool {
        !self.is_over && !self.is_stuck
    }

    /// Whether its results are about nodes more than pods.
    pub fn is_about_nodes(&self) -> bool {
        self.is_per_node || self.reported_condition.is_some()
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| container.name == name)
    }

    /// The markers of the job's containers, less the one that names the requester.
    pub fn markers(&self) -> [(&'static str, &str); 4] {
        [
            (marker::JOB_ID, &self.uid),
            (marker::OWNER_KIND, KIND),
            (marker::OWNER_NAME, &self.name),
            (marker::OWNER_UID, &self.uid),
        ]
    }
}

impl Container {
    fn read(container: Field<'_>) -> Self {
        Self {
            name: kept_name(container.get("name")),
            image: kept(container.get("image").text()),
            target: container.get("targetContainerName").filled().map(kept_name),
            volumes: volume_names(container).take(MAX_VOLUMES_KEPT).map(kept_name).collect(),
        }
    }
}

fn kept(text: &str) -> String {
    clipped(text, MAX_TEXT_KEPT).to_owned()
}

/// One that is too long stays too long.
fn kept_name(name: Field<'_>) -> String {
    clipped(name.text(), MAX_LABEL + 4).to_owned()
}

pub fn containers(job: Field<'_>) -> Field<'_> {
    job.get("spec").get("template").get("ephemeralContainers")
}

/// The names in a container's mounts and devices.
pub fn volume_names<'a>(container: Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    container.get("volumeMounts").each("name").chain(container.get("volumeDevices").each("name"))
}

/// Splits `Type=Status,...`. An entry that is not of that form comes back as the error.
pub fn node_conditions(list: &str) -> impl Iterator<Item = Result<(&str, &str), &str>> {
    list.split(',').map(|entry| match entry.split_once('=').map(|(kind, status)| (kind.trim(), status.trim())) {
        Some((kind, status @ ("True" | "False" | "Unknown"))) if (QUALIFIED_NAME.accepts)(kind) => Ok((kind, status)),
        _ => Err(entry),
    })
}

/// What a pod would fill in for this field of a container.
pub fn pod_default(field: Field<'_>) -> Option<&'static str> {
    match field.key() {
        "imagePullPolicy" => Some(pod_spec::default_pull_policy(field.parent().get("image").text())),
        "terminationMessagePolicy" => Some("File"),
        "terminationMessagePath" => Some("/dev/termination-log"),
        "apiVersion" if field.parent().key() == "fieldRef" => Some("v1"),
        _ => None,
    }
}

pub fn is_pod_default(field: Field<'_>) -> bool {
    pod_default(field).is_some_and(|default| field.text() == default)
}
