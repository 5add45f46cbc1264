//! A claim that a new JobSet would make, and that is there already.

use std::collections::BTreeSet;

use crate::api::Quantity;
use crate::api::schema::{CLAIM_SPEC, Shape};
use crate::api::semantic_eq::{is_blank, is_same};
use crate::document::{Document, Field, JsonType};
use crate::facts::Facts;
use crate::facts::claim::{Claim, ClaimSpec};
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::{OwnClaim, Workload};

rules! {
    /// A claim that already exists must match its template. It must be retained when the JobSet is deleted.
    JOBSET_EXISTING_CLAIM: "jobset/existing-claim", Enforce, needs Cluster, in JobSet {
        given: "[{kind: PersistentVolumeClaim, metadata: {name: data-demo}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]",
        fails: "spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}",
        at: "retentionPolicy",
        passes: "spec: {volumeClaimPolicies: [{retentionPolicy: {whenDeleted: Retain}, templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}",
    }
}

pub(super) fn check(check: Check<'_>, jobset: Workload<'_>, facts: &Facts<'_>) {
    let (check, mut seen) = (check.under(&JOBSET_EXISTING_CLAIM), BTreeSet::new());
    if check.is_off() {
        return;
    }
    for OwnClaim { name, template, .. } in jobset.claims() {
        if facts.get::<Claim>(check.namespace(), &name).present().is_none() || !seen.insert(name.clone()) {
            continue;
        }
        let Some(claim) = facts.get::<ClaimSpec>(check.namespace(), &name).present() else { continue };
        // A stored JobSet has made its own claims.
        let is_its_own =
            claim.controller_uid.is_some() && claim.controller_uid.as_deref() == jobset.metadata.get("uid").str();
        if !is_its_own && let Ok(spec) = Document::parse(claim.json.as_bytes()) {
            fits(check, template, spec.root(), &name);
        }
    }
}

fn fits(check: Check<'_>, template: Field<'_>, spec: Field<'_>, name: &str) {
    let retention = template.parent().parent().get("retentionPolicy").get("whenDeleted");
    if retention.text() != "Retain" {
        let problem = format_args!("must be Retain, because the claim {} already exists", Quoted(name));
        check.about(name).fail(
            retention,
            problem,
            "set retentionPolicy.whenDeleted: Retain, or rename the template to get a new claim",
        );
    }
    unmet(template.get("spec"), spec, &CLAIM_SPEC, &|field| {
        let problem = format_args!("differs from the existing claim {}", Quoted(name));
        check.about(name).fail(
            field,
            problem,
            "use the same value as the claim, or rename the template to get a new, empty claim",
        );
    });
}

/// Reports what `wanted` sets and `actual` does not have. The cluster's own additions to a claim do not count.
fn unmet(wanted: Field<'_>, actual: Field<'_>, shape: &Shape, report: &impl Fn(Field<'_>)) {
    let texts = |list: Field<'_>| list.items().map(|item| item.text().to_owned()).collect::<BTreeSet<_>>();
    let is_met = match (wanted.key(), wanted.json_type()) {
        _ if is_blank(wanted) => true,
        (_, JsonType::Object) => {
            for field in wanted.fields() {
                // An unknown field is dropped before the two are compared.
                let known = if let Shape::Map(entry) = shape { Some(&**entry) } else { shape.field(field.key()) };
                if let Some(shape) = known {
                    unmet(field, actual.get(field.key()), shape, report);
                }
            }
            return;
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
