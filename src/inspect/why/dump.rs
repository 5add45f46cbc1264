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
