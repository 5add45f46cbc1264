//! The rules. Each is a pure function of an object, the settings and the facts.

/// Declares a file's rules. The doc comment is the rule's reason, and the fields are those of a `policy::Example`.
macro_rules! rules {
    ($(
        $(#[doc = $reason:literal])+
        $name:ident: $id:literal, $mode:ident, needs $needs:ident, in $place:ident { $($part:ident: $text:expr,)+ }
    )+) => {
        $(
            $(#[doc = $reason])+
            pub static $name: crate::policy::Rule = crate::policy::Rule {
                id: $id,
                mode: crate::policy::Mode::$mode,
                needs: crate::policy::Needs::$needs,
                reason: concat!($($reason),+).trim_ascii(),
                example: crate::policy::Example {
                    $($part: $text,)+
                    ..crate::policy::Example::in_a(crate::policy::Place::$place)
                },
            };
        )+
        pub(in crate::rules) static RULES: &[&crate::policy::Rule] = &[$(&$name),+];
    };
}

pub mod batch;
pub mod catalogue;
mod check;
mod container;
pub mod debug;
mod disclosure;
mod downsizing;
pub mod ephemeral_job;
#[cfg(test)]
mod examples;
mod job;
pub mod jobset;
pub mod kueue;
mod metadata;
mod not_judged;
mod pod;
pub mod preflight;
mod repeats;
mod report;
pub mod schema;
#[cfg(test)]
mod tests;

use check::{Check, NOT_NEGATIVE, POSITIVE};
pub use report::{Findings, Report, Violation};

use crate::document::Field;
use crate::facts::Facts;
use crate::workload::{Workload, WorkloadKind};

/// What would keep a stored JobSet's or Job's pods from running, were they made now.
pub fn foresee(report: &Report<'_>, object: Field<'_>, facts: &Facts<'_>) {
    let workload = Workload::of(object);
    if workload.kind == WorkloadKind::JobSet {
        jobset::check(report, object, None, facts);
    } else {
        // The API server has validated a Job's template itself.
        let check = report.check(&preflight::kubelet::PREFLIGHT_KUBELET);
        if !workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() {
            kueue::check(check, workload, facts);
        }
        preflight::check(check, workload, facts);
    }
}
