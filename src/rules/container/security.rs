//! Security contexts: a container's, and the part that a pod's has in common with it.

use std::ops::RangeInclusive;

use crate::document::Field;
use crate::rules::Check;
use crate::text::format::{self, Format, OBJECT_NAME, RELATIVE_PATH, TRIMMED};

rules! {
    /// A container's user, profiles and privileges must be valid, and must not contradict each other.
    CONTAINER_SECURITY: "container/security-context", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "securityContext: {privileged: true, allowPrivilegeEscalation: false}",
        at: "allowPrivilegeEscalation",
        passes: "securityContext: {allowPrivilegeEscalation: false}",
    }
}

pub const UNIX_IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;

const WINDOWS_USER: Format = Format {
    noun: "a Windows user name",
    advice: "use USER or DOMAIN\\USER, without control characters or any of \"/:;|=,+*?<>@[]",
    accepts: is_windows_user,
};

pub(super) fn container(check: Check<'_>, context: Field<'_>) {
    if context.is_empty() {
        return;
    }
    let check = check.under(&CONTAINER_SECURITY);
    shared(check, context);
    check.since(33).one_of(context.get("procMount"), &["Default", "Unmasked"]);

    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.bool() == Some(false) {
        if context.get("privileged").is_true() {
            check.fail(escalation, "is false in a privileged container", "remove it, or remove privileged: true");
        }
        if context.get("capabilities").get("add").items().any(|capability| capability.text() == "CAP_SYS_ADMIN") {
            check.fail(
                escalation,
                "is false in a container that adds CAP_SYS_ADMIN",
                "remove it, or remove the capability",
            );
        }
    }
}

pub fn shared(check: Check<'_>, context: Field<'_>) {
    for field in context.fields() {
        match field.key() {
            "runAsUser" | "runAsGroup" => check.range(field, UNIX_IDS),
            "seccompProfile" | "appArmorProfile" => profile(check, field),
            "windowsOptions" => windows(check, field),
            _ => {}
        }
    }
}

fn profile(check: Check<'_>, profile: Field<'_>) {
    let (kind, file) = (profile.get("type"), profile.get("localhostProfile"));
    check.required_one_of(kind, &["RuntimeDefault", "Localhost", "Unconfined"]);
    match (kind.text(), profile.key()) {
        ("Localhost", _) if !file.exists() => {
            check.fail(file, "is required for the type Localhost", "name a profile on the node")
        }
        ("Localhost", "seccompProfile") => check.format(file, &RELATIVE_PATH),
        ("Localhost", _) if file.text().len() > 4095 => check.fail(file, "is too long", "use at most 4095 characters"),
        ("Localhost", _) => check.named(file, &TRIMMED),
        _ => check.forbidden(file, "unless the type is Localhost"),
    }
}

fn windows(check: Check<'_>, options: Field<'_>) {
    check.format(options.get("gmsaCredentialSpecName"), &OBJECT_NAME);
    check.format(options.get("runAsUserName"), &WINDOWS_USER);
    let spec = options.get("gmsaCredentialSpec");
    if spec.str().is_some_and(|text| !(1..=64 << 10).contains(&text.len())) {
        check.fail(spec, "is empty or over 64 KiB", "set it to the credential spec, or remove the field");
    }
}

fn is_windows_user(name: &str) -> bool {
    let (domain, user) = name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
    let is_netbios = |domain: &str| {
        (1..=15).contains(&domain.chars().count())
            && !domain.starts_with('.')
            && !domain.contains(|c| "/:*?\"<>|".contains(c))
    };
    let is_dns =
        |domain: &str| domain.to_ascii_lowercase().split('.').all(|part| part.len() <= 63 && format::is_dns_part(part));
    !name.contains(|c: char| c.is_ascii_control())
        && domain.is_none_or(|domain| domain.len() < 256 && (is_netbios(domain) || is_dns(domain)))
        && user.len() <= 104
        && user.contains(|c| c != '.' && c != ' ')
        && !user.contains(|c| "\"/\\:;|=,+*?<>@[]".contains(c))
}
