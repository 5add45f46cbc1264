//! A certificate from files, reloaded when their content changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::{Identity, Serving};
use crate::runtime::poll::{self, Followed};

/// Fails if the files are unusable now. Later, a bad pair leaves the last good one in place.
pub fn serve(certificate: PathBuf, key: PathBuf, serving: Arc<Serving>) -> anyhow::Result<()> {
    let first = (read(&certificate)?, read(&key)?);
    let identity = Identity::from_pem(&first.0, &first.1)
        .with_context(|| format!("cannot serve {} with {}", certificate.display(), key.display()))?;
    let mut files = CertificateFiles { certificate, key, serving, chain_length: 0 };
    files.serve(identity);
    Ok(poll::follow("certificate", files, first)?)
}

struct CertificateFiles {
    certificate: PathBuf,
    key: PathBuf,
    serving: Arc<Serving>,
    /// Of the chain that is served.
    chain_length: usize,
}

impl CertificateFiles {
    fn serve(&mut self, identity: Identity) {
        self.chain_length = identity.key.cert.len();
        self.serving.set(identity);
    }
}

impl Followed for CertificateFiles {
    /// The chain and the key.
    type Content = (Vec<u8>, Vec<u8>);

    fn read(&self) -> anyhow::Result<Self::Content> {
        Ok((read(&self.certificate)?, read(&self.key)?))
    }

    /// A chain that ends after its leaf still matches the key, but no caller can verify it.
    fn may_be_cut_short(&self, (chain, key): &Self::Content) -> bool {
        Identity::from_pem(chain, key).is_ok_and(|identity| identity.key.cert.len() < self.chain_length)
    }

    fn take(&mut self, content: anyhow::Result<Self::Content>) {
        match content.and_then(|(chain, key)| Identity::from_pem(&chain, &key)) {
            Ok(identity) => self.serve(identity),
            Err(error) => tracing::error!(error = format!("{error:#}"), "keeping the last good certificate"),
        }
    }
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
