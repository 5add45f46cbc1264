//! The few facts about a live pod that target selection and run records need. Thousands are held at once.

use super::inherited::Inherited;
use super::pod_status::{ContainerState, ContainerStatus, Phase, Role};
use super::{Labels, PackedStrings, Timestamp, controller, marker, pod_spec, timestamp};
use crate::document::Field;
use crate::text::words::clipped;

/// How much is kept of a text that is only ever shown.
const MAX_SHOWN: usize = 800;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub namespace: Box<str>,
    pub name: Box<str>,
    pub uid: Box<str>,
    pub resource_version: Box<str>,
    pub created: Option<Timestamp>,
    pub is_deleting: bool,
    pub is_finished: bool,
    /// It only reflects a static pod, a file on its node, and so can never be entered.
    pub is_mirror: bool,
    /// Empty until the pod is scheduled.
    pub node: Box<str>,
    pub controller_uid: Box<str>,
    labels: Labels,
    /// Regular and init containers.
    pub containers: PackedStrings,
    /// The regular containers that wait for the init containers to end.
    pub awaiting_init: PackedStrings,
    pub volumes: PackedStrings,
    pub inherited: Inherited,
    pub runtime_class: Box<str>,
    pub ephemeral: Vec<Ephemeral>,
    /// Positions in `ephemeral`, in the order of the names there.
    ephemeral_by_name: Box<[usize]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ephemeral {
    pub name: String,
    pub job_uid: Option<String>,
    /// Who added it, to finish the sentence "it belongs to".
    pub owner: String,
    pub state: ContainerState,
    /// Of a start that failed, while it waits for the next.
    pub last_exit_code: Option<i64>,
}

impl Pod {
    pub fn read(object: Field<'_>) -> Self {
        let (metadata, spec, status) = (object.get("metadata"), object.get("spec"), object.get("status"));
        let statuses = status.get("ephemeralContainerStatuses").by_name();
        let ephemeral = spec.get("ephemeralContainers").items().map(|container| {
            let name = container.get("name").text();
            let entry = statuses.get(name).unwrap_or(status.absent("ephemeralContainerStatuses"));
            let ContainerStatus { state, previous, .. } = ContainerStatus::read(entry, Role::Ephemeral);
            Ephemeral {
                name: name.to_owned(),
                job_uid: marker::read(container, marker::JOB_ID).map(|uid| clipped(uid, MAX_SHOWN).to_owned()),
                owner: owner_of(container),
                state,
                last_exit_code: previous.map(|end| end.exit_code),
            }
        });
        let ephemeral: Vec<Ephemeral> = ephemeral.collect();
        let mut ephemeral_by_name: Box<[usize]> = (0..ephemeral.len()).collect();
        ephemeral_by_name.sort_by_key(|index| ephemeral.get(*index).map(|container| &container.name));
        let awaiting_init = status.get("containerStatuses").items();
        let awaiting_init =
            awaiting_init.filter(|it| it.get("state").get("waiting").get("reason").text() == "PodInitializing");
        Self {
            namespace: metadata.get("namespace").text().into(),
            name: metadata.get("name").text().into(),
            uid: metadata.get("uid").text().into(),
            resource_version: metadata.get("resourceVersion").text().into(),
            created: timestamp(metadata.get("creationTimestamp")),
            is_deleting: metadata.get("deletionTimestamp").exists(),
            is_finished: Phase::read(status).is_final(),
            is_mirror: metadata.get("annotations").get("kubernetes.io/config.mirror").exists(),
            node: spec.get("nodeName").text().into(),
            controller_uid: controller(metadata).map_or("", |owner| owner.get("uid").text()).into(),
            labels: Labels::read(metadata.get("labels")),
            containers: PackedStrings::from_texts(
                pod_spec::containers(spec).map(|container| container.get("name").text()),
            ),
            awaiting_init: PackedStrings::from_texts(awaiting_init.map(|entry| entry.get("name").text())),
            volumes: PackedStrings::from_texts(spec.get("volumes").each("name").map(Field::text)),
            inherited: Inherited::read(spec),
            runtime_class: spec.get("runtimeClassName").text().into(),
            ephemeral,
            ephemeral_by_name,
        }
    }

    /// For an object that may not name its namespace.
    pub fn read_in(namespace: &str, object: Field<'_>) -> Self {
        Self { namespace: namespace.into(), ..Self::read(object) }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key)
    }

    /// The containers that the job with this uid added.
    pub fn containers_of<'a>(&'a self, job_uid: &'a str) -> impl Iterator<Item = &'a Ephemeral> {
        self.ephemeral
            .iter()
            .filter(move |container| !job_uid.is_empty() && container.job_uid.as_deref() == Some(job_uid))
    }

    pub fn ephemeral_named(&self, name: &str) -> Option<&Ephemeral> {
        let name_at = |index: &usize| self.ephemeral.get(*index).map(|container| container.name.as_str());
        let position = self.ephemeral_by_name.binary_search_by_key(&Some(name), name_at).ok()?;
        self.ephemeral.get(*self.ephemeral_by_name.get(position)?)
    }

    /// Who has this container name, in any list.
    pub fn owner_of(&self, name: &str) -> Option<&str> {
        self.ephemeral_named(name)
            .map(|container| container.owner.as_str())
            .or(self.containers.contains(name).then_some("the pod itself"))
    }
}

fn owner_of(container: Field<'_>) -> String {
    let read = |name| marker::read(container, name).map(|value| clipped(value, MAX_SHOWN));
    match (read(marker::JOB_ID), read(marker::OWNER_NAME), read(marker::REQUESTED_BY)) {
        (Some(_), Some(job), _) => format!("EphemeralJob {job}"),
        (Some(uid), None, _) => format!("the EphemeralJob with uid {uid}"),
        (None, _, Some(user)) => format!("a debug container of {user}"),
        (None, _, None) => "an earlier debug container".to_owned(),
    }
}
