//! Run records under Kruise's CRD, which drops `status.runs` but keeps conditions.
//!
//! The records travel as JSON in one condition's message. They are then part of the same compare-and-swap as the
//! counts, and a new leader knows all that the last one did.

use serde::{Deserialize, Serialize};

use super::runs;
use crate::api::ephemeral_job_status::{Condition, FoldedCounts, Run, Status, condition};

#[derive(Deserialize, Serialize)]
struct Ledger {
    runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "FoldedCounts::is_none")]
    folded: FoldedCounts,
}

/// The status with its records moved into a condition.
pub fn packed(status: &Status) -> serde_json::Result<Status> {
    let mut status = status.clone();
    let ledger = Ledger { runs: std::mem::take(&mut status.runs), folded: std::mem::take(&mut status.folded) };
    if !ledger.runs.is_empty() {
        status.conditions.push(Condition {
            kind: condition::RUN_RECORDS.to_owned(),
            // Whatever shows the conditions that hold will then pass over it.
            status: "Unknown".to_owned(),
            reason: "CRDHasNoRuns".to_owned(),
            message: serde_json::to_string(&ledger)?,
            last_probe_time: None,
            last_transition_time: None,
        });
    }
    Ok(status)
}

/// Moves the records back out of their condition. Returns whether there was such a condition.
pub fn unpack(status: &mut Status) -> bool {
    let found = status.conditions.extract_if(.., |found| found.kind == condition::RUN_RECORDS).last();
    let Some(found) = found else { return false };
    if let Ok(Ledger { runs, folded }) = serde_json::from_str(&found.message) {
        let mut restored = Status { runs, folded, ..status.clone() };
        runs::tally(&mut restored);
        // Kruise leaves the condition alone while it moves the counts on, and then the records are out of date.
        if status.runs.is_empty() && counts(&restored) == counts(status) {
            *status = restored;
        }
    }
    true
}

fn counts(status: &Status) -> [i32; 4] {
    [status.waiting, status.running, status.succeeded, status.failed]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status() -> Status {
        let runs = vec![Run { pod: "a".to_owned(), uid: "1".to_owned(), ..Run::default() }];
        Status { runs, waiting: 1, succeeded: 2, folded: FoldedCounts { succeeded: 2, failed: 0 }, ..Status::default() }
    }

    #[test]
    fn records_come_back_from_their_condition() {
        let mut stored = packed(&status()).unwrap();
        assert!(stored.runs.is_empty() && stored.folded.is_none());
        assert!(unpack(&mut stored));
        assert_eq!(stored, status());
        assert!(!unpack(&mut stored));
        assert_eq!(stored, status());
    }

    #[test]
    fn records_that_are_out_of_date_or_unreadable_leave_only_the_counts() {
        let mut overtaken = Status { waiting: 0, succeeded: 3, ..packed(&status()).unwrap() };
        unpack(&mut overtaken);
        assert_eq!(overtaken, Status { succeeded: 3, ..Status::default() });

        let mut garbled = packed(&status()).unwrap();
        garbled.conditions[0].message.pop();
        unpack(&mut garbled);
        assert_eq!(garbled, Status { waiting: 1, succeeded: 2, ..Status::default() });
    }

    #[test]
    fn a_status_with_no_records_gets_no_condition() {
        assert_eq!(packed(&Status::default()).unwrap(), Status::default());
    }

    #[test]
    fn records_in_the_status_outrank_those_in_the_condition() {
        let runs = vec![Run { pod: "b".to_owned(), ..Run::default() }];
        let mut both = Status { runs: runs.clone(), ..packed(&status()).unwrap() };
        assert!(unpack(&mut both));
        assert_eq!(both.runs, runs);
    }
}
