//! Looking up in files which job a user means.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use anyhow::ensure;

use crate::api::group_of;
use crate::check::input::Input;
use crate::document::Document;
use crate::manifest::Object;
use crate::text::words::some_of;
use crate::workload::job_search::{JobSearch, Lookup, Ownership, SearchStep, searched_kinds};
use crate::workload::{JobName, JobQuery};

pub struct FoundJob {
    pub job: JobName,
    /// `None` if the job is meant in every namespace that has it.
    pub namespace: Option<String>,
}

/// An object that can lead to a job.
struct Entry {
    namespace: String,
    name: JobName,
    ownership: Ownership,
}

pub fn find_job(input: &Input, namespace: Option<&str>, query: &JobQuery) -> anyhow::Result<FoundJob> {
    // `KIND/NAME` needs no look-up, and so no second pass over the files.
    let entries = LazyCell::new(|| entries(input));
    let mut search = JobSearch::new(query, namespace);
    let mut namespace = namespace.map(str::to_owned);
    loop {
        let wanted = match search.next_step()? {
            SearchStep::Done(job) => return Ok(FoundJob { job, namespace }),
            SearchStep::LookUp(wanted) => wanted,
        };
        if namespace.is_none() {
            namespace = only_namespace_with(&entries, &wanted)?;
        }
        for name in wanted {
            let found =
                entries.iter().rfind(|entry| Some(&entry.namespace) == namespace.as_ref() && entry.name == name);
            search.add(name, found.map_or(Lookup::Absent, |entry| Lookup::Found(entry.ownership.clone())));
        }
    }
}

fn entries(input: &Input) -> Vec<Entry> {
    let (home, mut entries) = (input.home_namespace(), Vec::new());
    for file in &input.dumps {
        file.manifest
            .for_each_object(|object| entries.extend(object.ok().and_then(|object| read_entry(&object, home))));
    }
    entries
}

fn read_entry(object: &Object<'_>, home: &str) -> Option<Entry> {
    let kind = searched_kinds().find(|kind| kind.name == object.kind && kind.group == group_of(object.api_version))?;
    let json = object.to_json().ok()?;
    let document = Document::parse(json.as_bytes()).ok()?;
    let metadata = document.root().get("metadata");
    Some(Entry {
        namespace: metadata.get("namespace").text_or(home).to_owned(),
        name: JobName { kind, name: metadata.get("name").text().to_owned() },
        ownership: Ownership::read(document.root()),
    })
}

fn only_namespace_with(entries: &[Entry], names: &[JobName]) -> anyhow::Result<Option<String>> {
    let present = entries.iter().filter(|entry| names.contains(&entry.name));
    let namespaces: BTreeSet<&str> = present.map(|entry| entry.namespace.as_str()).collect();
    ensure!(
        namespaces.len() <= 1,
        "the files have that name in several namespaces: {}; use -n to choose one",
        some_of(namespaces.iter().copied())
    );
    Ok(namespaces.first().map(|only| (*only).to_owned()))
}
