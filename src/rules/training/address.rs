//! The address at which the ranks meet.

use super::hosts::PodAddress;
use super::ranks::Ranks;
use crate::document::Edit;
use crate::finding::Fix;
use crate::rules::Check;
use crate::text::words::Plain;
use crate::workload::SwitchedOff;

rules! {
    /// An address such as MASTER_ADDR or --rdzv-endpoint that looks like a pod of this job must be one. Otherwise every
    /// pod starts, and waits for a peer that does not exist.
    TRAINING_ADDRESS: "training/address", Warn, needs Nothing, in Container {
        fails: "env: [{name: MASTER_ADDR, value: old-w-0-0.old}]",
        at: "value",
        passes: "env: [{name: MASTER_ADDR, value: demo-w-0-0.demo}]",
    }
}

pub(super) fn check(check: Check<'_>, ranks: &Ranks<'_, '_>) {
    let check = check.under(&TRAINING_ADDRESS);
    for address in &ranks.pod_addresses {
        let check = if address.may_be_another_service { check.note("unless it names another service") } else { check };
        let PodAddress { literal, right, .. } = address;
        if !literal.value.eq_ignore_ascii_case(right) {
            let problem = format_args!(
                "{} names no pod of this job, so the ranks will not find each other",
                Plain(&literal.name)
            );
            let fix = Fix::advice(format_args!("use {}", Plain(right)));
            let edit = (!address.may_be_another_service).then(|| literal.with_host(right));
            check.fail_and_offer(literal.at, problem, || fix.with_near_miss(edit, address.is_the_only_reading));
        } else if let Some(switch) = address.names.switched_off.filter(|_| literal.value.contains('.')) {
            without_names(check, address, switch);
        }
    }
}

fn without_names(check: Check<'_>, address: &PodAddress<'_, '_>, switch: SwitchedOff<'_>) {
    let (why, fix) = match switch {
        SwitchedOff::ByField(field) => (
            "host names are switched off",
            Fix::advice(format_args!("set {} to true", field.key())).with_safe_edits([Edit::set(field, true)]),
        ),
        SwitchedOff::NotIndexed(mode) => (
            "only the pods of an Indexed Job get such names",
            Fix::advice("set completionMode: Indexed").with_edits([Edit::set(mode, "Indexed")]),
        ),
        SwitchedOff::NoSubdomain => (
            "the pods have no subdomain",
            Fix::advice("set subdomain in the pod's spec to the name of a headless Service"),
        ),
    };
    let problem =
        format_args!("{} names a pod that will have no DNS name, because {why}", Plain(&address.literal.name));
    check.fail_and_offer(address.literal.at, problem, || fix);
}
