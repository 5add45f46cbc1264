//! How Kubeflow Trainer lays a TrainJob over its runtime: the patches first, then `trainer` and `initializer`.

use serde_json::{Value, json};

use crate::document::{Field, Path, Step};
use crate::facts::training_runtime::{ClusterTrainingRuntime, TrainingRuntime};
use crate::facts::{Answer, Fact, Facts};
use crate::text::words::Quoted;
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::Workload;
use crate::workload::origins::Origin;

/// Marks the replicatedJob whose size the user sets, in the expansion only.
pub const IS_SIZED_BY_NUM_NODES: &str = "isSizedByNumNodes";
/// Holds the annotations that the JobSet gets, in the expansion only. They are not the TrainJob's own.
pub const JOBSET_METADATA: &str = "jobSetMetadata";
pub const MPI_VOLUMES: [&str; 2] = ["mpi-ssh-auth", "mpi-hostfile"];
pub const FLUX_CONTAINER: &str = "flux-installer";
const ROLE_LABEL: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
const HOW_TO_CHANGE: &str = "do that under spec.trainer or spec.runtimePatches, or ask an admin to change the runtime";
const TORCH_PORT: u16 = 29500;
/// What earlier releases of Trainer have in place of `runtimePatches`.
const OLDER_PATCH_FIELDS: [&str; 2] = ["podTemplateOverrides", "podSpecOverrides"];
const MAX_PATCHES: usize = 64;

pub fn draft(
    written: Workload<'_>,
    namespace: &str,
    facts: &Facts<'_>,
) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
    let (reference, patches) = (written.spec.get("runtimeRef"), written.spec.get("runtimePatches"));
    if patches.len() > MAX_PATCHES {
        return Err(ExpansionFailure::TooMany { field: patches.path(), what: "patches" });
    }
    let (kind, runtime) = find_runtime(reference, namespace, facts)?;
    if let Some(overrides) = OLDER_PATCH_FIELDS.into_iter().find_map(|key| written.spec.get(key).filled()) {
        return Err(ExpansionFailure::Unsupported { field: overrides.path() });
    }
    let mut draft = ExpansionDraft::new(written.metadata.parent())?;
    let spec = written.spec.path();
    let mut inherit = |at: Path, from: &str, value: &Value| {
        draft.set(&at, value.clone());
        let object = format!("the {kind} {}", Quoted(reference.get("name").text()));
        let path = Path::default().join("spec.template").join(from);
        draft
            .origins
            .insert(at, Origin::Inherited { field: reference.path(), object, path, how_to_change: HOW_TO_CHANGE });
    };
    inherit(spec.join(JOBSET_METADATA), "metadata", &runtime["template"]["metadata"]);
    // Its defaults come from the runtime too, and a TrainJob cannot set it.
    inherit(spec.join("network"), "spec.network", &json!({}));
    for (key, value) in runtime["template"]["spec"].as_object().into_iter().flatten() {
        if !matches!(key.as_str(), "suspend" | "managedBy") {
            inherit(spec.join(key), &format!("spec.{key}"), value);
        }
    }
    for patch in patches.each("trainingRuntimeSpec").map(|patch| patch.get("template")) {
        draft.merge(patch.get("metadata"), &spec.join(JOBSET_METADATA));
        draft.merge(patch.get("spec").get("replicatedJobs"), &spec.join("replicatedJobs"));
    }
    let count = draft.get(&spec.join("replicatedJobs")).as_array().map_or(0, Vec::len);
    for position in 0..count {
        let entry = spec.join("replicatedJobs").with_step(Step::Index(position));
        complete(&mut draft, &entry, written, &runtime["mlPolicy"]);
    }
    Ok(Some(draft))
}

/// The runtime's kind and its spec.
fn find_runtime<'a>(
    reference: Field<'_>,
    namespace: &str,
    facts: &Facts<'a>,
) -> Result<(&'static str, &'a Value), ExpansionFailure> {
    let name = reference.get("name");
    let gap = |kind, is_absent: bool| {
        let (field, name) = (name.path(), name.text().to_owned());
        if is_absent {
            ExpansionFailure::Missing { field, kind, name }
        } else {
            ExpansionFailure::Unknown { field, kind, name }
        }
    };
    let kind = TrainingRuntime::SOURCE.kind.name;
    if reference.get("kind").text() == kind {
        return match facts.require::<TrainingRuntime>(namespace, name.text()) {
            Answer::Present(runtime) => Ok((kind, &runtime.0)),
            other => Err(gap(kind, other.is_absent())),
        };
    }
    let kind = ClusterTrainingRuntime::SOURCE.kind.name;
    match facts.require::<ClusterTrainingRuntime>("", name.text()) {
        Answer::Present(runtime) => Ok((kind, &runtime.0)),
        other => Err(gap(kind, other.is_absent())),
    }
}

