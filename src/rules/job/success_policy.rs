//! When an Indexed Job counts as done.

use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::JobTemplate;

rules! {
    /// A Job's success rules must use indexes and counts that the Job can reach.
    JOB_SUCCESS_POLICY: "job/success-policy", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "{completions: 4, successPolicy: {rules: [{succeededIndexes: 1-4}]}}",
        at: "succeededIndexes",
        passes: "{completions: 4, successPolicy: {rules: [{succeededIndexes: 0-3}]}}",
    }
}

pub(super) fn check(check: Check<'_>, job: JobTemplate<'_>) {
    let Some(rules) = job.spec.get("successPolicy").present().map(|policy| policy.get("rules")) else { return };
    let Some(completions) = job.completions().filter(|_| job.set.is_indexed) else { return };
    let check = check.under(&JOB_SUCCESS_POLICY);
    check.required(rules);
    check.at_most(rules, 20);
    for rule in rules.items() {
        let (indexes, count) = (rule.get("succeededIndexes"), rule.get("succeededCount"));
        if !indexes.exists() && !count.exists() {
            check.fail(rule, "is empty", "set succeededIndexes or succeededCount");
        }
        match indexes.str().map_or(Some(completions), |text| count_indexes(text, completions)) {
            Some(reachable) => check.range(count, 0..=reachable),
            None => check.about(indexes.text()).fail(
                indexes,
                format_args!("{} is not a list of this Job's indexes", Quoted(indexes.text())),
                format_args!("write ascending indexes and ranges below {completions}, such as 0,2-3"),
            ),
        }
    }
}

/// How many indexes a list such as `0,2-3` holds, if it ascends and stays below `completions`.
fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    let (mut count, mut least) = (0, 0);
    for part in list.split(',').filter(|_| !list.is_empty()) {
        let (first, last): (i64, i64) = match part.split_once('-') {
            Some((first, last)) => {
                Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first < last)?
            }
            None => part.parse().ok().map(|index| (index, index))?,
        };
        if first < least || last >= completions {
            return None;
        }
        count += last - first + 1;
        least = last + 1;
    }
    (list.len() <= 64 << 10).then_some(count)
}
