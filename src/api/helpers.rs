//! What is known of containers that serve the work, and never end by themselves.

use crate::document::Field;

/// Parts of their names.
const HELPERS: [&str; 10] =
    ["proxy", "sidecar", "envoy", "agent", "fluent", "exporter", "collector", "tensorboard", "tcpx", "logshipper"];

pub fn has_a_helpers_name(container: &str) -> bool {
    HELPERS.iter().any(|part| container.contains(part))
}

/// A service mesh that adds its proxy to pods.
pub struct Mesh {
    pub name: &'static str,
    /// Labels or annotations of a namespace. The first that is there turns it on, unless it is "disabled".
    namespace_switches: &'static [&'static str],
    /// The key, in `switch_map` of a pod, that overrides the namespace.
    pub pod_switch: &'static str,
    pub switch_map: &'static str,
    pub off: &'static str,
    /// The annotation that makes the proxy stop with the other containers.
    pub native_switch: &'static str,
}

pub static MESHES: [Mesh; 2] = [
    Mesh {
        name: "Istio",
        namespace_switches: &["istio-injection", "istio.io/rev"],
        pod_switch: "sidecar.istio.io/inject",
        switch_map: "labels",
        off: "false",
        native_switch: "sidecar.istio.io/nativeSidecar",
    },
    Mesh {
        name: "Linkerd",
        namespace_switches: &["linkerd.io/inject"],
        pod_switch: "linkerd.io/inject",
        switch_map: "annotations",
        off: "disabled",
        native_switch: "config.alpha.linkerd.io/proxy-enable-native-sidecar",
    },
];

/// Takes a namespace's metadata.
pub fn mesh_of_namespace(metadata: Field<'_>) -> Option<&'static str> {
    let is_on = |mesh: &&Mesh| {
        let switch = mesh.namespace_switches.iter().find_map(|key| metadata.get(mesh.switch_map).text_at(key));
        switch.is_some_and(|value| value != "disabled")
    };
    MESHES.iter().find(is_on).map(|mesh| mesh.name)
}
