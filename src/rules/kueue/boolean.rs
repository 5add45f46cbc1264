//! Annotations that Kueue reads as true or false.

use crate::document::Field;
use crate::rules::Check;
use crate::text::words::Quoted;

/// An annotation as Kueue reads a boolean. Any other text is reported.
pub(super) fn boolean(check: Check<'_>, annotation: Field<'_>) -> Option<bool> {
    match annotation.str()? {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => Some(true),
        "false" | "False" | "FALSE" | "f" | "F" | "0" => Some(false),
        other => {
            check.about(other).fail(
                annotation,
                format_args!("the annotation {} is {}, which is not a boolean", annotation.key(), Quoted(other)),
                "use \"true\"",
            );
            None
        }
    }
}
