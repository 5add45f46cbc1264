//! Large JobSets repeat one template, which is judged once.

use super::Check;
use crate::workload::PodSet;

/// Remembers the last set whose pods had nothing wrong with them. A fault is reported for each set that has it.
#[derive(Default)]
pub struct Repeats<'a> {
    sound: Option<PodSet<'a>>,
}

impl<'a> Repeats<'a> {
    /// `rules` may read only what [`PodSet::has_pods_like`] compares, and the workload.
    pub fn judge(&mut self, check: Check<'_>, set: PodSet<'a>, rules: impl FnOnce()) {
        let is_a_repeat = self.sound.is_some_and(|sound| set.has_pods_like(sound));
        if !is_a_repeat && check.is_silent_on(rules) {
            self.sound = Some(set);
        }
    }
}
