//! Rules for one container. Pods and EphemeralJobs share [`common`].

pub mod env;
mod mounts;
mod policies;
pub mod ports;
mod probes;
pub mod resources;
pub mod security;

use super::Check;
use super::catalogue::{CONTAINER_ENV, CONTAINER_IMAGE, CONTAINER_NAME, CONTAINER_POLICIES};
use crate::api::pod_spec;
use crate::field::format::{DNS_LABEL, TRIMMED};
use crate::field::{Node, SmallMap};

pub type Volumes<'a> = SmallMap<&'a str, VolumeKind>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VolumeKind {
    /// It can be a block device.
    Claim,
    Image,
    EmptyDir,
    Other,
}

impl VolumeKind {
    pub fn of(volume: Node<'_>) -> Self {
        match ["image", "persistentVolumeClaim", "ephemeral"].map(|key| volume.get(key).exists()) {
            [true, ..] => Self::Image,
            [_, true, _] | [_, _, true] => Self::Claim,
            // A volume with no source is one too.
            _ if volume.get("emptyDir").exists() || volume.fields().all(|field| field.key() == "name") => {
                Self::EmptyDir
            }
            _ => Self::Other,
        }
    }

    /// Before 1.35 an image volume and its mounts are dropped unread.
    pub fn doubting(self, check: Check<'_>) -> Check<'_> {
        if self == Self::Image { check.since(35) } else { check }
    }
}

/// What a container's rules need to know of the pod around it.
pub struct Surroundings<'a> {
    pub pod: Node<'a>,
    pub restart_policy: &'a str,
    pub volumes: Volumes<'a>,
    pub resource_claims: SmallMap<&'a str, Node<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Regular,
    Init,
    Sidecar,
}

impl Role {
    pub fn of(container: Node<'_>) -> Self {
        match container.parent().key() {
            "initContainers" if pod_spec::is_sidecar(container) => Self::Sidecar,
            "initContainers" => Self::Init,
            _ => Self::Regular,
        }
    }
}

/// What every kind of container must satisfy. An EphemeralJob's `volumes` are not known.
pub fn common(check: Check<'_>, container: Node<'_>, volumes: Option<&Volumes<'_>>) {
    check.under(&CONTAINER_NAME).named(container.get("name"), &DNS_LABEL);
    let image = check.under(&CONTAINER_IMAGE);
    image.named(container.get("image"), &TRIMMED);
    image.optional_one_of(container.get("imagePullPolicy"), &["Always", "IfNotPresent", "Never"]);
    let termination = container.get("terminationMessagePolicy");
    check.under(&CONTAINER_POLICIES).optional_one_of(termination, &["File", "FallbackToLogsOnError"]);
    env::check(check, container, volumes);
    mounts::check(check, container, volumes);
    security::container(check, container.get("securityContext"));
}

pub fn in_pod(check: Check<'_>, container: Node<'_>, around: &Surroundings<'_>) {
    let role = Role::of(container);
    common(check, container, Some(&around.volumes));
    // A pod may repeat a variable, but JobSet's CRD keys this list by name.
    check.under(&CONTAINER_ENV).unique(container.get("env").each("name"));
    ports::check(check, container.get("ports"));
    probes::check(check, container, role, around.pod);
    policies::check(check, container, role, around.restart_policy);
    resources::amounts(check, container.get("resources"));
    resources::claims_in_use(check, container.get("resources").get("claims"), &around.resource_claims);
}
