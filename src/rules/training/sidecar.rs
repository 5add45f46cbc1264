//! A Job's pod is done only when all of its containers have ended.

use crate::api::helpers::{MESHES, Mesh, has_a_helpers_name};
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::namespace::Namespace;
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::PodSet;

rules! {
    /// A pod that must finish has no container that runs for ever, such as a helper or a service mesh's proxy. This is a
    /// note unless it is certain.
    TRAINING_SIDECAR: "training/sidecar", Warn, needs Nothing, in Pod {
        fails: "containers: [{name: main, image: busybox, command: [python, train.py]}, {name: logs, image: busybox, command: [sleep, infinity]}]",
        at: "containers[1]",
        passes: "initContainers: [{name: logs, image: busybox, restartPolicy: Always, command: [sleep, infinity]}]",
    }
}

/// The last words of a command that never ends.
const ENDLESS: [&[&str]; 3] = [&["sleep", "infinity"], &["sleep", "inf"], &["tail", "-f", "/dev/null"]];

pub(super) fn check(check: Check<'_>, set: PodSet<'_>, facts: &Facts<'_>) {
    if set.job_spec.is_none() {
        return;
    }
    let check = check.under(&TRAINING_SIDECAR);
    if set.pod.get("containers").len() > 1 && set.workload.kind.needs_every_set(set.workload) {
        helpers(check, set);
    }
    let namespace = || facts.known_named::<Namespace>("", check.namespace());
    if let Some(mesh) = MESHES.iter().find(|mesh| is_injected(mesh, set, namespace())) {
        let problem = format_args!("{} adds a proxy to these pods, which keeps them from finishing", mesh.name);
        let fix = format_args!("add {}: \"{}\" to the pod template's {}", mesh.pod_switch, mesh.off, mesh.switch_map);
        let is_a_regular_container = set.pod_metadata.get("annotations").get(mesh.native_switch).text() == "false";
        let check = if is_a_regular_container { check } else { check.note("unless it is added as a native sidecar") };
        check.fail(set.pod_metadata.get(mesh.switch_map), problem, fix);
    }
}

fn is_injected(mesh: &Mesh, set: PodSet<'_>, namespace: Option<&Namespace>) -> bool {
    let annotations = set.pod_metadata.get("annotations");
    let switch = set.pod_metadata.get("labels").text_at(mesh.pod_switch).or(annotations.text_at(mesh.pod_switch));
    let is_wanted =
        switch.map_or_else(|| namespace.is_some_and(|own| own.mesh == Some(mesh.name)), |value| value != mesh.off);
    is_wanted && annotations.get(mesh.native_switch).text() != "true" && !set.pod.get("hostNetwork").is_true()
}

fn helpers(check: Check<'_>, set: PodSet<'_>) {
    let containers = set.pod.get("containers").items();
    let is_a_helper = |container: Field<'_>| never_ends(container) || has_a_helpers_name(container.get("name").text());
    if containers.clone().all(is_a_helper) {
        return;
    }
    for helper in containers.filter(|container| is_a_helper(*container)) {
        let is_certain = never_ends(helper) && !set.pod.get("shareProcessNamespace").is_true();
        let check = if is_certain { check } else { check.note("unless it stops by itself") };
        let problem = format_args!(
            "the container {} keeps the pod from finishing after the work has ended",
            Quoted(helper.get("name").text())
        );
        check.fail(helper, problem, "move it to initContainers, with restartPolicy: Always");
    }
}

/// Only a short command is sure to have no other way out.
fn never_ends(container: Field<'_>) -> bool {
    let texts = container.get("command").items().chain(container.get("args").items()).map(Field::text);
    let words: Vec<&str> = texts.flat_map(str::split_whitespace).take(8).collect();
    ENDLESS.iter().any(|ending| matches!(words.strip_suffix(*ending), Some([] | [_, "-c"] | [_, "-c", "exec"])))
}
