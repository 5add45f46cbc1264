//! Environment variables, and the downward API that volumes share with them.

use super::{VolumeKind, Volumes};
use crate::api::Quantity;
use crate::document::Field;
use crate::rules::Check;
use crate::rules::pod::POD_FEATURE_GATE;
use crate::text::format::{
    ANNOTATION_KEY, DATA_KEY, DNS_LABEL, ENV_NAME, NAME_PREFIX, NO_BACKSTEPS, OBJECT_NAME, QUALIFIED_NAME,
};
use crate::text::words::Quoted;

rules! {
    /// An environment variable must have a valid name, and one source that Kubernetes can read.
    CONTAINER_ENV: "container/env", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: status.nodeName}}}]",
        at: "fieldPath",
        passes: "env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]",
    }
}

const SOURCES: [&str; 5] = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];
const POD_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) fn check(check: Check<'_>, container: Field<'_>, volumes: Option<&Volumes<'_>>) {
    let check = check.under(&CONTAINER_ENV);
    for variable in container.get("env").items() {
        let name = variable.get("name");
        if name.text().contains('=') {
            // What follows is a value, which is never quoted.
            check.fail(name, "has an = in it", "write only the name here, and put what follows the = under value");
        } else {
            check.named(name, &ENV_NAME);
        }
        if let Some(source) = variable.get("valueFrom").present() {
            if !variable.get("value").is_empty() {
                check.fail(source, "cannot be set together with value", "keep only one of them");
            }
            value_source(check, source, volumes);
        }
    }
    for source in container.get("envFrom").items() {
        check.optional(source.get("prefix"), &ENV_NAME);
        check.one_choice(source, &["configMapRef", "secretRef"], &["prefix"]);
        for reference in ["configMapRef", "secretRef"].into_iter().filter_map(|key| source.get(key).present()) {
            check.named(reference.get("name"), &NAME_PREFIX);
        }
    }
}

fn value_source(check: Check<'_>, source: Field<'_>, volumes: Option<&Volumes<'_>>) {
    // Before 1.35 a fileKeyRef is dropped, which leaves any other source standing alone.
    let has_file = source.get("fileKeyRef").exists();
    if has_file {
        check.since(35).one_choice(source, &SOURCES, &[]);
    }
    if !has_file || source.fields().count() > 1 {
        check.one_choice(source, &SOURCES[..4], &["fileKeyRef"]);
    }
    for reference in source.fields() {
        match reference.key() {
            "fieldRef" if reference.get("fieldPath").text() == "spec.host" => api_version(check, reference),
            "fieldRef" => field_ref(check, reference, &POD_FIELDS),
            "resourceFieldRef" => resource_field_ref(check, reference),
            "configMapKeyRef" | "secretKeyRef" => {
                check.named(reference.get("name"), &OBJECT_NAME);
                check.named(reference.get("key"), &DATA_KEY);
            }
            "fileKeyRef" => file_key_ref(check, reference, volumes),
            _ => {}
        }
    }
}

fn file_key_ref(check: Check<'_>, reference: Field<'_>, volumes: Option<&Volumes<'_>>) {
    check.under(&POD_FEATURE_GATE).before(35).fail(
        reference,
        "needs the EnvFiles feature gate",
        "turn it on, or use another source",
    );
    // With the gate off it is dropped, and a variable that is left with no source is refused too.
    let is_alone = reference.parent().fields().count() == 1;
    let check = if is_alone { check } else { check.since(35) };
    check.named(reference.get("key"), &ENV_NAME);
    check.named(reference.get("path"), &NO_BACKSTEPS);
    let volume = reference.get("volumeName");
    check.named(volume, &DNS_LABEL);
    if !volume.is_empty() && volumes.is_some_and(|volumes| volumes.get(volume.text()) != Some(VolumeKind::EmptyDir)) {
        let problem = format_args!("the pod has no emptyDir volume named {}", Quoted(volume.text()));
        check.about(volume.text()).fail(
            volume,
            problem,
            "add that volume, and write the file to it from an init container",
        );
    }
}

fn api_version(check: Check<'_>, reference: Field<'_>) {
    if let Some(version) = reference.get("apiVersion").filled() {
        check.exactly_one_of(version, &["v1"]);
    }
}

/// A reference to one of the pod's `fields`, or to a single label or annotation.
pub fn field_ref(check: Check<'_>, reference: Field<'_>, fields: &[&str]) {
    api_version(check, reference);
    let path = reference.get("fieldPath");
    match path.text().strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => check.text(path, key, &QUALIFIED_NAME),
        Some(("metadata.annotations", key)) => check.text(path, key, &ANNOTATION_KEY),
        _ => check.required_one_of(path, fields),
    }
}

pub fn resource_field_ref(check: Check<'_>, reference: Field<'_>) {
    const CPU_UNITS: &[&str] = &["1m", "1"];
    const BYTE_UNITS: &[&str] = &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];
    let resource = reference.get("resource");
    let units = match resource.text().split_once('.') {
        Some(("limits" | "requests", "cpu")) => CPU_UNITS,
        Some(("limits" | "requests", "memory" | "ephemeral-storage")) => BYTE_UNITS,
        Some(("limits" | "requests", name)) if name.starts_with("hugepages-") => BYTE_UNITS,
        _ => {
            let fix = "use limits. or requests. followed by cpu, memory, ephemeral-storage or hugepages-SIZE";
            return check.about(resource.text()).fail(
                resource,
                format_args!("{} cannot be passed to the container", Quoted(resource.text())),
                fix,
            );
        }
    };
    let divisor = reference.get("divisor");
    if let Some(value) = Quantity::read(divisor).filter(|value| *value != Quantity::ZERO) {
        // Kubernetes compares the canonical spelling, so 1024 is not 1Ki and 1e3 is not 1k.
        let is_binary = |text: &str| text.ends_with('i');
        let has_exponent =
            divisor.text().trim_end_matches('E').contains(['e', 'E']) && Quantity::parse("1") != Some(value);
        let is_unit = |unit: &&str| {
            !has_exponent && Quantity::parse(unit) == Some(value) && (is_binary(divisor.text()) || !is_binary(unit))
        };
        if !units.iter().any(is_unit) {
            check.fail(
                divisor,
                "is not a valid unit for this resource",
                format_args!("use one of {}", units.join(", ")),
            );
        }
    }
}
