//! A container's ports, and the host ports of a whole pod.

use std::ops::RangeInclusive;

use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::Check;
use crate::text::format::PORT_NAME;

rules! {
    /// Ports must have valid numbers and names, and must not conflict.
    CONTAINER_PORTS: "container/ports", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "ports: [{name: torch-rendezvous, containerPort: 29400}]",
        at: "ports[0].name",
        passes: "ports: [{name: rendezvous, containerPort: 29400}]",
    }
}

pub const PORT_NUMBERS: RangeInclusive<i64> = 1..=65535;

pub(super) fn check(check: Check<'_>, ports: Field<'_>) {
    let check = check.under(&CONTAINER_PORTS);
    check.unique(ports.each("name"));
    for port in ports.items() {
        let (number, protocol) = (port.get("containerPort"), port.get("protocol"));
        check.optional(port.get("name"), &PORT_NAME);
        check.required_range(number, PORT_NUMBERS);
        check.range(port.get("hostPort"), 0..=*PORT_NUMBERS.end());
        check.optional_one_of(protocol, &["TCP", "UDP", "SCTP"]);
    }
}

/// Regular containers run together and so cannot share a host port. Each init container is judged alone.
pub fn on_host(check: Check<'_>, pod: Field<'_>) {
    let check = check.under(&CONTAINER_PORTS);
    let on_host_network = pod.get("hostNetwork").is_true();
    let mut taken = SmallSet::new();
    for container in pod_spec::containers(pod) {
        let is_init = container.parent().key() == "initContainers";
        for port in container.get("ports").items() {
            let (inside, outside) = (port.get("containerPort"), port.get("hostPort"));
            let chosen = outside.int().filter(|number| *number != 0);
            if on_host_network && !is_init && chosen.is_some() && chosen != inside.int() {
                check.fail(
                    outside,
                    "must equal containerPort when hostNetwork is true",
                    "remove it, or make them equal",
                );
            }
            let Some(number) = chosen.or(inside.int().filter(|_| on_host_network)) else { continue };
            let scope = is_init.then(|| container.anchor());
            if taken
                .claim((scope, number, port.get("protocol").text_or("TCP"), port.get("hostIP").text()), ())
                .is_some()
            {
                let at = if chosen.is_some() { outside } else { inside };
                check.fail(
                    at,
                    format_args!("uses host port {number}, which this pod already uses"),
                    "choose another port",
                );
            }
        }
    }
}
