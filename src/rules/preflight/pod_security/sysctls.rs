//! The sysctls that touch nothing outside the pod.

use super::standard::Standard;
use crate::document::Field;
use crate::text::words::Quoted;

/// The minor version of the standard that first allows it.
fn allowed_since(name: &str) -> Option<u32> {
    if name == "kernel.shm_rmid_forced" {
        return Some(0);
    }
    match name.strip_prefix("net.ipv4.")? {
        "ip_local_port_range" | "ip_unprivileged_port_start" | "ping_group_range" | "tcp_syncookies" => Some(0),
        "ip_local_reserved_ports" => Some(27),
        "tcp_fin_timeout" | "tcp_keepalive_intvl" | "tcp_keepalive_probes" | "tcp_keepalive_time" => Some(29),
        "tcp_rmem" | "tcp_wmem" => Some(32),
        "tcp_notsent_lowat" | "tcp_slow_start_after_idle" => Some(37),
        _ => None,
    }
}

pub(super) fn check(standard: Standard<'_>, sysctls: Field<'_>) {
    for name in sysctls.each("name").filter(|name| !name.is_empty()) {
        let what = format_args!("the sysctl {}", Quoted(name.text()));
        match allowed_since(name.text()) {
            None => standard.forbids(name, what, "remove it"),
            Some(minor) if !standard.reaches(minor) => {
                standard.forbids(
                    name,
                    what,
                    format_args!("remove it, or have the namespace enforce v1.{minor} or later"),
                );
            }
            // Every supported cluster knows these.
            Some(..=32) => {}
            Some(minor) => standard.relaxed_in(minor).forbids(name, what, "remove it"),
        }
    }
}
