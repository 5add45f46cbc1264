//! What a pod shares with its node.

use crate::api::pod_spec;
use crate::document::Field;
use crate::rules::Check;

rules! {
    /// Settings such as hostNetwork, hostPID and hostUsers must be in a combination that Kubernetes allows.
    POD_HOST: "pod/host", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "{hostPID: true, shareProcessNamespace: true}",
        at: "shareProcessNamespace",
        passes: "hostPID: true",
    }
}

pub(super) fn check(check: Check<'_>, pod: Field<'_>) {
    let check = check.under(&POD_HOST);
    if pod.get("shareProcessNamespace").is_true() && pod.get("hostPID").is_true() {
        check.forbidden(pod.get("shareProcessNamespace"), "together with hostPID");
    }
    // Older releases drop hostUsers and procMount.
    user_namespace(check.since(33), pod);
    host_process(check, pod);
}

fn user_namespace(check: Check<'_>, pod: Field<'_>) {
    const WHY: &str = "in a pod with hostUsers: false";
    if pod.get("hostUsers").bool() == Some(false) {
        for shared in ["hostNetwork", "hostPID", "hostIPC"].map(|key| pod.get(key)) {
            if shared.is_true() && shared.key() == "hostNetwork" {
                let problem = format_args!("needs the UserNamespacesHostNetworkSupport feature gate {WHY}");
                check.gated_since(35).fail(shared, problem, "remove one of them");
            } else if shared.is_true() {
                check.forbidden(shared, WHY);
            }
        }
        for devices in pod_spec::containers(pod).filter_map(|container| container.get("volumeDevices").filled()) {
            check.since(34).forbidden(devices, WHY);
        }
        return;
    }
    for mount in pod_spec::containers(pod).map(|container| container.get("securityContext").get("procMount")) {
        if mount.text() == "Unmasked" {
            check.fail(mount, "is Unmasked, which needs a user namespace", "set hostUsers: false on the pod");
        }
    }
}

/// Windows host processes: all of a pod's containers or none, and on the host's network.
fn host_process(check: Check<'_>, pod: Field<'_>) {
    fn setting(holder: Field<'_>) -> Field<'_> {
        holder.get("securityContext").get("windowsOptions").get("hostProcess")
    }
    let default = setting(pod);
    let is_host_process = |container: Field<'_>| setting(container).bool().or(default.bool()) == Some(true);
    let any = pod_spec::containers(pod).any(is_host_process);
    if !any && !default.is_true() {
        return;
    }
    for container in pod_spec::containers(pod) {
        let own = setting(container);
        if !is_host_process(container) || (own.exists() && default.exists() && own.bool() != default.bool()) {
            check.fail(own, "has a different hostProcess from the rest of the pod", "set hostProcess once, on the pod");
        }
    }
    if !pod.get("hostNetwork").is_true() {
        check.fail(pod.get("hostNetwork"), "must be true for host processes", "set hostNetwork: true");
    }
}
