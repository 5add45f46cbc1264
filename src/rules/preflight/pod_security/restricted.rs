//! What the restricted level adds. Most of it is settings that must be written out.

use super::standard::Standard;
use crate::api::inherited::Inherited;
use crate::document::{Edit, Field};
use crate::finding::Fix;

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

/// What a securityContext must say.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    NonRoot,
    Seccomp,
    NoEscalation,
    DropAll,
}

impl Setting {
    fn wording(self) -> &'static str {
        match self {
            Self::NonRoot => "runAsNonRoot: true",
            Self::Seccomp => "seccompProfile: {type: RuntimeDefault}",
            Self::NoEscalation => "allowPrivilegeEscalation: false",
            Self::DropAll => "capabilities: {drop: [ALL]}",
        }
    }

    fn field(self, context: Field<'_>) -> Field<'_> {
        match self {
            Self::NonRoot => context.get("runAsNonRoot"),
            Self::Seccomp => context.get("seccompProfile"),
            Self::NoEscalation => context.get("allowPrivilegeEscalation"),
            Self::DropAll => context.get("capabilities").get("drop"),
        }
    }

    fn edits(self, context: Field<'_>) -> Vec<Edit> {
        match self {
            Self::NonRoot => {
                // Most images run as root, and the kubelet would then refuse the container.
                let user = (!context.get("runAsUser").exists()).then(|| Edit::set_below(context, &["runAsUser"], 1000));
                [Edit::set_below(context, &["runAsNonRoot"], true)].into_iter().chain(user).collect()
            }
            Self::Seccomp => vec![Edit::set_below(context, &["seccompProfile", "type"], "RuntimeDefault")],
            Self::NoEscalation => vec![Edit::set_below(context, &["allowPrivilegeEscalation"], false)],
            Self::DropAll => vec![Edit::append_below(context, &["capabilities", "drop"], "ALL")],
        }
    }
}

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
        require(standard.relaxed_for_user_namespaces(pod), context, Setting::NonRoot);
    }
    if standard.has_linux_control(19, pod) && !pod.has_seccomp_profile && lacks("seccompProfile") {
        require(standard, context, Setting::Seccomp);
    }
}

pub(super) fn container(standard: Standard<'_>, context: Field<'_>, pod: Inherited) {
    not_root(standard, context, pod);
    let (escalation, dropped) = (context.get("allowPrivilegeEscalation"), context.get("capabilities").get("drop"));
    let may_escalate = standard.has_linux_control(8, pod) && escalation.bool() != Some(false);
    let keeps_some = standard.has_linux_control(22, pod) && !dropped.items().any(|name| name.text() == "ALL");
    if may_escalate && keeps_some && !context.exists() {
        let both = [Setting::NoEscalation, Setting::DropAll];
        let fix = Fix::from("set both in the container's securityContext")
            .with_edits(both.map(|it| it.edits(context)).concat());
        return standard.requires(context, both.map(Setting::wording).join(" and "), fix);
    }
    if may_escalate {
        require(standard, context, Setting::NoEscalation);
    }
    if keeps_some {
        require(standard, context, Setting::DropAll);
    }
}

fn not_root(standard: Standard<'_>, context: Field<'_>, pod: Inherited) {
    let standard = standard.relaxed_for_user_namespaces(pod);
    if context.get("runAsNonRoot").bool() == Some(false) {
        require(standard, context, Setting::NonRoot);
    }
    if standard.reaches(23) && context.get("runAsUser").int() == Some(0) {
        standard.forbids(context.get("runAsUser"), "running as root", "use another user, such as 1000");
    }
}

fn require(standard: Standard<'_>, context: Field<'_>, setting: Setting) {
    let if_root =
        if setting == Setting::NonRoot { ", with a runAsUser such as 1000 if the image runs as root" } else { "" };
    let fix = Fix::from(format!("set {} here{if_root}", setting.wording())).with_edits(setting.edits(context));
    standard.requires(setting.field(context), setting.wording(), fix);
}
