//! Filling the records from files.

use anyhow::bail;

use super::records::Records;
use crate::check::input::File;
use crate::document::Document;
use crate::facts::record::Record;
use crate::manifest::Unreadable;

impl Records {
    pub fn of_dumps(files: &[File]) -> anyhow::Result<Self> {
        let mut records = Self::default();
        // Pods come last, since what is kept of them depends on the jobs that there are.
        for are_pods in [false, true] {
            for file in files {
                records.add_file(file, are_pods)?;
            }
        }
        Ok(records)
    }

    /// A dump does not say which kinds were asked for. One was left out if the dump has none of it, and an owner counts some.
    pub fn note_missing_children(&mut self) {
        let namespaces = || self.namespaces.values();
        let has_jobs = namespaces().any(|namespace| !namespace.batch_jobs.is_empty());
        let has_pods = namespaces().any(|namespace| !namespace.pods.is_empty());
        let counts_jobs = namespaces().flat_map(|namespace| &namespace.jobs).any(|job| job.has_active_jobs);
        let counts_pods =
            namespaces().flat_map(|namespace| namespace.batch_jobs.values().flatten()).any(|job| job.active_pods > 0);
        if counts_jobs && !has_jobs {
            self.unread.add("jobs", "the files have none, although a JobSet counts some");
        }
        if counts_pods && !has_pods {
            self.unread.add("pods", "the files have none, although a Job counts some");
        }
    }

    fn add_file(&mut self, file: &File, are_pods: bool) -> anyhow::Result<()> {
        let mut faults = Vec::new();
        file.manifest.for_each_object(|object| match object {
            Ok(object) if (object.kind == "Pod") == are_pods && Self::wants(object.api_version, object.kind) => {
                let json = object.to_json().unwrap_or_default();
                match Document::parse(json.as_bytes()) {
                    Ok(document) => {
                        self.note_times_in(document.root());
                        self.add(object.kind, document.root(), true);
                    }
                    Err(error) => faults.push(Unreadable { span: Some(object.span()), problem: error.to_string() }),
                }
            }
            Ok(object) if Record::is_one(object.api_version, object.kind) => {
                self.newest = self.newest.max(object.metadata("creationTimestamp").parse().ok());
            }
            Ok(_) => {}
            Err(fault) => faults.push(fault),
        });
        if let Some(Unreadable { span, problem }) = faults.first().or(file.fault.as_ref()) {
            let line = span.map(|span| format!(":{}", file.manifest.place(span).line)).unwrap_or_default();
            bail!("{}{line}: {problem}", file.name);
        }
        Ok(())
    }
}
