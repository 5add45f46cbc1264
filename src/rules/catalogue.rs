//! Every rule. Each is declared beside its code, and this lists only the files that declare some.

use std::sync::LazyLock;

use super::{
    container, debug, ephemeral_job, job, jobset, kueue, metadata, not_judged, pod, preflight, schema, training,
};
use crate::finding::Rule;
use crate::policy::{Settings, SettingsError};

/// In the order of the manual. A file that is left out makes its `RULES` unused, which does not pass CI.
static FILES: &[&[&Rule]] = &[
    schema::RULES,
    metadata::RULES,
    metadata::annotations::RULES,
    ephemeral_job::RULES,
    ephemeral_job::update::RULES,
    ephemeral_job::names::RULES,
    ephemeral_job::live::RULES,
    debug::RULES,
    debug::policy::RULES,
    jobset::RULES,
    jobset::names::RULES,
    jobset::policies::RULES,
    jobset::start_order::RULES,
    jobset::coordinator::RULES,
    jobset::claims::RULES,
    jobset::exclusive::RULES,
    jobset::update::RULES,
    jobset::existing_claims::RULES,
    preflight::references::RULES,
    job::RULES,
    job::pod_failure_policy::RULES,
    job::success_policy::RULES,
    job::selector::RULES,
    container::RULES,
    container::ports::RULES,
    container::env::RULES,
    container::variables::RULES,
    container::command::RULES,
    container::mounts::RULES,
    container::probes::RULES,
    container::policies::RULES,
    container::security::RULES,
    container::resources::RULES,
    container::units::RULES,
    pod::RULES,
    pod::settings::RULES,
    pod::volumes::RULES,
    pod::claim::RULES,
    pod::scheduling::RULES,
    pod::affinity::RULES,
    pod::dns::RULES,
    pod::host::RULES,
    pod::os::RULES,
    pod::security::RULES,
    kueue::RULES,
    kueue::topology::RULES,
    kueue::admission::RULES,
    preflight::pod_security::standard::RULES,
    preflight::kubelet::RULES,
    preflight::nodes::RULES,
    preflight::limit_range::RULES,
    preflight::quota::RULES,
    preflight::volumes::RULES,
    preflight::rehearsal::RULES,
    training::address::RULES,
    training::size::RULES,
    training::dns::RULES,
    training::network_policy::RULES,
    training::sidecar::RULES,
    training::shared_memory::RULES,
    not_judged::RULES,
];

/// The rules of one family, such as `pod/`, are together.
pub static ALL: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
    let declared = FILES.concat();
    let mut all = declared.clone();
    all.sort_by_key(|rule| declared.iter().position(|first| first.family() == rule.family()));
    all
});

impl Settings {
    /// Reads a config file. An unknown key or rule id is an error that names the nearest valid one.
    pub fn from_yaml(text: &str) -> Result<Self, SettingsError> {
        Self::read(text, &ALL)
    }
}
