//! What an operator decides: the config file, and each rule's mode.

pub mod disclosure;
mod ignored;
mod modes;
mod namespaces;
mod preflight;
mod settings;
mod spelling;
mod values;

pub(crate) use ignored::Ignored;
pub(crate) use modes::Modes;
pub(crate) use settings::{DebugPolicy, JobSetFeatureGates, LeaseName};
pub use settings::{Settings, SettingsError};
