//! What keeps a pod apart from its node. Both levels ask for this.

use super::standard::Standard;
use crate::api::inherited::Inherited;
use crate::document::Field;
use crate::text::words::Quoted;

/// Those that a container runtime grants anyway, less NET_RAW.
const USUAL_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

const REMOVE_OR_MOVE: &str = "remove it, or use a namespace that allows it";

pub(super) fn pod(standard: Standard<'_>, pod: Field<'_>) {
    // The host ports that hostNetwork implies go away with it, and so get no finding of their own.
    for key in ["hostNetwork", "hostPID", "hostIPC"] {
        if pod.get(key).is_true() {
            standard.forbids(pod.get(key), key, REMOVE_OR_MOVE);
        }
    }
    for source in pod.get("volumes").each("hostPath").filter(|source| source.exists()) {
        standard.forbids(source, "hostPath volumes", "use a persistentVolumeClaim or an emptyDir");
    }
}

pub(super) fn container(standard: Standard<'_>, container: Field<'_>, pod: Inherited) {
    let context = container.get("securityContext");
    if context.get("privileged").is_true() {
        standard.forbids(context.get("privileged"), "privileged containers", REMOVE_OR_MOVE);
    }
    for port in container.get("ports").each("hostPort").filter(|port| port.int().is_some_and(|port| port != 0)) {
        standard.forbids(port, "host ports", "remove it, and reach the pod on its containerPort");
    }
    capabilities(standard, context.get("capabilities").get("add"), pod);
    proc_mount(standard, context.get("procMount"), pod);
    if standard.reaches(34) {
        probe_hosts(standard.on_clusters_since(34), container);
    }
}

fn capabilities(standard: Standard<'_>, added: Field<'_>, pod: Inherited) {
    let allowed: &[&str] = if !standard.is_restricted || !standard.reaches(22) {
        &USUAL_CAPABILITIES
    } else if standard.has_linux_control(22, pod) {
        &["NET_BIND_SERVICE"]
    } else {
        return;
    };
    for capability in added.items().filter(|capability| !allowed.contains(&capability.text())) {
        standard.forbids(capability, format_args!("adding {}", Quoted(capability.text())), REMOVE_OR_MOVE);
    }
}

fn proc_mount(standard: Standard<'_>, mount: Field<'_>, pod: Inherited) {
    if mount.str().is_some_and(|kind| kind != "Default") {
        let standard = if standard.is_restricted { standard } else { standard.relaxed_for_user_namespaces(pod) };
        // Earlier releases drop the field.
        standard.on_clusters_since(33).forbids(mount, "an unmasked /proc", "remove it");
    }
}

fn probe_hosts(standard: Standard<'_>, container: Field<'_>) {
    let probes = ["livenessProbe", "readinessProbe", "startupProbe"].map(|key| container.get(key));
    let hooks = ["postStart", "preStop"].map(|key| container.get("lifecycle").get(key));
    for handler in probes.into_iter().chain(hooks) {
        for action in ["httpGet", "tcpSocket"] {
            if let Some(host) = handler.get(action).get("host").filled() {
                standard.forbids(
                    host,
                    "a host in a probe or a hook",
                    "remove it, so that the pod's own address is used",
                );
            }
        }
    }
}
