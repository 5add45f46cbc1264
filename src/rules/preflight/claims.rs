//! The claims that are made for a job. Each is given as its template, with `metadata` and `spec`.

use crate::document::Field;
use crate::facts::Facts;
use crate::facts::claim::Claim;
use crate::workload::{PodSet, Workload};

/// Those that JobSet makes once. One that exists is reused, and so is not admitted again.
pub fn shared<'a>(workload: Workload<'a>, namespace: &str, facts: &Facts<'_>) -> Vec<Field<'a>> {
    let missing =
        workload.claims().into_iter().filter(|claim| facts.get::<Claim>(namespace, &claim.name).present().is_none());
    missing.map(|claim| claim.template).collect()
}

pub fn per_pod<'a>(set: PodSet<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    set.pod.get("volumes").each("ephemeral").filter_map(|source| source.get("volumeClaimTemplate").present())
}

pub fn requests(claim: Field<'_>) -> Field<'_> {
    claim.get("spec").get("resources").get("requests")
}

pub fn storage_class(claim: Field<'_>) -> &str {
    let annotated = claim.get("metadata").get("annotations").get("volume.beta.kubernetes.io/storage-class");
    annotated.str().unwrap_or(claim.get("spec").get("storageClassName").text())
}
