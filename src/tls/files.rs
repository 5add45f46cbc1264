//! A certificate from files, reloaded when their content changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::{Identity, Serving};
use crate::runtime::poll;

/// Fails if the files are unusable now. Later, a bad pair leaves the last good one in place.
pub fn serve(certificate: PathBuf, key: PathBuf, serving: Arc<Serving>) -> anyhow::Result<()> {
    let first = (read(&certificate)?, read(&key)?);
    let identity = Identity::from_pem(&first.0, &first.1);
    serving.set(identity.with_context(|| format!("cannot serve {} with {}", certificate.display(), key.display()))?);

    let read_both = move || Ok((read(&certificate)?, read(&key)?));
    poll::on_change("certificate", first, read_both, move |content| {
        match content.and_then(|(chain, key)| Identity::from_pem(&chain, &key)) {
            Ok(identity) => serving.set(identity),
            Err(error) => tracing::error!(error = format!("{error:#}"), "keeping the last good certificate"),
        }
    })?;
    Ok(())
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
