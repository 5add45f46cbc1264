//! The optional `debugPolicy`, which binds EphemeralJobs and `kubectl debug` alike.

use crate::api::review::Request;
use crate::document::Field;
use crate::policy::DebugPolicy;
use crate::rules::Report;
use crate::text::image::with_registry;
use crate::text::words::{Quoted, some_of};

rules! {
    /// Debug images must come from debugPolicy.allowedImages.
    DEBUG_IMAGE: "debug/image", Enforce, needs Setting, in Ephemeral {
        config: "debugPolicy: {allowedImages: [registry.example/ops]}",
        fails: "image: registry.example/ops-test/toolbox",
        at: "image",
        passes: "image: registry.example/ops/toolbox",
    }

    /// Debug containers must not be privileged, if debugPolicy.denyPrivileged is set.
    DEBUG_PRIVILEGED: "debug/privileged", Enforce, needs Setting, in Ephemeral {
        config: "debugPolicy: {denyPrivileged: true}",
        fails: "securityContext: {privileged: true}",
        at: "privileged",
        passes: "securityContext: {capabilities: {add: [NET_RAW]}}",
    }

    /// A pod may have at most debugPolicy.maxPerPod ephemeral containers. They can never be removed.
    DEBUG_CAP: "debug/cap", Enforce, needs Setting, in Debugged {
        config: "debugPolicy: {maxPerPod: 1}",
        fails: "ephemeralContainers: [{name: a, image: busybox}, {name: b, image: busybox}]",
        at: "ephemeralContainers",
        passes: "ephemeralContainers: [{name: a, image: busybox}]",
    }
}

/// The policy, unless the requester is exempt.
pub fn binding<'a>(report: &Report<'a>, request: &Request<'_>) -> Option<&'a DebugPolicy> {
    let policy = &report.settings.debug_policy;
    let is_exempt = request.groups().any(|group| policy.exempt_groups.iter().any(|exempt| exempt == group));
    if is_exempt { None } else { Some(policy) }
}

pub fn container(report: &Report<'_>, policy: &DebugPolicy, container: Field<'_>) {
    let image = container.get("image");
    let allowed = &policy.allowed_images;
    if !allowed.is_empty() && !allowed.iter().any(|prefix| is_under(image.text(), prefix)) {
        let fix = format_args!("use an image from {}", some_of(allowed.iter().map(String::as_str)));
        report.check(&DEBUG_IMAGE).about(image.text()).fail(
            image,
            format_args!("{} is not an allowed debug image", Quoted(image.text())),
            fix,
        );
    }
    let context = container.get("securityContext");
    for field in [context.get("privileged"), context.get("windowsOptions").get("hostProcess")] {
        if policy.deny_privileged && field.is_true() {
            report.check(&DEBUG_PRIVILEGED).fail(
                field,
                "is not allowed for debug containers",
                "add only the capabilities that you need",
            );
        }
    }
}

/// `holder` would end up with `count` ephemeral containers.
pub fn cap(report: &Report<'_>, policy: &DebugPolicy, list: Field<'_>, count: usize, holder: &str) {
    if let Some(most) = policy.max_per_pod.filter(|most| count > *most) {
        let problem = format_args!("would give {holder} {count} ephemeral containers, but at most {most} are allowed");
        report.check(&DEBUG_CAP).fail(list, problem, "add fewer containers, or replace the pod");
    }
}

/// Matches whole parts, so that `example.com/ops` admits neither `example.com/ops-evil` nor `example.com.evil/ops`.
fn is_under(image: &str, prefix: &str) -> bool {
    let image = with_registry(image);
    if image.split('/').any(|part| part == "..") {
        return false;
    }
    // `docker.io/busybox` may be an account or an official image, and `registry:5000` a server or a tag.
    if starts_with_parts(&image, prefix) {
        return true;
    }
    let host = prefix.split(':').next().unwrap_or_default();
    let is_only_a_server = !prefix.contains('/') && (host.contains('.') || host == "localhost");
    !is_only_a_server && starts_with_parts(&image, &with_registry(prefix))
}

fn starts_with_parts(image: &str, prefix: &str) -> bool {
    let prefix = prefix.trim_end_matches('/');
    let Some(rest) = image.strip_prefix(prefix) else { return false };
    // After a bare registry, a colon starts a port: that is another server.
    let is_tag_or_digest = prefix.contains('/') && rest.starts_with([':', '@']);
    rest.is_empty() || rest.starts_with('/') || is_tag_or_digest
}

#[cfg(test)]
mod tests {
    use super::is_under;

    #[test]
    fn accepts_images_under_a_prefix() {
        for (image, prefix) in [
            ("example.com/ops/toolbox:1", "example.com"),
            ("example.com/ops/toolbox:1", "example.com/ops/"),
            ("example.com/ops/toolbox@sha256:00", "example.com/ops/toolbox"),
            ("example.com:5000/x", "example.com:5000"),
            ("busybox:1.36", "docker.io/library"),
            ("busybox:1.36", "busybox:1.36"),
            ("docker.io/library/busybox", "busybox"),
            ("docker.io/busybox:1.36", "docker.io/busybox"),
            ("registry:5000/tools/x", "registry:5000"),
            ("localhost/x", "localhost"),
            ("nicolaka/netshoot", "nicolaka/"),
            ("nicolaka/netshoot", "docker.io/nicolaka"),
        ] {
            assert!(is_under(image, prefix), "{image} under {prefix}");
        }
    }

    #[test]
    fn rejects_look_alikes() {
        for (image, prefix) in [
            ("example.com.evil.io/x", "example.com"),
            ("example.com:5000/x", "example.com"),
            ("example.com:1", "example.com"),
            ("example.com/ops-evil/x", "example.com/ops"),
            ("example.com/ops/../x", "example.com/ops"),
            ("busybox:5000/x", "busybox"),
            ("busybox:1.360", "busybox:1.36"),
        ] {
            assert!(!is_under(image, prefix), "{image} under {prefix}");
        }
    }
}
