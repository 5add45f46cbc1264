//! What an operator decides: the config file, and each rule's mode.

pub mod disclosure;
mod error;
mod ignored;
mod modes;
mod namespaces;
mod preflight;
mod rule_modes;
mod settings;
mod spelling;
mod values;

pub use error::SettingsError;
pub(crate) use ignored::Ignored;
pub(crate) use modes::Modes;
pub use settings::Settings;
pub(crate) use settings::{DebugPolicy, JobSetFeatureGates, LeaseName};
