//! Defaults for JobSets and EphemeralJobs.
//!
//! An update gets no new default, which would change a running job. It gets back the ones that the stored
//! object has and the client left out, so that applying one file twice changes nothing.

use serde_json::{Value, json};

use crate::api::ephemeral_job::{self, annotation, is_pod_default, pod_default};
use crate::api::jobset::{default_rule_name, is_schema_default};
use crate::api::review::Request;
use crate::api::semantic_eq::{is_blank, is_map_entry};
use crate::document::{Field, JsonType, Patch};
use crate::policy::Settings;
use crate::workload::JobSet;

pub(super) fn jobset(patch: &mut Patch, request: &Request<'_>) {
    let jobset = JobSet::new(request.object);
    match request.old.map(JobSet::new) {
        // A stored `resources: {}` comes from a typed client. Dropping it would start a new generation too.
        Some(old) => patch.restore(jobset.spec, old.spec, &|field| is_jobset_default(field) || is_blank(field)),
        None => new_jobset(patch, jobset),
    }
}

fn new_jobset(patch: &mut Patch, jobset: JobSet<'_>) {
    let spec = jobset.spec;
    if spec.json_type() != JsonType::Object {
        return;
    }
    let mut if_absent = |field: Field<'_>, default: Value| {
        if !field.exists() {
            patch.set(field, default);
        }
    };
    if_absent(spec.get("successPolicy"), json!({"operator": "All"}));
    if_absent(spec.get("startupPolicy"), json!({"startupPolicyOrder": "AnyOrder"}));
    for policy in spec.get("volumeClaimPolicies").items() {
        if_absent(policy.get("retentionPolicy"), json!({"whenDeleted": "Delete"}));
    }
    patch.fill(spec.get("network"), json!({"enableDNSHostnames": true, "publishNotReadyAddresses": true}));
    for (index, name) in spec.get("failurePolicy").get("rules").each("name").enumerate() {
        if name.is_empty() {
            patch.set(name, default_rule_name(index));
        }
    }
    for job in jobset.replicated_jobs() {
        let (mode, restart) = (job.spec.get("completionMode"), job.set.pod.get("restartPolicy"));
        if job.spec.json_type() == JsonType::Object && !mode.exists() {
            patch.set(mode, "Indexed");
        }
        if job.set.pod.json_type() == JsonType::Object && restart.is_empty() {
            patch.set(restart, "OnFailure");
        }
    }
}

/// Whether a stored field holds what creation would have filled in.
fn is_jobset_default(field: Field<'_>) -> bool {
    let parent = field.parent();
    match field.key() {
        _ if is_map_entry(field) => false,
        "network" | "startupPolicy" | "retentionPolicy" => field.fields().all(is_jobset_default),
        "successPolicy" => {
            field.get("operator").exists() && field.fields().all(|part| is_jobset_default(part) || is_blank(part))
        }
        "enableDNSHostnames" | "publishNotReadyAddresses" => field.is_true(),
        "operator" => field.text() == "All",
        "startupPolicyOrder" => field.text() == "AnyOrder",
        "completionMode" => field.text() == "Indexed",
        "restartPolicy" => field.text() == "OnFailure" && parent.key() == "spec",
        "name" => parent.parent().key() == "rules" && field.text().starts_with("failurePolicyRule"),
        _ => is_schema_default(field),
    }
}

pub(super) fn ephemeral_job(patch: &mut Patch, request: &Request<'_>, settings: &Settings) {
    fn requester(job: Field<'_>) -> Field<'_> {
        job.get("metadata").get("annotations").get(annotation::REQUESTED_BY)
    }
    let job = request.object;
    match (request.old.map_or(Some(request.username()), |old| requester(old).str()), requester(job)) {
        (Some(user), field) if field.str() == Some(user) => {}
        (Some(user), field) if field.exists() => patch.set(field, user),
        (Some(user), _) => patch.fill(job.get("metadata"), json!({"annotations": {annotation::REQUESTED_BY: user}})),
        (None, field) if field.exists() => patch.remove(field),
        (None, _) => {}
    }

    let containers = ephemeral_job::containers(job);
    if let Some(old) = request.old {
        // What a reconciler's typed client did not know, and so dropped, goes back in too.
        let is_trusted = settings.trusts(request.username());
        let wanted = |field: Field<'_>| is_trusted || is_pod_default(field) || is_blank(field);
        return patch.restore(containers, ephemeral_job::containers(old), &wanted);
    }
    for container in containers.items() {
        let own =
            ["imagePullPolicy", "terminationMessagePolicy", "terminationMessagePath"].map(|key| container.get(key));
        let references = container.get("env").each("valueFrom").filter_map(|source| source.get("fieldRef").present());
        for field in own
            .into_iter()
            .chain(references.map(|reference| reference.get("apiVersion")))
            .filter(|field| field.is_empty())
        {
            if let Some(default) = pod_default(field) {
                patch.set(field, default);
            }
        }
    }
}
