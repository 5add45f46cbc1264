//! The rules. Each is a pure function of an object, the settings and the facts.

/// Declares a file's rules. The doc comment is the rule's reason, and the fields are those of a `finding::Example`.
macro_rules! rules {
    ($(
        $(#[doc = $reason:literal])+
        $name:ident: $id:literal, $mode:ident, needs $needs:ident,
        $(blocks $stage:ident by $cause:ident,)? in $place:ident { $($part:ident: $text:expr,)+ }
    )+) => {
        $(
            $(#[doc = $reason])+
            pub static $name: crate::finding::Rule = crate::finding::Rule {
                id: $id,
                mode: crate::finding::Mode::$mode,
                needs: crate::finding::Needs::$needs,
                blocks: [$(crate::finding::Blocker {
                    stage: crate::finding::Stage::$stage,
                    cause: crate::finding::CauseKind::$cause,
                })?]
                .first()
                .copied(),
                reason: concat!($($reason),+).trim_ascii(),
                example: crate::finding::Example {
                    $($part: $text,)+
                    ..crate::finding::Example::in_a(crate::finding::Place::$place)
                },
            };
        )+
        pub(in crate::rules) static RULES: &[&crate::finding::Rule] = &[$(&$name),+];
    };
}

mod by_kind;
pub mod catalogue;
mod check;
mod container;
pub mod debug;
pub mod ephemeral_job;
#[cfg(test)]
mod examples;
mod job;
mod job_and_cron_job;
pub mod jobset;
pub mod kueue;
mod metadata;
mod not_judged;
mod pod;
pub mod preflight;
pub mod proof;
mod repeats;
mod report;
pub mod schema;
mod templates;
#[cfg(test)]
mod tests;
mod training;

pub use by_kind::{predict_blockers, validate_workload};
use check::{Check, Details, NOT_NEGATIVE, POSITIVE};
pub use report::Report;
