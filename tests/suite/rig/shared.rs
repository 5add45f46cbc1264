//! One control plane, with the chart's defaults and every CRD, for the tests that need only a namespace of their own.
//! It has no nodes. A test that added one would change what the others are told.

use std::process::{Child, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::cluster::{Api, Cluster, tool};
use super::process::Process;
use super::{path, with};

pub struct Shared {
    pub cluster: Cluster,
    pub server: Process,
    _undertaker: Child,
}

pub static SHARED: LazyLock<Shared> = LazyLock::new(|| {
    let cluster = Cluster::bare();
    cluster.install_crds(".yaml");
    cluster.install_chart(json!({}));
    let server = cluster.serve(&[]);
    // After the server has started, which has to notice them by itself.
    cluster.install_operator_crds();
    // A static is never dropped. This script's input closes when the tests end, however they do.
    let script = r#"read -r _; kill "$1"; "$0" down; rm -rf "$STATE_DIR""#;
    let mut undertaker = tool("sh");
    undertaker.args(["-c", script]).arg(path("tests/cluster/control-plane.sh")).arg(server.id().to_string());
    undertaker.env("STATE_DIR", cluster.file("")).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    Shared { _undertaker: undertaker.spawn().unwrap(), cluster, server }
});

/// Makes the namespace, and returns the cluster with a function that puts an object there.
pub fn namespace(name: &str) -> (&'static Cluster, impl Fn(&Value) -> Value) {
    SHARED.cluster.add_namespace(name, json!({}));
    (&SHARED.cluster, move |object: &Value| with(object, json!({"metadata": {"namespace": name}})))
}

/// Makes the namespace, and returns requests that go there. Give cluster-wide objects and users names of your own.
pub fn api_in(name: &'static str) -> Api<'static> {
    SHARED.cluster.add_namespace(name, json!({}));
    SHARED.cluster.api().within(name)
}
