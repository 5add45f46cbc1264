//! What an operator decides: the config file, and each rule's mode.

mod preflight;
mod rule;
mod settings;

pub use rule::{Example, Mode, Needs, Place, Rule};
pub(crate) use settings::{DebugPolicy, JobSetFeatureGates, LeaseName};
pub use settings::{Settings, SettingsError};
