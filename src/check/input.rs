//! Everything that `check` was given.

use std::collections::BTreeSet;

use super::conflicting_facts::ConflictingFacts;
use super::file::{File, add_fact, namespace};
use crate::api::intended_kind::intended_kind;
use crate::api::kinds::Kind;
use crate::api::review::Subject;
use crate::api::{KubeVersion, kinds};
use crate::document::Document;
use crate::facts::{Store, Trust, expected_objects};
use crate::manifest::Object;
use crate::text::format::OBJECT_NAME;
use crate::text::spelling::one_edit_away;
use crate::workload;

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    /// Files that are only facts.
    pub dumps: Vec<File>,
}

/// What an object is judged as, even with a slip in its kind. `None` for one that is skipped.
pub fn subject(object: &Object<'_>, batch_jobs: bool) -> Option<Subject> {
    let registered = workload::kinds::find(object.api_version, object.kind).map(|adapter| adapter.api());
    let kind = match registered {
        Some(kind) if kind.api_version() == object.api_version => kind,
        _ => kind_meant(object)?,
    };
    let subject = Subject::for_kind(kind);
    let is_asked_for = batch_jobs && kind.group == kinds::JOB.group;
    (subject != Subject::Batch || is_asked_for || is_worth_judging(object)).then_some(subject)
}

/// For a JobSet, an EphemeralJob, or an operator's kind with a slip in its name.
pub(super) fn kind_meant(object: &Object<'_>) -> Option<Kind> {
    let of_an_operator = || {
        let all = workload::kinds::ALL.iter().map(|adapter| adapter.api());
        let mut of_its_api = all.filter(|kind| kind.group.contains('.') && kind.api_version() == object.api_version);
        let name = one_edit_away(object.kind, of_its_api.clone().map(|kind| kind.name))?;
        of_its_api.find(|kind| kind.name == name)
    };
    intended_kind(object.api_version, object.kind).or_else(of_an_operator)
}

fn is_worth_judging(object: &Object<'_>) -> bool {
    let json = object.to_json_with_its_kind().unwrap_or_default();
    let Ok(document) = Document::parse(json.as_bytes()) else { return false };
    workload::kinds::read(document.root()).is_some_and(|workload| {
        !workload::kinds::is_judged_with_its_owner(workload) && workload::kinds::is_worth_judging(workload)
    })
}

impl Input {
    /// Where objects that name no namespace go. If the facts all come from one, as after `kubectl get pods`, it is that one.
    pub fn home_namespace(&self) -> &str {
        let mut named = BTreeSet::new();
        for file in self.dumps.iter().chain(&self.files) {
            file.for_each_fact(|fact| named.extend(namespace(&fact)));
        }
        match named.first() {
            Some(only) if named.len() == 1 => only,
            _ => "default",
        }
    }

    /// The namespaces that the jobs are in, less any that is not safe in a URL.
    pub fn job_namespaces<'a>(&'a self, home: &'a str, batch_jobs: bool) -> Vec<&'a str> {
        let mut named = BTreeSet::new();
        for file in &self.files {
            file.manifest.for_each_object(|object| {
                let job = object.ok().filter(|object| subject(object, batch_jobs).is_some());
                named.extend(job.map(|job| namespace(&job).unwrap_or(home)));
            });
        }
        named.into_iter().filter(|name| (OBJECT_NAME.accepts)(name)).collect()
    }

    /// The version of the cluster that a snapshot was taken of.
    pub fn kubernetes(&self) -> Option<KubeVersion> {
        self.dumps.iter().chain(&self.files).flat_map(File::records).find_map(|record| record.kubernetes())
    }

    /// Whether there is a snapshot, or a dump with nothing in it, as a `kubectl get` that failed leaves behind.
    pub fn expects_all_facts(&self) -> bool {
        let has_a_snapshot = self.dumps.iter().chain(&self.files).any(|file| !file.records().is_empty());
        let mut dumped_facts = 0;
        for file in &self.dumps {
            file.for_each_fact(|_| dumped_facts += 1);
        }
        has_a_snapshot || (!self.dumps.is_empty() && dumped_facts == 0)
    }

    /// The objects that count as unknown because the files disagree on them.
    pub fn conflicting_titles(&self, home: &str) -> Vec<String> {
        self.conflicting_facts(home).titles()
    }

    /// None beside a cluster's facts, where an object that is left out would count as missing.
    fn conflicting_facts<'a>(&'a self, home: &'a str) -> ConflictingFacts<'a> {
        let has_a_cluster = !self.dumps.is_empty() || self.files.iter().any(|file| !file.records().is_empty());
        if has_a_cluster { ConflictingFacts::default() } else { ConflictingFacts::among(&self.files, home) }
    }

    /// The manifests come last, since they are about to replace what the cluster has.
    pub fn facts(&self, home: &str) -> Store {
        let (mut store, mut has_a_snapshot) = (Store::default(), false);
        let conflicting_facts = self.conflicting_facts(home);
        if self.expects_all_facts() {
            store.expect_a_cluster();
        }
        let dumps = self.dumps.iter().map(|file| (file, Trust::Dump));
        for (file, trust) in dumps.chain(self.files.iter().map(|file| (file, Trust::Manifests))) {
            let records = file.records();
            records.iter().for_each(|record| store.add_record(record));
            has_a_snapshot |= !records.is_empty();
            let is_overlay = !records.is_empty() || (has_a_snapshot && trust == Trust::Manifests);
            file.for_each_fact(|fact| {
                // With one of its objects left out, a kind is not complete.
                let trust = if is_overlay || conflicting_facts.has_kind(fact.kind) { Trust::Overlay } else { trust };
                if !conflicting_facts.has(&fact) {
                    add_fact(&mut store, &fact, home, trust);
                }
            });
        }
        // Without a cluster's facts, no Secret is called missing.
        if !self.dumps.is_empty() || has_a_snapshot {
            self.add_promises_to(&mut store, home);
        }
        store
    }

    /// Takes the Secrets and ConfigMaps that other objects in the input will create to exist.
    pub fn add_promises_to(&self, store: &mut Store, home: &str) {
        let dumps = self.dumps.iter().map(|file| (file, true));
        for (file, is_dump) in dumps.chain(self.files.iter().map(|file| (file, false))) {
            file.manifest.for_each_object(|object| {
                let Ok(object) = object else { return };
                // A Job in a dump has had its chance.
                if !expected_objects::may_promise(object.api_version, object.kind) || (is_dump && object.kind == "Job")
                {
                    return;
                }
                let json = object.to_json().unwrap_or_default();
                if let Ok(document) = Document::parse(json.as_bytes()) {
                    store.add_promises(object.api_version, object.kind, document.root(), home);
                }
            });
        }
    }
}
