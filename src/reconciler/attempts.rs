//! What became of one job's patches: which are answered, which are worth another try, and which were refused.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::api::pod::Pod;
use crate::cluster::lookup::Error;

/// How long a patch may keep failing, as under another broken webhook, before it counts as refused.
const PATIENCE: Duration = Duration::from_secs(60);

/// Everything is by pod uid.
#[derive(Default)]
pub(super) struct Attempts {
    /// The version of each pod that a patch has been answered for.
    answered: HashMap<Box<str>, Box<str>>,
    failing_since: HashMap<Box<str>, Instant>,
    refusals: HashMap<String, String>,
    /// What the API server said to the last patch, if it was about the reconciler's rights and not about the pod.
    missing_right: Option<String>,
}

impl Attempts {
    /// Which of the planned pods to patch now. Pods that have left the plan are forgotten.
    pub fn due<'a>(&mut self, planned: &[&'a Pod]) -> Vec<&'a Pod> {
        let uids: HashSet<&str> = planned.iter().map(|pod| &*pod.uid).collect();
        self.answered.retain(|uid, _| uids.contains(&**uid));
        self.failing_since.retain(|uid, _| uids.contains(&**uid));
        if planned.is_empty() {
            self.missing_right = None;
        }
        planned.iter().copied().filter(|pod| self.answered.get(&pod.uid) != Some(&pod.resource_version)).collect()
    }

    /// Gives the error back if the patch is worth another try.
    pub fn record(&mut self, pod: &Pod, answer: Result<(), Error>, now: Instant) -> Result<(), Error> {
        self.missing_right = match &answer {
            Err(error) if is_about_rights(error, pod) => Some(error.to_string()),
            _ => None,
        };
        if self.missing_right.is_some() {
            self.failing_since.remove(&pod.uid);
            return answer;
        }
        let mut is_hopeless = |code: u16| match code {
            400 | 403 | 413 | 422 => true,
            429 => false,
            _ => now.duration_since(*self.failing_since.entry(pod.uid.clone()).or_insert(now)) > PATIENCE,
        };
        match answer {
            Ok(()) => {
                self.answered.insert(pod.uid.clone(), pod.resource_version.clone());
            }
            Err(Error::Refused { code, message }) if is_hopeless(code) => {
                self.refusals.insert(pod.uid.to_string(), message);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// What the API server said to each patch that it refused.
    pub fn refusals(&self) -> &HashMap<String, String> {
        &self.refusals
    }

    pub fn missing_right(&self) -> Option<&str> {
        self.missing_right.as_deref()
    }
}

/// Admission answers 403 too, and only the message tells the two apart. Every authorizer's begins this way.
pub(super) fn is_about_rights(error: &Error, pod: &Pod) -> bool {
    match error {
        Error::Refused { code: 401, .. } => true,
        Error::Refused { code: 403, message } => {
            message.starts_with(&format!("pods \"{}\" is forbidden: User \"", pod.name))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(version: &str) -> Pod {
        let mut pod = Pod::default();
        (pod.uid, pod.resource_version) = ("uid".into(), version.into());
        pod
    }

    /// Whether the pod counts as refused after these answers, each a code and its time in seconds.
    fn is_refused_after(answers: &[(u16, u64)]) -> bool {
        let (mut attempts, start) = (Attempts::default(), Instant::now());
        for &(code, seconds) in answers {
            let answer = Err(Error::Refused { code, message: "no".to_owned() });
            let settled = attempts.record(&pod("1"), answer, start + Duration::from_secs(seconds));
            assert_eq!(settled.is_ok(), attempts.refusals().contains_key("uid"));
        }
        attempts.refusals().contains_key("uid")
    }

    #[test]
    fn a_pod_is_patched_once_for_each_version() {
        let (mut attempts, first, second) = (Attempts::default(), pod("1"), pod("2"));
        assert_eq!(attempts.due(&[&first]), [&first]);
        attempts.record(&first, Ok(()), Instant::now()).unwrap();
        assert!(attempts.due(&[&first]).is_empty());
        assert_eq!(attempts.due(&[&second]), [&second]);
    }

    #[test]
    fn a_denial_is_final_at_once() {
        assert!(is_refused_after(&[(422, 0)]));
    }

    #[test]
    fn a_server_error_is_final_after_a_minute() {
        assert!(!is_refused_after(&[(500, 0), (500, 60)]));
        assert!(is_refused_after(&[(500, 0), (500, 61)]));
    }

    #[test]
    fn bad_credentials_are_no_refusal_but_a_403_from_admission_is() {
        assert!(!is_refused_after(&[(500, 0), (401, 1), (401, 3600), (500, 3601)]));
        assert!(is_refused_after(&[(403, 0)]));
    }

    #[test]
    fn throttling_is_no_refusal() {
        assert!(!is_refused_after(&[(429, 0), (429, 3600)]));
    }

    #[test]
    fn throttling_uses_up_no_patience() {
        assert!(!is_refused_after(&[(429, 0), (500, 3600)]));
    }
}
