//! The room that a fix leaves on each node for its DaemonSets.
//!
//! A node's allocatable includes what their pods take, and jobgate does not see pods. So a finding goes by the whole
//! node, and never raises a false alarm, while its fix stays short of that, and so is likely to work.

use crate::api::Quantity;
use crate::finding::Fix;

/// One part in this many is left free.
const SHARE: i64 = 20;

/// What DaemonSets use, and the least of it that is left free. They take no devices.
const AT_LEAST: [(&str, &str); 4] = [("cpu", "500m"), ("memory", "1Gi"), ("ephemeral-storage", "1Gi"), ("pods", "10")];

/// What a job can count on, of a node that has `room`. That is never less than half.
pub fn usable(resource: &str, room: Quantity) -> Quantity {
    let least = AT_LEAST.iter().find(|(name, _)| *name == resource).and_then(|(_, least)| Quantity::parse(least));
    match least {
        Some(least) if room != Quantity::UNLIMITED => room.less(room.share(SHARE).max(least).min(room.share(2))),
        _ => room,
    }
}

/// Says why the advice is below the number in the problem, if it is.
pub fn with_reason(fix: Fix, leaves_headroom: bool) -> Fix {
    if leaves_headroom { fix.between("", " to leave room for DaemonSets") } else { fix }
}
