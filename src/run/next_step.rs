//! What `jobgate run` does next about the job that it follows, and how the job came out.

use std::time::Duration;

use crate::api::ephemeral_job_status::{Run, RunState, Status, condition};
use crate::ephemeral::outcome::EphemeralJobOutcome;

/// How long a controller gets to take the job up.
pub const PICKUP: Duration = Duration::from_secs(10);
/// How long after the deadline a controller gets to end the job itself.
const GRACE: Duration = Duration::from_secs(5);

/// One look at the job.
#[derive(Default)]
pub struct Progress {
    pub status: Status,
    /// Some controller has written to it.
    pub is_taken: bool,
    pub is_final: bool,
    pub is_wide: bool,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    Widen,
    Finish,
    /// It must enter no more pods, for this reason.
    Halt(String),
    NoController,
}

impl Progress {
    pub fn next(&self, age: Duration, timeout: Duration) -> Step {
        let runs = &self.status.runs;
        let is_proven = runs.iter().any(Run::proves_the_template);
        if self.is_final {
            Step::Finish
        } else if !self.is_taken {
            if age > PICKUP { Step::NoController } else { Step::Wait }
        } else if let Some(error) = self.status.holding(condition::ERROR) {
            Step::Halt(format!("its controller cannot run it: {}", error.message))
        } else if age > timeout + GRACE {
            Step::Halt("--timeout has passed".to_owned())
        } else if self.is_wide {
            Step::Wait
        } else if is_proven {
            Step::Widen
        } else if runs.iter().any(Run::failed_to_start) {
            Step::Halt("the container could not start in the first pod".to_owned())
        } else {
            Step::Wait
        }
    }

    /// What holds the job up, if anything does.
    pub fn obstacle(&self) -> Option<String> {
        if let Some(run) = self.status.runs.iter().find(|run| run.is_blocked()) {
            return Some(format!("waiting on {}: {}", run.pod, run.describe(": ")));
        }
        let kinds = [condition::CONTAINERS_WAITING, condition::MATCHED_EMPTY];
        kinds.into_iter().find_map(|kind| self.status.holding(kind)).map(|found| found.message.clone())
    }
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Succeeded,
    Failed,
    /// The command started in no pod.
    CouldNotRun,
}

