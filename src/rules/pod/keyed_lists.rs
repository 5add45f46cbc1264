//! Lists in which a pod or a Job may repeat an entry, but which JobSet's CRD keys.

use super::POD_SETTINGS;
use super::dns::POD_DNS;
use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::Check;
use crate::rules::container::env::CONTAINER_ENV;
use crate::rules::container::ports::CONTAINER_PORTS;
use crate::rules::container::resources::RESOURCES_CLAIMS;
use crate::text::words::Quoted;

pub fn check(check: Check<'_>, pod: Field<'_>) {
    check.under(&POD_SETTINGS).unique(pod.get("imagePullSecrets").each("name"));
    check.under(&POD_DNS).unique(pod.get("hostAliases").each("ip"));
    for container in pod_spec::containers(pod) {
        check.under(&CONTAINER_ENV).unique(container.get("env").each("name"));
        ports(check.under(&CONTAINER_PORTS), container.get("ports"));
        claims(check.under(&RESOURCES_CLAIMS), container.get("resources").get("claims"));
    }
}

fn ports(check: Check<'_>, ports: Field<'_>) {
    let mut seen = SmallSet::new();
    for port in ports.items() {
        let (number, protocol) = (port.get("containerPort"), port.get("protocol").str().unwrap_or("TCP"));
        if number.exists() && seen.claim((number.int(), protocol), ()).is_some() {
            check.fail(number, "is listed twice for one protocol", "remove one of them");
        }
    }
}

fn claims(check: Check<'_>, claims: Field<'_>) {
    let mut seen = SmallSet::new();
    for name in claims.each("name") {
        if seen.claim(name.text(), ()).is_some() {
            check.about(name.text()).fail(
                name,
                format_args!("{} is used twice", Quoted(name.text())),
                "list each claim once",
            );
        }
    }
}
