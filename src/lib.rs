//! A Kubernetes admission webhook for JobSets, EphemeralJobs and their pods.
//!
//! This library is no interface. It exports only what the binary, the tests, the benchmarks and the fuzzers call.

// A module uses only those above it, which `tests/suite/structure/layers.rs` checks. The blank lines keep rustfmt from
// sorting them. These are pure: no runtime, client, files or clock.
mod text;

mod document;

mod api;

mod facts;

mod finding;

mod policy;

mod workload;

mod scheduling;

mod kueue;

mod ephemeral;

mod rules;

mod admission;

mod manifest;

mod check;

mod why;

mod snapshot;

mod announce;

mod status;

mod run;

mod render;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

// I/O.
mod cluster;

mod runtime;

mod tls;

mod webhook;

mod reconciler;

mod watcher;

mod commands;

#[doc(hidden)]
pub use admission::Stage;
#[doc(hidden)]
pub use api::{KubeVersion, Quantity};
#[doc(hidden)]
pub use commands::run;
#[doc(hidden)]
pub use policy::{Settings, SettingsError};

/// Why some bytes are not an AdmissionReview.
#[derive(Debug, thiserror::Error)]
#[error("the body is not an AdmissionReview: {0}")]
#[doc(hidden)]
pub struct ReviewError(String);

/// Answers an AdmissionReview v1 as a server with no cluster would. Both the request and the answer are JSON.
///
/// With no `kubernetes` version, only what every supported release refuses is denied.
#[doc(hidden)]
pub fn review(
    stage: Stage,
    body: &[u8],
    settings: &Settings,
    kubernetes: Option<KubeVersion>,
) -> Result<Vec<u8>, ReviewError> {
    let document = document::Document::parse(body).map_err(|error| ReviewError(error.to_string()))?;
    let request = api::review::Request::read(document.root()).map_err(|error| ReviewError(error.to_string()))?;
    let store = facts::Store::default();
    let facts = facts::Facts::new(&store, facts::LookUpMode::Nobody, kubernetes, api::Timestamp::UNIX_EPOCH);
    Ok(admission::respond(&request, &admission::judge(stage, &request, settings, &facts)))
}
