//! `volumeClaimPolicies`: the claims that JobSet creates and mounts.

use crate::api::jobset::label;
use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::pod::claim;
use crate::rules::{Check, metadata};
use crate::text::format::{DNS_LABEL, MAX_LABEL};
use crate::text::words::{Quoted, counted};
use crate::workload::{JobSet, OwnClaim};

rules! {
    /// Each claim template must have a valid, unique name. A container must mount it.
    JOBSET_CLAIMS: "jobset/claims", Enforce, needs Nothing, in JobSet {
        fails: "spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}]}",
        at: "metadata.name",
        passes: "spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}",
    }
}

/// Returns the names under which pods may mount the claims.
pub(super) fn check<'a>(check: Check<'_>, jobset: JobSet<'a>) -> SmallSet<&'a str> {
    let Some(policies) = jobset.spec.get("volumeClaimPolicies").filled() else { return SmallSet::new() };
    let check = check.under(&JOBSET_CLAIMS);
    check.at_most(policies, 50);
    for policy in policies.items() {
        let templates = policy.get("templates");
        if !templates.exists() {
            check.required(templates);
        }
        check.at_most(templates, 50);
        check.exactly_one_of(policy.get("retentionPolicy").get("whenDeleted"), &["Delete", "Retain"]);
    }

    let claims = jobset.workload().claims();
    let names = claims.iter().map(|claim| claim.template.get("metadata").get("name"));
    if names.clone().next().is_none() {
        return SmallSet::new();
    }
    check.unique(names.clone());
    let mounted = SmallSet::from_keys(jobset.replicated_jobs().flat_map(|job| pod_spec::mounted_volumes(job.set.pod)));
    claims.iter().for_each(|claim| template(check, claim, &mounted));

    let claimed = SmallSet::from_keys(names.map(Field::text));
    for name in jobset.replicated_jobs().flat_map(|job| job.set.pod.get("volumes").each("name")) {
        if claimed.contains(name.text()) {
            let problem = format_args!(
                "{} is also the name of a claim template, and JobSet adds that volume itself",
                Quoted(name.text())
            );
            check.about(name.text()).fail(name, problem, "remove this volume, or rename it");
        }
    }
    claimed
}

fn template(check: Check<'_>, claim: &OwnClaim<'_>, mounted: &SmallSet<&str>) {
    let (template, claim_name) = (claim.template, &claim.name);
    let (own, spec) = (template.get("metadata"), template.get("spec"));
    let name = own.get("name");
    // It becomes a volume's name, which is stricter than a claim's.
    check.named(name, &DNS_LABEL);
    if claim_name.len() > MAX_LABEL {
        check.about(claim_name).fail(
            name,
            format_args!("gives the claim name {}, which is longer than {MAX_LABEL} characters", Quoted(claim_name)),
            format_args!(
                "remove {} from it or from the JobSet's name",
                counted(claim_name.len() - MAX_LABEL, "character")
            ),
        );
    }
    if !name.is_empty() && !mounted.contains(name.text()) {
        check.about(name.text()).fail(
            name,
            format_args!("no container mounts {}", Quoted(name.text())),
            "add a volumeMount, or remove the template",
        );
    }
    if let Some(namespace) = own.get("namespace").filled() {
        check.forbidden(namespace, "on a claim, because the claim is created in the JobSet's namespace");
    }
    metadata::template(check, own, |key| key == label::NAME);
    claim::spec(check, spec);
    claim::data_sources_kept(check, spec);
}
