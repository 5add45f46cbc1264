//! Recognising a JobSet or an EphemeralJob whose kind or apiVersion is misspelt.

use super::kinds::{self, Kind};
use crate::text::spelling::misspelt;

/// The kind that a manifest has, or plainly meant to have.
pub fn intended_kind(api_version: &str, kind: &str) -> Option<Kind> {
    let group = api_version.split('/').next().unwrap_or_default();
    [kinds::JOBSET, kinds::EPHEMERAL_JOB].into_iter().find(|candidate| resembles(*candidate, group, kind))
}

fn resembles(candidate: Kind, group: &str, kind: &str) -> bool {
    if misspelt(group, [candidate.group]).is_none() {
        // Another project may have a kind of the same name, but Kubernetes' own groups do not.
        let is_foreign = group.contains('.') && !group.ends_with("k8s.io");
        return kind.eq_ignore_ascii_case(candidate.name) && !is_foreign;
    }
    // JobSet's group has no other kind but its controller's config file, and Kruise's has many.
    (candidate == kinds::JOBSET && kind != "Configuration")
        || misspelt(kind, [candidate.name]).is_some()
        || kind.is_empty()
        || !kind.is_ascii()
        || kind.starts_with("Ephemeral")
}
