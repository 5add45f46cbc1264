//! Filling the store from objects in files.

use super::{Coverage, Declaration, FactId, Names, Reader, Store};
use crate::api::{ephemeral_job, group_of};
use crate::document::Field;

/// What the objects in a file say about those that are not there.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// They are about to be applied. A chart that ships one Secret may use another.
    Manifests,
    /// They were read from a cluster, so a kind that is present is complete.
    Dump,
    /// Nothing, because a cluster or a snapshot's record says which kinds are complete.
    Overlay,
}

/// The facts that a reader takes from such an object.
pub fn facts_from(
    reader: Reader,
    api_version: &str,
    kind: &str,
    name: &str,
) -> impl Iterator<Item = (FactId, &'static Declaration)> {
    let group = group_of(api_version);
    let of_its_kind = FactId::all().filter(move |(_, Declaration { source, .. })| source.kind.name == kind);
    of_its_kind.filter(move |(_, Declaration { source, .. })| {
        // A file that is written for a test may leave out the apiVersion of a kind.
        let is_its_group = api_version.is_empty() || group == source.kind.group || Some(group) == source.other_group;
        let is_its_name = match source.names {
            Names::All => true,
            Names::Only(only) => only == name,
            Names::KruiseLease => false,
        };
        (source.reader == reader || source.is_read_from_files) && is_its_group && is_its_name
    })
}

impl Store {
    /// Whether such an object says something that a rule can use.
    pub fn wants(api_version: &str, kind: &str, name: &str) -> bool {
        facts_from(Reader::Rules, api_version, kind, name).next().is_some()
    }

    /// Takes in one object. If it is namespaced and names no namespace, it is in `home`.
    pub fn add(&mut self, api_version: &str, kind: &str, object: Field<'_>, home: &str, trust: Trust) {
        self.is_a_bare_dump |= trust == Trust::Dump;
        let metadata = object.get("metadata");
        let name = metadata.get("name").text();
        for (fact, Declaration { source, .. }) in facts_from(Reader::Rules, api_version, kind, name) {
            let namespace = if source.kind.is_namespaced { metadata.get("namespace").text_or(home) } else { "" };
            // A job's manifest has no uid, and only the stored job's shows which containers are its own.
            let is_job_again = kind == ephemeral_job::KIND
                && !metadata.get("uid").exists()
                && self.table(fact).is_some_and(|table| table.get(namespace, name).is_some());
            if !is_job_again {
                self.read_into(fact, object, home);
            }
            let is_partial = self.table(fact).is_some_and(|table| table.coverage == Coverage::Partial);
            if trust == Trust::Dump || (is_partial && trust == Trust::Manifests && source.is_complete_in_manifests) {
                self.cover(fact, Coverage::Everywhere);
            }
        }
    }
}
