//! What a container's rules know of the pod around it.

use crate::api::pod_spec;
use crate::document::{Field, SmallMap};
use crate::rules::Check;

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
