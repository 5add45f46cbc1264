//! The security settings that a container takes from its pod.

use crate::document::Field;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Inherited {
    pub run_as_non_root: Option<bool>,
    /// Whether `runAsUser` is 0, if it is set.
    pub user_is_root: Option<bool>,
    pub has_seccomp_profile: bool,
    pub is_windows: bool,
    pub has_user_namespace: bool,
}

impl Inherited {
    pub fn read(pod: Field<'_>) -> Self {
        let context = pod.get("securityContext");
        Self {
            run_as_non_root: context.get("runAsNonRoot").bool(),
            user_is_root: context.get("runAsUser").int().map(|user| user == 0),
            has_seccomp_profile: context.get("seccompProfile").exists(),
            is_windows: pod.get("os").get("name").text() == "windows",
            has_user_namespace: pod.get("hostUsers").bool() == Some(false),
        }
    }
}
