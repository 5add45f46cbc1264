//! Probes and lifecycle hooks.

use super::Role;
use super::ports::PORT_NUMBERS;
use crate::document::Field;
use crate::rules::{Check, NOT_NEGATIVE, POSITIVE};
use crate::text::format::{HEADER_NAME, PORT_NAME};

rules! {
    /// A probe or lifecycle hook must have one valid handler. The container must be of a kind that allows it.
    CONTAINER_PROBES: "container/probes", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: r#"readinessProbe: {tcpSocket: {port: "8080"}}"#,
        at: "port",
        passes: "readinessProbe: {tcpSocket: {port: 8080}}",
    }
}

const TIMINGS: [&str; 6] = [
    "initialDelaySeconds",
    "timeoutSeconds",
    "periodSeconds",
    "successThreshold",
    "failureThreshold",
    "terminationGracePeriodSeconds",
];

pub(super) fn check(check: Check<'_>, container: Field<'_>, role: Role, pod: Field<'_>) {
    let check = check.under(&CONTAINER_PROBES);
    for field in container.fields() {
        match field.key() {
            "livenessProbe" | "readinessProbe" | "startupProbe" | "lifecycle" if role == Role::Init => {
                // By default Kubernetes drops a stopSignal, and with it a lifecycle that holds nothing else.
                let is_dropped = field.get("stopSignal").exists() && field.fields().count() == 1;
                let check = if is_dropped { check.warning("it is dropped or refused") } else { check };
                check.fail(
                    field,
                    "cannot be set on an init container",
                    "remove it, or make the container a sidecar with restartPolicy: Always",
                );
            }
            "livenessProbe" | "readinessProbe" | "startupProbe" => probe(check, field),
            "lifecycle" => {
                for hook in ["postStart", "preStop"].into_iter().filter_map(|key| field.get(key).present()) {
                    lifecycle_hook(check, hook, pod);
                }
            }
            _ => {}
        }
    }
}

fn probe(check: Check<'_>, probe: Field<'_>) {
    check.one_choice(probe, &["exec", "httpGet", "tcpSocket", "grpc"], &TIMINGS);
    handlers(check, probe);
    probe
        .fields()
        .filter(|field| TIMINGS[..5].contains(&field.key()))
        .for_each(|timing| check.range(timing, NOT_NEGATIVE));

    let (grace, successes) = (probe.get("terminationGracePeriodSeconds"), probe.get("successThreshold"));
    if probe.key() == "readinessProbe" {
        check.forbidden(grace, "on a readiness probe");
    } else {
        check.range(grace, POSITIVE);
        if successes.int().is_some_and(|count| count > 1) {
            check.fail(successes, "can be above 1 only on a readiness probe", "remove it");
        }
    }
}

fn lifecycle_hook(check: Check<'_>, hook: Field<'_>, pod: Field<'_>) {
    check.one_choice(hook, &["exec", "httpGet", "tcpSocket", "sleep"], &[]);
    handlers(check, hook);
    if let Some(sleep) = hook.get("sleep").present() {
        let (field, grace) = (sleep.get("seconds"), pod.get("terminationGracePeriodSeconds").int().unwrap_or(30));
        // Kubernetes turns a negative grace period into one second.
        let grace = if grace < 0 { 1 } else { grace };
        match field.int().unwrap_or(0) {
            0 => check.before(33).fail(field, "is 0", "sleep for at least 1 second"),
            seconds if seconds > grace => check.fail(
                field,
                format_args!("is {seconds}, longer than the pod's grace period of {grace}"),
                "shorten it, or raise terminationGracePeriodSeconds",
            ),
            _ => check.range(field, NOT_NEGATIVE),
        }
    }
}

fn handlers(check: Check<'_>, holder: Field<'_>) {
    for handler in holder.fields() {
        match handler.key() {
            "exec" => {
                check.required(handler.get("command"));
            }
            "tcpSocket" | "grpc" => port(check, handler.get("port")),
            "httpGet" => {
                port(check, handler.get("port"));
                check.optional_one_of(handler.get("scheme"), &["HTTP", "HTTPS"]);
                handler.get("httpHeaders").each("name").for_each(|name| check.named(name, &HEADER_NAME));
            }
            _ => {}
        }
    }
}

fn port(check: Check<'_>, port: Field<'_>) {
    check.required_range(port, PORT_NUMBERS);
    if port.str().is_some_and(|text| text.parse::<u16>().is_ok()) {
        check.fail(port, "is a number in quotes, which is read as a port name", "remove the quotes");
    } else {
        check.optional(port, &PORT_NAME);
    }
}
