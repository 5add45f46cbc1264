//! A file with the proved fixes of its jobs applied.

use serde_json::Value;

use super::file::{self, File};
use super::judge::{self, Options};
use super::{input, unrendered};
use crate::document::Edit;
use crate::finding::{Finding, Mode};
use crate::manifest::{Manifest, Object, Refusal, Splice, spliced};

/// Each round applies one finding's edits to an object. One that needs more gets the rest in the next run.
const MAX_ROUNDS: usize = 200;

#[derive(Default)]
pub struct FixedFile {
    /// `None` if nothing changes.
    pub text: Option<String>,
    pub applied: usize,
    /// The fixes that were not tried, because they are not safe.
    pub unsafe_left: usize,
    pub left_alone: Vec<LeftAlone>,
}

pub struct LeftAlone {
    /// The object and its field. Empty for the whole file.
    pub place: String,
    pub reason: Refusal,
}

pub fn fix(file: &File, options: &Options<'_>, allows_unsafe: bool) -> FixedFile {
    let mut fixer = Fixer { file, options, allows_unsafe, result: FixedFile::default() };
    let (mut splices, mut intended) = (Vec::new(), Vec::new());
    if file.fault.is_some() {
        return fixer.result;
    }
    file.manifest.for_each_object(|object| {
        let Ok(object) = object else { return };
        let fixed = fixer.fix_object(&object);
        intended.push(fixed.as_ref().map(|(json, _)| json.clone()));
        splices.extend(fixed.into_iter().flat_map(|(_, splices)| splices));
    });
    let mut result = fixer.result;
    if !splices.is_empty() {
        result.text =
            spliced(file.manifest.text(), &splices).filter(|text| reads_as_intended(text, &file.manifest, &intended));
        if result.text.is_none() {
            result.applied = 0;
            result.left_alone.push(LeftAlone { place: String::new(), reason: Refusal::Layout });
        }
    }
    result
}

/// `intended` has an entry for each object, which is `None` for one that must not change.
fn reads_as_intended(text: &str, before: &Manifest, intended: &[Option<Value>]) -> bool {
    let objects_of = |manifest: &Manifest| {
        let mut all = Vec::new();
        manifest.for_each_object(|object| all.extend(object.ok().map(|object| object.to_json().unwrap_or_default())));
        all
    };
    let (after, fault) = Manifest::read(text.to_owned());
    let (before, after) = (objects_of(before), objects_of(&after));
    let is_as_intended = |((before, after), intended): ((&String, &String), &Option<Value>)| match intended {
        Some(intended) => serde_json::from_str::<Value>(after).is_ok_and(|after| after == *intended),
        None => before == after,
    };
    fault.is_none() && before.len() == after.len() && before.iter().zip(&after).zip(intended).all(is_as_intended)
}

struct Fixer<'a> {
    file: &'a File,
    options: &'a Options<'a>,
    allows_unsafe: bool,
    result: FixedFile,
}

impl Fixer<'_> {
    /// What the object becomes, and how its text does. `None` if it stays as it is.
    fn fix_object(&mut self, object: &Object<'_>) -> Option<(Value, Vec<Splice>)> {
        let mut findings = self.fixable_findings(object);
        if findings.is_empty() {
            return None;
        }
        let written: Value = serde_json::from_str(&object.to_json().ok()?).ok()?;
        let mut fixed: Option<(Value, Vec<Splice>)> = None;
        let mut refused: Vec<Vec<Edit>> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let is_allowed =
                |found: &&Finding| (self.allows_unsafe || found.fix.is_safe) && !refused.contains(&found.fix.edits);
            let Some(finding) = findings.iter().filter(is_allowed).min_by_key(|found| !found.fix.is_safe) else {
                break;
            };
            let mut next = fixed.as_ref().map_or(&written, |(json, _)| json).clone();
            let applies = finding.fix.edits.iter().all(|edit| edit.apply(&mut next).is_some());
            match if applies { self.file.manifest.splices(object, &written, &next) } else { Err(Refusal::Overwrites) } {
                Ok(splices) => {
                    let (edited, _) = Manifest::read(next.to_string());
                    edited.for_each_object(|object| {
                        findings = object.map(|object| self.fixable_findings(&object)).unwrap_or_default()
                    });
                    fixed = Some((next, splices));
                    self.result.applied += 1;
                }
                Err(reason) => {
                    let place = format!("{}, {}", judge::title(object), finding.path);
                    self.result.left_alone.push(LeftAlone { place, reason });
                    refused.push(finding.fix.edits.clone());
                }
            }
        }
        self.result.unsafe_left += findings.iter().filter(|found| !self.allows_unsafe && !found.fix.is_safe).count();
        fixed
    }

    fn fixable_findings(&self, object: &Object<'_>) -> Vec<Finding> {
        let Some(subject) = input::subject(object, self.options.batch_jobs) else { return Vec::new() };
        let namespace = file::namespace(object).unwrap_or(self.options.home);
        let found = judge::findings(object, subject, namespace, &self.options.facts(), self.options.settings);
        let mut listed = found.map(|found| found.listed).unwrap_or_default();
        unrendered::explain(object, &mut listed);
        listed.retain(|found| found.mode <= Mode::Warn && !found.fix.edits.is_empty());
        listed
    }
}
