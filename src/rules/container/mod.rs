//! Rules for one container. Pods and EphemeralJobs share [`common`].

pub mod env;
pub mod mounts;
pub mod policies;
pub mod ports;
pub mod probes;
pub mod resources;
pub mod security;
pub mod units;
pub mod variables;

use super::Check;
use crate::api::pod_spec;
use crate::document::{Field, SmallMap};
use crate::rules::container::policies::CONTAINER_POLICIES;
use crate::text::format::{DNS_LABEL, TRIMMED};

rules! {
    /// A container's name must be a DNS label. It must be unique among the pod's containers and init containers.
    CONTAINER_NAME: "container/name", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "name: data_loader",
        at: "name",
        passes: "name: data-loader",
    }

    /// A container must have an image. Its pull policy must be a known one.
    CONTAINER_IMAGE: "container/image", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "imagePullPolicy: always",
        at: "imagePullPolicy",
        passes: "imagePullPolicy: Always",
    }
}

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
    pub fn from_volume(volume: Field<'_>) -> Self {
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
pub struct PodContext<'a> {
    pub pod: Field<'a>,
    pub restart_policy: &'a str,
    pub volumes: Volumes<'a>,
    pub resource_claims: SmallMap<&'a str, Field<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Regular,
    Init,
    Sidecar,
}

impl Role {
    pub fn from_container(container: Field<'_>) -> Self {
        match container.parent().key() {
            "initContainers" if pod_spec::is_sidecar(container) => Self::Sidecar,
            "initContainers" => Self::Init,
            _ => Self::Regular,
        }
    }
}

/// What every kind of container must satisfy. An EphemeralJob's `volumes` are not known.
pub fn common(check: Check<'_>, container: Field<'_>, volumes: Option<&Volumes<'_>>) {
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

pub fn in_pod(check: Check<'_>, container: Field<'_>, around: &PodContext<'_>) {
    let role = Role::from_container(container);
    common(check, container, Some(&around.volumes));
    ports::check(check, container.get("ports"));
    probes::check(check, container, role, around.pod);
    policies::check(check, container, role, around.restart_policy);
    resources::amounts(check, container.get("resources"));
    resources::claims_in_use(check, container.get("resources").get("claims"), &around.resource_claims);
}
