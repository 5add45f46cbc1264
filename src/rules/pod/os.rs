//! Settings that the pod's declared operating system does not have.

use crate::api::pod_spec;
use crate::document::Field;
use crate::rules::Check;
use crate::workload::PodSet;

rules! {
    /// A pod that sets its operating system may use only settings that this system supports.
    POD_OS: "pod/os", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "{os: {name: windows}, securityContext: {runAsUser: 1000}}",
        at: "runAsUser",
        passes: "{os: {name: linux}, securityContext: {runAsUser: 1000}}",
    }
}

pub(super) fn check(check: Check<'_>, set: PodSet<'_>) {
    let pod = set.pod;
    let Some(name) = pod.get("os").present().map(|os| os.get("name")) else { return };
    let check = check.under(&POD_OS);
    check.required_one_of(name, &["linux", "windows"]);
    let contexts = pod_spec::containers(pod).chain([pod]).map(|holder| holder.get("securityContext"));
    match name.text() {
        "linux" => contexts.for_each(|context| check.forbidden(context.get("windowsOptions"), "in a Linux pod")),
        "windows" => {
            contexts.flat_map(Field::fields).chain(pod.fields()).for_each(|field| on_windows(check, field, set))
        }
        _ => {}
    }
}

fn on_windows(check: Check<'_>, field: Field<'_>, set: PodSet<'_>) {
    let check = match field.key() {
        "hostPID" | "hostIPC" if field.is_true() => check,
        "sysctls" if !field.is_empty() => check,
        "supplementalGroups" if set.sends(field) => check,
        "allowPrivilegeEscalation" | "appArmorProfile" | "capabilities" | "fsGroup" | "fsGroupChangePolicy" => check,
        "privileged" | "readOnlyRootFilesystem" | "runAsGroup" | "runAsUser" | "seLinuxOptions" => check,
        "seccompProfile" | "shareProcessNamespace" | "procMount" => check,
        "hostUsers" | "seLinuxChangePolicy" | "supplementalGroupsPolicy" => check.since(33),
        "resources" => check.since(34),
        _ => return,
    };
    check.forbidden(field, "in a Windows pod");
}
