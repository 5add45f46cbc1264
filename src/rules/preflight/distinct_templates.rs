//! Large jobs repeat one template, which is judged once.

use crate::rules::Check;
use crate::workload::DefaultedPod;

/// Judges each pod that will be made, but not a repeat of one that had nothing wrong with it.
pub(super) fn each_distinct<'a>(check: Check<'_>, pods: &[DefaultedPod<'a>], mut judge: impl FnMut(&DefaultedPod<'a>)) {
    let mut was_silent = false;
    for pod in pods {
        was_silent &= pod.repeats;
        if !was_silent && pod.count > 0 {
            was_silent = check.is_silent_on(|| judge(pod));
        }
    }
}
