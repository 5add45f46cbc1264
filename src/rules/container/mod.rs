//! Rules for one container. Pods and EphemeralJobs share [`common`].

pub mod command;
mod context;
pub mod env;
pub mod mounts;
pub mod policies;
pub mod ports;
pub mod probes;
pub mod resources;
pub mod security;
pub mod units;
pub mod variables;

pub use self::context::{PodContext, Role, VolumeKind, Volumes};
use super::Check;
use crate::document::Field;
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
