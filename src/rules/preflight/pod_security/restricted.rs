//! What the restricted level adds. Most of it is settings that must be written out.

use super::standard::Standard;
use crate::api::inherited::Inherited;
use crate::document::Field;

/// Listed in place of those that are allowed, since a source that the cluster does not know becomes an emptyDir.
/// Both levels forbid hostPath.
const FORBIDDEN_SOURCES: [&str; 20] = [
    "awsElasticBlockStore",
    "azureDisk",
    "azureFile",
    "cephfs",
    "cinder",
    "fc",
    "flexVolume",
    "flocker",
    "gcePersistentDisk",
    "gitRepo",
    "glusterfs",
    "iscsi",
    "nfs",
    "photonPersistentDisk",
    "portworxVolume",
    "quobyte",
    "rbd",
    "scaleIO",
    "storageos",
    "vsphereVolume",
];

const NON_ROOT: &str = "runAsNonRoot: true";
const SECCOMP: &str = "seccompProfile: {type: RuntimeDefault}";
const NO_ESCALATION: &str = "allowPrivilegeEscalation: false";
const DROP_ALL: &str = "capabilities: {drop: [ALL]}";

pub(super) fn pod<'a>(
    standard: Standard<'_>,
    pod: Field<'a>,
    containers: impl Iterator<Item = Field<'a>> + Clone,
    inherited: Inherited,
) {
    for source in pod.get("volumes").items().flat_map(Field::fields) {
        if FORBIDDEN_SOURCES.contains(&source.key()) {
            let what = format_args!("{} volumes", source.key());
            standard.forbids(source, what, "mount it through a persistentVolumeClaim");
        }
    }
    let context = pod.get("securityContext");
    not_root(standard, context, inherited);
    // One setting on the pod serves every container, so that is where it is asked for.
    let some_container_lacks = |key| containers.clone().any(|each| !each.get("securityContext").get(key).exists());
    inheritable(standard, context, inherited, some_container_lacks);
}

pub(super) fn not_inherited(standard: Standard<'_>, container: Field<'_>, pod: Inherited) {
    let context = container.get("securityContext");
    inheritable(standard, context, pod, |key| !context.get(key).exists());
}

/// Asks, in `context`, for what neither the pod nor the container sets.
fn inheritable(standard: Standard<'_>, context: Field<'_>, pod: Inherited, lacks: impl Fn(&'static str) -> bool) {
    if pod.run_as_non_root.is_none() && lacks("runAsNonRoot") {
        require(standard.relaxed_for_user_namespaces(pod), context.get("runAsNonRoot"), NON_ROOT);
    }
    if standard.has_linux_control(19, pod) && !pod.has_seccomp_profile && lacks("seccompProfile") {
        require(standard, context.get("seccompProfile"), SECCOMP);
    }
}

pub(super) fn container(standard: Standard<'_>, context: Field<'_>, pod: Inherited) {
    not_root(standard, context, pod);
    let (escalation, dropped) = (context.get("allowPrivilegeEscalation"), context.get("capabilities").get("drop"));
    let may_escalate = standard.has_linux_control(8, pod) && escalation.bool() != Some(false);
    let keeps_some = standard.has_linux_control(22, pod) && !dropped.items().any(|name| name.text() == "ALL");
    if may_escalate && keeps_some && !context.exists() {
        return standard.requires(
            context,
            format_args!("{NO_ESCALATION} and {DROP_ALL}"),
            "set both in the container's securityContext",
        );
    }
    if may_escalate {
        require(standard, escalation, NO_ESCALATION);
    }
    if keeps_some {
        require(standard, dropped, DROP_ALL);
    }
}

fn not_root(standard: Standard<'_>, context: Field<'_>, pod: Inherited) {
    let standard = standard.relaxed_for_user_namespaces(pod);
    if context.get("runAsNonRoot").bool() == Some(false) {
        require(standard, context.get("runAsNonRoot"), NON_ROOT);
    }
    if standard.reaches(23) && context.get("runAsUser").int() == Some(0) {
        standard.forbids(context.get("runAsUser"), "running as root", "use another user, such as 1000");
    }
}

fn require(standard: Standard<'_>, at: Field<'_>, setting: &str) {
    let if_root = if setting == NON_ROOT { ", with a runAsUser such as 1000 if the image runs as root" } else { "" };
    standard.requires(at, setting, format_args!("set {setting} here{if_root}"));
}
