//! Pod metadata that the API server gives a meaning to.

use std::cell::LazyCell;

use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::pod::POD_SETTINGS;
use crate::rules::{Check, metadata};
use crate::text::format::RELATIVE_PATH;
use crate::text::words::Quoted;

pub(super) fn check(check: Check<'_>, metadata: Field<'_>, pod: Field<'_>) {
    metadata::finalizers(check, metadata.get("finalizers"));
    let check = check.under(&POD_SETTINGS);
    let containers = LazyCell::new(|| SmallSet::from_keys(pod_spec::containers(pod).map(|own| own.get("name").text())));
    for annotation in metadata.get("annotations").fields() {
        match annotation.key().split_once('/') {
            Some(("controller.kubernetes.io", "pod-deletion-cost")) => deletion_cost(check, annotation),
            Some(("kubernetes.io", "config.mirror")) if pod.get("nodeName").is_empty() => {
                check.forbidden(annotation, "on a pod that a controller creates");
            }
            Some(
                ("seccomp.security.alpha.kubernetes.io", "pod") | ("container.seccomp.security.alpha.kubernetes.io", _),
            ) => match annotation.text().strip_prefix("localhost/") {
                Some(file) => check.text(annotation, file, &RELATIVE_PATH),
                None => check.exactly_one_of(annotation, &["runtime/default", "docker/default", "unconfined"]),
            },
            Some(("container.apparmor.security.beta.kubernetes.io", container)) => {
                app_armor(check, annotation, container, &containers)
            }
            _ => {}
        }
    }
}

fn deletion_cost(check: Check<'_>, annotation: Field<'_>) {
    let text = annotation.text();
    if text.parse::<i32>().is_err() || text.starts_with('+') || (text.starts_with('0') && text != "0") {
        check.about(text).fail(
            annotation,
            format_args!("{} is not a plain 32-bit number", Quoted(text)),
            "write a number such as \"-100\"",
        );
    }
}

fn app_armor(check: Check<'_>, annotation: Field<'_>, container: &str, containers: &SmallSet<&str>) {
    if !containers.contains(container) {
        check.about(container).fail(
            annotation,
            format_args!("names a container that the pod does not have: {}", Quoted(container)),
            "correct the key, or remove it",
        );
    }
    if !annotation.is_empty() && !annotation.text().starts_with("localhost/") {
        check.exactly_one_of(annotation, &["runtime/default", "unconfined"]);
    }
}
