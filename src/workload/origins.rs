//! Where each part of an expanded job came from, so that a finding can name a field that the user wrote.

use std::collections::HashMap;

use crate::document::{Edit, Path};
use crate::finding::Finding;

pub enum Origin {
    /// The user wrote it in this other place.
    Written(Path),
    /// The operator adds it because of `field`.
    Added { field: Path, what: &'static str, how_to_change: &'static str },
    /// It is at `path` in the object that `field` names.
    Inherited { field: Path, object: String, path: Path, how_to_change: &'static str },
}

/// By the path in the expanded job. What has no entry, and is below none, is where the user wrote it.
#[derive(Default)]
pub struct Origins(HashMap<Path, Origin>);

/// A field of the user's, and what to say if the fault is not in that field itself.
pub struct Location {
    pub path: Path,
    remark: String,
    how_to_change: &'static str,
}

impl Origins {
    pub fn insert(&mut self, at: Path, origin: Origin) {
        self.0.insert(at, origin);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn locate(&self, path: &Path) -> Location {
        let nearest = (0..=path.0.len()).rev().find_map(|length| {
            let (start, rest) = path.0.split_at(length);
            Some((self.0.get(&Path(start.to_vec()))?, rest))
        });
        let as_written = |path: Path| Location { path, remark: String::new(), how_to_change: "" };
        match nearest {
            None => as_written(path.clone()),
            Some((Origin::Written(start), rest)) => as_written(Path([&start.0, rest].concat())),
            Some((Origin::Added { field, what, how_to_change }, _)) => {
                let remark = format!("in {what}, which the operator adds");
                Location { path: field.clone(), remark, how_to_change }
            }
            Some((Origin::Inherited { field, object, path, how_to_change }, rest)) => {
                let remark = format!("in {} of {object}", Path([&path.0, rest].concat()));
                Location { path: field.clone(), remark, how_to_change }
            }
        }
    }

    pub fn relocate(&self, finding: &mut Finding) {
        let location = self.locate(&finding.path);
        if location.path != finding.path {
            location.explain(&mut finding.problem, &mut finding.fix.advice);
            finding.path = location.path;
        }
        finding.fix.edits = self.relocate_edits(&finding.fix.edits);
    }

    /// Empty if one of them is to a field that the user did not write.
    pub fn relocate_edits(&self, edits: &[Edit]) -> Vec<Edit> {
        let relocated = edits.iter().map(|edit| {
            let location = self.locate(&edit.path);
            location.remark.is_empty().then(|| Edit { path: location.path, change: edit.change.clone() })
        });
        relocated.collect::<Option<_>>().unwrap_or_default()
    }
}

impl Location {
    pub fn explain(&self, problem: &mut String, fix: &mut String) {
        if !self.remark.is_empty() {
            *problem = format!("{problem} ({})", self.remark);
            *fix = format!("{fix}; {}", self.how_to_change);
        }
    }
}