impl Ending {
    pub fn from_outcome(job: &EphemeralJobOutcome) -> Self {
        let has_run = |run: &Run| run.proves_the_template() || run.state == RunState::Succeeded;
        let has_exited = |run: &Run| run.exit_code.is_some() && !run.failed_to_start();
        if job.folded.is_none() && !job.runs.iter().any(|run| has_run(run) || has_exited(run)) {
            Self::CouldNotRun
        } else if job.has_a_failed_pod() || job.phase != "Succeeded" {
            Self::Failed
        } else {
            Self::Succeeded
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(state: RunState, reason: Option<&str>) -> Run {
        Run { state, reason: reason.map(str::to_owned), ..Run::default() }
    }

    #[test]
    fn widens_only_once_a_container_has_started() {
        let next = |run: Run, seconds: u64| {
            let status = Status { runs: vec![run], ..Status::default() };
            let progress = Progress { status, is_taken: true, ..Progress::default() };
            progress.next(Duration::from_secs(seconds), Duration::from_secs(60))
        };
        assert_eq!(next(run(RunState::NotStarted, Some("ImagePullBackOff")), 30), Step::Wait);
        assert_eq!(next(run(RunState::Running, None), 30), Step::Widen);
        assert!(matches!(next(run(RunState::Failed, Some("StartError")), 30), Step::Halt(_)));
        assert!(matches!(next(run(RunState::NotStarted, None), 70), Step::Halt(_)));
        assert_eq!(Progress::default().next(PICKUP / 2, PICKUP), Step::Wait);
        assert_eq!(Progress::default().next(PICKUP * 2, PICKUP), Step::NoController);
    }

    #[test]
    fn tells_a_command_that_failed_from_one_that_never_ran() {
        let ending = |reason| {
            let runs = vec![Run { exit_code: Some(128), ..run(RunState::Failed, Some(reason)) }];
            Ending::from_outcome(&EphemeralJobOutcome { runs, failed: 1, ..EphemeralJobOutcome::default() })
        };
        assert_eq!(ending("Error"), Ending::Failed);
        assert_eq!(ending("StartError"), Ending::CouldNotRun);
    }

    #[test]
    fn a_pod_that_another_on_its_node_replaced_is_no_failure() {
        let ending = |replaced| {
            let runs = vec![run(RunState::Failed, Some("PodDeleted")), run(RunState::Succeeded, None)];
            let phase = "Succeeded".to_owned();
            Ending::from_outcome(&EphemeralJobOutcome { runs, phase, failed: 1, replaced, ..Default::default() })
        };
        assert_eq!([0, 1].map(ending), [Ending::Failed, Ending::Succeeded]);
    }

    fn with_conditions(conditions: &[(&str, &str)], runs: Vec<Run>) -> Progress {
        let mut status = Status { runs, ..Status::default() };
        for (kind, message) in conditions {
            status.set(kind, Some(("Reason", (*message).to_owned())), crate::api::Timestamp::UNIX_EPOCH);
        }
        Progress { status, is_taken: true, ..Progress::default() }
    }

    #[test]
    fn a_controller_gets_ten_seconds_to_take_the_job_up() {
        let next = |seconds| Progress::default().next(Duration::from_secs(seconds), Duration::ZERO);
        assert_eq!([9, 10, 11].map(next), [Step::Wait, Step::Wait, Step::NoController]);
    }

    #[test]
    fn a_controller_gets_five_seconds_past_the_timeout() {
        let next =
            |seconds| with_conditions(&[], Vec::new()).next(Duration::from_secs(seconds), Duration::from_secs(60));
        assert_eq!([64, 65, 66].map(next), [Step::Wait, Step::Wait, Step::Halt("--timeout has passed".to_owned())]);
    }

    #[test]
    fn a_job_in_error_is_halted_unless_it_has_ended() {
        let broken = || with_conditions(&[(condition::ERROR, "no selector")], Vec::new());
        assert_eq!(
            broken().next(Duration::ZERO, PICKUP),
            Step::Halt("its controller cannot run it: no selector".to_owned())
        );
        assert_eq!(Progress { is_final: true, ..broken() }.next(Duration::ZERO, PICKUP), Step::Finish);
    }

    #[test]
    fn a_job_is_widened_only_once() {
        let wide = Progress { is_wide: true, ..with_conditions(&[], vec![run(RunState::Running, None)]) };
        assert_eq!(wide.next(Duration::ZERO, PICKUP), Step::Wait);
    }

    #[test]
    fn a_blocked_pod_is_named_before_any_condition() {
        let (empty, waiting) = ((condition::MATCHED_EMPTY, "no pod"), (condition::CONTAINERS_WAITING, "forbidden"));
        let blocked = Run {
            pod: "a".to_owned(),
            message: Some("not found".to_owned()),
            ..run(RunState::NotStarted, Some("ImagePullBackOff"))
        };
        assert_eq!(with_conditions(&[], vec![Run::default()]).obstacle(), None);
        assert_eq!(with_conditions(&[empty], Vec::new()).obstacle().unwrap(), "no pod");
        assert_eq!(with_conditions(&[empty, waiting], Vec::new()).obstacle().unwrap(), "forbidden");
        assert_eq!(
            with_conditions(&[waiting], vec![blocked]).obstacle().unwrap(),
            "waiting on a: ImagePullBackOff: not found"
        );
    }

    #[test]
    fn any_sign_that_the_command_ran_counts() {
        let ending = |runs: Vec<Run>, succeeded| {
            let mut job = EphemeralJobOutcome { runs, phase: "Failed".to_owned(), ..EphemeralJobOutcome::default() };
            job.folded.succeeded = succeeded;
            Ending::from_outcome(&job)
        };
        assert_eq!(ending(vec![run(RunState::Failed, Some("Refused"))], 0), Ending::CouldNotRun);
        assert_eq!(ending(Vec::new(), 1), Ending::Failed);
        assert_eq!(ending(vec![run(RunState::Running, None)], 0), Ending::Failed);
        assert_eq!(ending(vec![run(RunState::Succeeded, None)], 0), Ending::Failed);
    }

    #[test]
    fn success_needs_the_command_to_have_failed_nowhere() {
        let ending = |others: Vec<Run>| {
            let (failed, runs) = (others.len() as i32, [vec![run(RunState::Succeeded, None)], others].concat());
            Ending::from_outcome(&EphemeralJobOutcome {
                runs,
                failed,
                phase: "Succeeded".to_owned(),
                ..Default::default()
            })
        };
        assert_eq!(ending(Vec::new()), Ending::Succeeded);
        assert_eq!(ending(vec![run(RunState::Failed, Some("Error"))]), Ending::Failed);
    }
}
