//! Ways out of confinement that a pod and a container can both ask for. Both levels forbid them.

use super::standard::Standard;
use crate::document::{Field, SmallSet};
use crate::text::words::Quoted;

const APP_ARMOR_OF_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_OF_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";

pub(super) fn context(standard: Standard<'_>, context: Field<'_>) {
    for field in context.fields() {
        match field.key() {
            "appArmorProfile" => confined(standard, field.get("type"), "AppArmor"),
            "seccompProfile" if standard.reaches(19) => confined(standard, field.get("type"), "seccomp"),
            "seLinuxOptions" => se_linux(standard, field),
            "windowsOptions" if field.get("hostProcess").is_true() => {
                standard.forbids(field.get("hostProcess"), "host processes", "remove it");
            }
            _ => {}
        }
    }
}

/// Any other wrong type is invalid, which another rule reports.
fn confined(standard: Standard<'_>, kind: Field<'_>, system: &str) {
    if kind.text() == "Unconfined" {
        standard.forbids(kind, format_args!("running without {system}"), "use RuntimeDefault or Localhost");
    }
}

fn se_linux(standard: Standard<'_>, options: Field<'_>) {
    let kind = options.get("type");
    let is_allowed = match kind.text() {
        "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
        "container_engine_t" => standard.reaches(31),
        _ => false,
    };
    if !is_allowed {
        standard.forbids(
            kind,
            format_args!("the SELinux type {}", Quoted(kind.text())),
            "remove it, or use container_t",
        );
    }
    for field in ["user", "role"].into_iter().filter_map(|key| options.get(key).filled()) {
        standard.forbids(field, format_args!("an SELinux {}", field.key()), "remove it");
    }
}

pub(super) fn annotations<'a>(standard: Standard<'_>, all: Field<'a>, containers: impl Iterator<Item = Field<'a>>) {
    let names = SmallSet::from_keys(containers.map(|container| container.get("name").text()));
    for annotation in all.fields() {
        let (key, profile) = (annotation.key(), annotation.text());
        let is_seccomp =
            key == SECCOMP_OF_POD || key.strip_prefix(SECCOMP_OF_CONTAINER).is_some_and(|name| names.contains(name));
        let is_confined = profile == "runtime/default" || profile.starts_with("localhost/");
        let is_allowed = if key.starts_with(APP_ARMOR_OF_CONTAINER) {
            is_confined || profile.is_empty()
        } else if is_seccomp && !standard.reaches(19) {
            is_confined || profile == "docker/default"
        } else {
            true
        };
        if !is_allowed {
            standard.forbids(annotation, format_args!("the profile {}", Quoted(profile)), "use runtime/default");
        }
    }
}