/// Gives one replicatedJob its size, and the TrainJob's values for its role.
fn complete(draft: &mut ExpansionDraft, entry: &Path, written: Workload<'_>, policy: &Value) {
    let (job, trainer) = (entry.join("template.spec"), written.spec.get("trainer"));
    let pod = job.join("template.spec");
    let role = draft.get(&entry.join("template.metadata.labels"))[ROLE_LABEL].as_str().unwrap_or_default().to_owned();
    let (is_trainer, is_node) = (role == "trainer", *draft.get(&entry.join("name")) == "node");
    let (is_mpi, launcher_is_a_node) = (!policy["mpi"].is_null(), policy["mpi"]["runLauncherAsNode"] == true);
    // The user can shorten only the TrainJob's part of a generated name.
    draft.origins.insert(entry.join("name"), Origin::Written(written.name_field().path()));
    if !role.is_empty() {
        draft.set(&entry.join("replicas"), 1);
    }

    let mut size = draft.get(&job.join("parallelism")).as_i64().unwrap_or(1);
    if is_trainer && !policy.is_null() {
        size = policy["numNodes"].as_i64().unwrap_or(1);
    }
    if (is_mpi && is_node) || (!is_mpi && is_trainer) {
        match trainer.get("numNodes").int() {
            Some(nodes) if launcher_is_a_node => size = nodes.saturating_sub(1).max(1),
            Some(nodes) => size = nodes,
            None => draft.set(&written.spec.path().join("trainer.numNodes"), size + i64::from(launcher_is_a_node)),
        }
        draft.set(&entry.join(IS_SIZED_BY_NUM_NODES), true);
    }
    draft.set(&job.join("parallelism"), size);
    draft.set(&job.join("completions"), size);

    if is_trainer && trainer.exists() && !policy["torch"].is_null() {
        draft.provide_port(&pod, TORCH_PORT, written.spec.get("runtimeRef").path());
    }
    if is_node && !policy["flux"].is_null() {
        let added = draft.push(&pod.join("initContainers"), json!({"name": FLUX_CONTAINER, "image": "flux"}));
        let (field, what) = (written.spec.get("runtimeRef").path(), "the init container flux-installer");
        draft.origins.insert(added, Origin::Added { field, what, how_to_change: "that container cannot be changed" });
    }
    if is_mpi {
        MPI_VOLUMES.iter().for_each(|name| draft.provide_volume(&pod, name));
    }
    if let Some(container) =
        draft.find(&pod.join("containers"), "node").filter(|_| is_trainer || (is_node && launcher_is_a_node))
    {
        if is_trainer {
            ["image", "command", "args"].into_iter().for_each(|key| draft.copy(trainer.get(key), &container.join(key)));
        }
        // Trainer drops the claims of resourcesPerNode, and all of it if the runtime has no mlPolicy.
        for key in ["limits", "requests"].into_iter().filter(|_| !policy.is_null()) {
            draft.merge(trainer.get("resourcesPerNode").get(key), &container.join("resources").join(key));
        }
        replace_variables(draft, trainer.get("env"), &container);
    }
    if let Some(what) = role.strip_suffix("-initializer")
        && let Some(container) = draft.find(&pod.join("containers"), &role)
    {
        let initializer = written.spec.get("initializer").get(what);
        replace_variables(draft, initializer.get("env"), &container);
        if initializer.get("secretRef").exists() {
            let source = draft.push(&container.join("envFrom"), json!({}));
            draft.copy(initializer.get("secretRef"), &source.join("secretRef"));
        }
    }
}

/// A variable of the TrainJob replaces the runtime's of the same name, whole.
fn replace_variables(draft: &mut ExpansionDraft, variables: Field<'_>, container: &Path) {
    let (list, own) = (container.join("env"), variables.by_name());
    let inherited = draft.get(&list).as_array().into_iter().flatten();
    let names: Vec<String> =
        inherited.map(|variable| variable["name"].as_str().unwrap_or_default().to_owned()).collect();
    for (position, name) in names.iter().enumerate() {
        if let Some(variable) = own.get(name.as_str()) {
            draft.copy(variable, &list.with_step(Step::Index(position)));
        }
    }
    let names: std::collections::HashSet<&str> = names.iter().map(String::as_str).collect();
    for variable in variables.items().filter(|variable| !names.contains(variable.get("name").text())) {
        let added = draft.push(&list, Value::Null);
        draft.copy(variable, &added);
    }
}
