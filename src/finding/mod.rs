//! What a rule finds, as data. Text for people is made from it last, and is never searched.

mod fix;
mod record;
mod rule;
mod stage;

pub use fix::Fix;
pub use record::{Certainty, Finding, Findings, ObjectName};
pub use rule::{Example, Mode, Needs, Place, Rule};
pub use stage::{Blocker, CauseKind, Stage};
