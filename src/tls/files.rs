//! A certificate from files, reloaded when their content changes. Polling follows the kubelet's symlink swap,
//! which a watch on the files' inodes would miss.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::{Identity, Serving};

const POLL: Duration = Duration::from_secs(1);

/// Fails if the files are unusable now. Later, a bad pair leaves the last good one in place.
pub fn serve(certificate: PathBuf, key: PathBuf, serving: Arc<Serving>) -> anyhow::Result<()> {
    let first = (read(&certificate)?, read(&key)?);
    let identity = Identity::from_pem(&first.0, &first.1);
    serving.set(identity.with_context(|| format!("cannot serve {} with {}", certificate.display(), key.display()))?);

    let mut last = Some(first);
    std::thread::Builder::new().name("certificate".to_owned()).spawn(move || {
        loop {
            std::thread::sleep(POLL);
            let content = read(&certificate).and_then(|chain| Ok((chain, read(&key)?)));
            if content.as_ref().ok() == last.as_ref() {
                continue;
            }
            last = content.as_ref().ok().cloned();
            match content.and_then(|(chain, key)| Identity::from_pem(&chain, &key)) {
                Ok(identity) => serving.set(identity),
                Err(error) => tracing::error!(error = format!("{error:#}"), "keeping the last good certificate"),
            }
        }
    })?;
    Ok(())
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
