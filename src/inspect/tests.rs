//! What no dump can show: a live clock, a kind that may not be read, and `status`.

use serde_json::{Value, json};

use super::jobset::JobSetOutcome;
use super::why::records::Records;
use super::why::{CauseKind, Inquiry, State};
use super::{Outcome, Window};
use crate::ephemeral::targets::tests::read;
use crate::facts::Store;
use crate::policy::Settings;
use crate::workload::JobSet;

fn jobset(status: Value) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]});
    let set = json!({"name": "w", "replicas": 2, "template": {"spec": {"template": {"spec": pod}}}});
    let metadata = json!({"name": "train", "uid": "u-1", "creationTimestamp": "2027-01-01T00:00:00Z"});
    json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}, "status": status})
}

fn verdict(jobset: &Value, mut records: Records, seconds_old: u32) -> (State, Option<CauseKind>) {
    read(jobset, |jobset| records.add("JobSet", jobset, true));
    let (store, settings) = (&Store::default(), &Settings::default());
    let now = format!("2027-01-01T00:00:{seconds_old:02}Z").parse().unwrap();
    let inquiry = Inquiry { records: &records, store, settings, kubernetes: None, now, is_a_dump: false };
    let report = inquiry.verdicts(None, None).unwrap().reports.remove(0);
    (report.state, report.causes.first().map(|cause| cause.kind))
}

#[test]
fn a_controller_gets_five_seconds_to_take_notice() {
    let at = |seconds| verdict(&jobset(Value::Null), Records::default(), seconds);
    assert_eq!(at(5), (State::Starting, None));
    assert_eq!(at(6), (State::Stuck, Some(CauseKind::Held)));
}

#[test]
fn with_no_sight_of_its_pods_a_jobset_runs_once_every_job_is_ready_or_done() {
    let with_ready = |ready: u32| {
        let status = json!({"replicatedJobsStatus": [{"name": "w", "ready": ready, "succeeded": 1}]});
        verdict(
            &jobset(status),
            Records { unread: [("pods", "forbidden".to_owned())].into(), ..Records::default() },
            30,
        )
    };
    assert_eq!(with_ready(0), (State::Starting, None));
    assert_eq!(with_ready(1), (State::Running, None));
}

#[test]
fn a_jobset_that_has_ended_has_failed_only_if_it_says_so() {
    for (condition, is_final, has_failed) in
        [("Failed", true, true), ("Completed", true, false), ("Suspended", false, false)]
    {
        let outcome = read(&jobset(json!({"conditions": [{"type": condition, "status": "True"}]})), |jobset| {
            Outcome::JobSet(JobSetOutcome::new(JobSet::new(jobset), Vec::new(), &Window::default()))
        });
        assert_eq!((outcome.is_final(), outcome.has_failed()), (is_final, has_failed), "{condition}");
    }
}
