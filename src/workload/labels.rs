//! A pod's labels once its controllers have added theirs.

use super::PodSet;
use crate::api::jobset::label;

const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label<'a> {
    Absent,
    Is(&'a str),
    /// The same on every pod of the set, with a value that the manifest does not show.
    OfTheSet,
    OfEachJob,
    OfEachPod,
}

impl<'a> PodSet<'a> {
    pub fn label(self, key: &str) -> Label<'a> {
        if let Some(added) = self.is_of_a_jobset().then(|| self.jobset_label(key)).flatten() {
            return added;
        }
        if label::OF_JOB.contains(&key) && !self.job.get("manualSelector").is_true() {
            return Label::OfEachJob;
        }
        if key == COMPLETION_INDEX && self.is_indexed() {
            return Label::OfEachPod;
        }
        self.pod_metadata.get("labels").text_at(key).map_or(Label::Absent, Label::Is)
    }

    fn jobset_label(self, key: &str) -> Option<Label<'a>> {
        Some(match key.strip_prefix(label::PREFIX)? {
            "jobset-name" => {
                self.workload.metadata.get("name").filled().map_or(Label::OfTheSet, |name| Label::Is(name.text()))
            }
            "replicatedjob-name" => Label::Is(self.name),
            "group-name" => Label::Is(self.group_name()),
            "job-index" | "job-global-index" | "job-group-index" | "job-key" | "job-restart-attempt" => {
                Label::OfEachJob
            }
            "coordinator" if self.workload.spec.get("coordinator").exists() => Label::OfTheSet,
            _ if label::is_generated(key) => Label::OfTheSet,
            _ => return None,
        })
    }
}
