//! The pod's security context.

use crate::document::Field;
use crate::rules::Check;
use crate::rules::container::security::{self, UNIX_IDS};
use crate::rules::pod::POD_FEATURE_GATE;
use crate::text::format::{self, Format, is_lowercase_or_digit};

rules! {
    /// The pod's users, groups, sysctls and profiles must be valid.
    POD_SECURITY: "pod/security-context", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "securityContext: {fsGroup: -1}",
        at: "fsGroup",
        passes: "securityContext: {fsGroup: 1000}",
    }
}

const SYSCTL: Format = Format {
    noun: "a valid sysctl name",
    advice: "use lowercase words joined by '.' or '/', such as net.core.somaxconn",
    accepts: |text| {
        let is_part =
            |part| format::is_word(part, is_lowercase_or_digit, |b| is_lowercase_or_digit(b) || b == b'-' || b == b'_');
        text.len() <= 253 && text.split(['.', '/']).all(is_part)
    },
};

pub(super) fn check(check: Check<'_>, pod: Field<'_>) {
    let Some(context) = pod.get("securityContext").filled() else { return };
    let check = check.under(&POD_SECURITY);
    security::shared(check, context);
    context
        .get("supplementalGroups")
        .items()
        .chain([context.get("fsGroup")])
        .for_each(|group| check.range(group, UNIX_IDS));
    check.one_of(context.get("fsGroupChangePolicy"), &["Always", "OnRootMismatch"]);
    check.since(33).one_of(context.get("supplementalGroupsPolicy"), &["Merge", "Strict"]);

    let relabelling = context.get("seLinuxChangePolicy");
    check.since(33).one_of(relabelling, &["Recursive", "MountOption"]);
    if relabelling.text() == "MountOption" {
        let gated = check.under(&POD_FEATURE_GATE).since(33);
        gated.fail(relabelling, "needs the SELinuxMount feature gate", "turn it on, or use Recursive");
    }

    let names = context.get("sysctls").each("name");
    check.unique(names.clone());
    for name in names {
        check.named(name, &SYSCTL);
        if let Some(shared) = namespace_of(name.text()).filter(|shared| pod.get(shared).is_true()) {
            check.fail(
                name,
                format_args!("would change a setting of the node, because the pod has {shared}"),
                "remove one of them",
            );
        }
    }
}

/// The pod setting that shares a sysctl's kernel namespace with the node.
fn namespace_of(sysctl: &str) -> Option<&'static str> {
    const IPC: [&str; 10] =
        ["sem", "shm", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msg", "msgmax", "msgmnb", "msgmni"];
    let mut parts = sysctl.split(['.', '/']);
    match (parts.next()?, parts.next()?, parts.next()) {
        ("net", ..) => Some("hostNetwork"),
        ("fs", "mqueue", Some(_)) => Some("hostIPC"),
        ("kernel", name, None) if IPC.contains(&name) => Some("hostIPC"),
        _ => None,
    }
}
