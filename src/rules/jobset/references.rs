//! The objects that a new JobSet's pods need, and the claims that it would create.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::jobset::JobSet;
use crate::api::meaning::{is_blank, is_same};
use crate::api::{Quantity, controller, pod_spec};
use crate::document::{Document, Field, JsonType};
use crate::facts::{Found, Reference, ReferenceKind};
use crate::rules::{Check, Report};
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;

rules! {
    /// A claim that already exists matches its template, and is retained when the JobSet is deleted.
    JOBSET_EXISTING_CLAIM: "jobset/existing-claim", Enforce, needs Cluster, in JobSet {
        given: "[{kind: PersistentVolumeClaim, metadata: {name: data-demo}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]",
        fails: "spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}",
        at: "retentionPolicy",
        passes: "spec: {volumeClaimPolicies: [{retentionPolicy: {whenDeleted: Retain}, templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}",
    }

    /// The ServiceAccount, PriorityClass, RuntimeClass and claims that the pods name exist. No pod starts until they
    /// do.
    JOBSET_MISSING_REFERENCE: "jobset/missing-reference", Warn, needs Cluster, in Pod {
        given: "[{kind: PersistentVolumeClaim, metadata: {name: data-demo}}]",
        fails: "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
        at: "claimName",
        passes: "volumes: [{name: data, persistentVolumeClaim: {claimName: data-demo}}]",
    }
}

/// The fields of the pod templates that name another object.
fn named_by_pods<'a>(jobset: JobSet<'a>) -> impl Iterator<Item = (Field<'a>, Reference)> {
    let fields = jobset.replicated_jobs().flat_map(|job| {
        let claims = job.pod.get("volumes").each("persistentVolumeClaim").map(|source| source.get("claimName"));
        [
            (pod_spec::service_account(job.pod), ReferenceKind::ServiceAccount),
            (job.pod.get("priorityClassName"), ReferenceKind::PriorityClass),
            (job.pod.get("runtimeClassName"), ReferenceKind::RuntimeClass),
        ]
        .into_iter()
        .chain(claims.map(|name| (name, ReferenceKind::PersistentVolumeClaim)))
    });
    fields
        .filter(|(field, _)| !field.is_empty())
        .map(|(field, kind)| (field, Reference { kind, name: field.text().to_owned() }))
}

fn own_claim(jobset: JobSet<'_>, template: Field<'_>) -> Reference {
    Reference { kind: ReferenceKind::PersistentVolumeClaim, name: jobset.claim_name(template) }
}

/// What to look up, the JobSet's own claims first. The names are safe to put in a URL.
pub fn wanted(jobset: JobSet<'_>) -> Vec<Reference> {
    if jobset.runs_elsewhere() {
        return Vec::new();
    }
    let own = jobset.claim_templates().map(|template| own_claim(jobset, template));
    let all = own.chain(named_by_pods(jobset).map(|(_, reference)| reference));
    let mut seen = BTreeSet::new();
    all.filter(|reference| (OBJECT_NAME.accepts)(&reference.name) && seen.insert(reference.clone())).collect()
}

pub(super) fn check(report: &Report<'_>, jobset: JobSet<'_>, looked_up: &[(Reference, Found)]) {
    if looked_up.is_empty() {
        return;
    }
    let looked_up: BTreeMap<&Reference, &Found> =
        looked_up.iter().map(|(reference, found)| (reference, found)).collect();
    let find = |reference: &Reference| looked_up.get(reference).copied();
    let mut accounted_for = BTreeSet::new();
    for template in jobset.claim_templates() {
        let reference = own_claim(jobset, template);
        if let Some(Ok(claim)) = find(&reference).and_then(Option::as_ref).map(|text| Document::parse(text.as_bytes()))
            // A stored JobSet has made its own claims.
            && controller(claim.root().get("metadata")).is_none_or(|owner| owner.get("uid").str() != jobset.metadata.get("uid").str())
        {
            existing_claim(report.check(&JOBSET_EXISTING_CLAIM), template, claim.root(), &reference.name);
        }
        accounted_for.insert(reference);
    }
    for (field, reference) in named_by_pods(jobset) {
        if find(&reference) == Some(&None) && accounted_for.insert(reference.clone()) {
            let problem = format_args!(
                "the {:?} {} does not exist, so no pod will start",
                reference.kind,
                Quoted(&reference.name)
            );
            report.check(&JOBSET_MISSING_REFERENCE).fail(field, problem, "create it, or correct the name");
        }
    }
}

fn existing_claim(check: Check<'_>, template: Field<'_>, claim: Field<'_>, name: &str) {
    let retention = template.parent().parent().get("retentionPolicy").get("whenDeleted");
    if retention.text() != "Retain" {
        let problem = format_args!("must be Retain, because the claim {} already exists", Quoted(name));
        check.fail(retention, problem, "set retentionPolicy.whenDeleted: Retain, or delete the claim");
    }
    unmet(template.get("spec"), claim.get("spec"), &|field| {
        check.fail(
            field,
            format_args!("differs from the existing claim {}", Quoted(name)),
            "match the claim, or delete it",
        );
    });
}

/// Reports what `wanted` sets and `actual` does not have. The cluster's own additions to a claim do not count.
fn unmet(wanted: Field<'_>, actual: Field<'_>, report: &impl Fn(Field<'_>)) {
    let texts = |list: Field<'_>| list.items().map(|item| item.text().to_owned()).collect::<BTreeSet<_>>();
    let is_met = match (wanted.key(), wanted.json_type()) {
        _ if is_blank(wanted) => true,
        (_, JsonType::Object) => {
            return wanted.fields().for_each(|field| unmet(field, actual.get(field.key()), report));
        }
        ("accessModes", _) => texts(wanted) == texts(actual),
        ("volumeMode", _) => wanted.text() == actual.text_or("Filesystem"),
        ("storage", _) => Quantity::read(wanted) == Quantity::read(actual),
        _ => is_same(wanted, actual, |_| false),
    };
    if !is_met {
        report(wanted);
    }
}
