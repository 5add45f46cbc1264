//! What a namespace's labels enforce, and how a breach of it is worded.

use std::fmt::{self, Display};

use crate::api::inherited::Inherited;
use crate::document::{Edit, Field, JsonType};
use crate::facts::Facts;
use crate::facts::namespace::Namespace;
use crate::finding::Fix;
use crate::rules::Check;

rules! {
    /// Pods and debug containers meet the Pod Security level that their namespace enforces. The API server accepts the job, and
    /// then refuses its pods.
    PREFLIGHT_POD_SECURITY: "preflight/pod-security", Warn, needs Cluster, blocks Creation by PodSecurity, in Container {
        given: "[{kind: Namespace, metadata: {name: ns, labels: {pod-security.kubernetes.io/enforce: baseline}}}]",
        fails: "securityContext: {capabilities: {add: [IPC_LOCK]}}",
        at: "capabilities.add[0]",
        passes: "securityContext: {capabilities: {add: [CHOWN]}}",
    }
}

const LEVEL_LABEL: &str = "pod-security.kubernetes.io/enforce";
const VERSION_LABEL: &str = "pod-security.kubernetes.io/enforce-version";

/// A level at a version. The API server applies the older of that version and its own.
#[derive(Clone, Copy)]
pub struct Standard<'r> {
    check: Check<'r>,
    pub(super) is_restricted: bool,
    /// The minor version, unless it is `latest`.
    pinned: Option<u32>,
    has_security_defaults: bool,
}

impl<'r> Standard<'r> {
    /// `None` if the namespace is not known to enforce anything.
    pub fn enforced(check: Check<'r>, facts: &Facts<'_>) -> Option<Self> {
        let Namespace { labels, has_security_defaults, .. } = facts.get("", check.namespace()).present()?;
        let is_restricted = match labels.get(LEVEL_LABEL)? {
            "privileged" => return None,
            "baseline" => false,
            // The API server takes a level that it does not know for the strictest.
            _ => true,
        };
        let pinned = labels.get(VERSION_LABEL).and_then(pinned_minor);
        Some(Self {
            check: check.under(&PREFLIGHT_POD_SECURITY),
            is_restricted,
            pinned,
            has_security_defaults: *has_security_defaults,
        })
    }

    /// Whether the namespace asks for what came with 1.`minor`.
    pub(super) fn reaches(self, minor: u32) -> bool {
        self.pinned.is_none_or(|pinned| pinned >= minor)
    }

    /// For what only clusters from 1.`minor` on refuse.
    pub(super) fn on_clusters_since(self, minor: u32) -> Self {
        Self { check: self.check.since(minor), ..self }
    }

    /// For what the standard allows from 1.`minor` on, which some supported clusters do not know of.
    pub(super) fn relaxed_in(self, minor: u32) -> Self {
        if self.reaches(minor) { Self { check: self.check.before(minor), ..self } } else { self }
    }

    /// For what is harmless in a pod with a user namespace of its own.
    pub(super) fn relaxed_for_user_namespaces(self, pod: Inherited) -> Self {
        if pod.has_user_namespace { self.relaxed_in(35) } else { self }
    }

    /// Whether a control for Linux that came with 1.`minor` binds this pod.
    pub(super) fn has_linux_control(self, minor: u32, pod: Inherited) -> bool {
        self.reaches(minor) && !(pod.is_windows && self.reaches(25))
    }

    pub(super) fn forbids(self, at: Field<'_>, what: impl Display, fix: impl Display) {
        // A setting can go, and a sysctl goes with its value. A volume holds data, so a person has to replace it.
        let setting =
            if at.key() == "name" { Some(at.parent()) } else { (at.json_type() != JsonType::Object).then_some(at) };
        self.check.fail_and_offer(at, format_args!("{self} forbids {what}"), || {
            Fix::advice(fix).with_edits(setting.map(Edit::remove))
        });
    }

    pub(super) fn requires(self, at: Field<'_>, what: impl Display, fix: Fix) {
        // OpenShift sets what is left out, and adds to a list.
        if !self.has_security_defaults || at.bool().is_some() {
            self.check.fail_and_offer(at, format_args!("{self} requires {what}"), || fix);
        }
    }
}

impl Display for Standard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.is_restricted { "restricted" } else { "baseline" };
        match self.pinned {
            Some(minor) => write!(f, "the namespace's Pod Security level, {level} v1.{minor},"),
            None => write!(f, "the namespace's Pod Security level, {level},"),
        }
    }
}

/// Anything but `v1.N`, written plainly, means `latest`.
fn pinned_minor(label: &str) -> Option<u32> {
    let digits = label.strip_prefix("v1.")?;
    let is_plain = digits == "0" || !digits.starts_with(['0', '+']);
    digits.parse().ok().filter(|_| is_plain)
}

#[cfg(test)]
mod tests {
    use super::pinned_minor;

    #[test]
    fn only_a_plain_version_pins() {
        assert_eq!(["v1.0", "v1.24"].map(pinned_minor), [Some(0), Some(24)]);
        assert_eq!(["latest", "1.24", "v1.024", "v1.24.1", "v2.0", ""].map(pinned_minor), [None; 6]);
    }
}
