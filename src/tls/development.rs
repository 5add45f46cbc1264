//! A throwaway CA and a certificate for localhost, for trying jobgate with no set-up.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::issue::{self, Details};
use super::{Identity, verify};
use crate::api::Timestamp;

const LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Files {
    pub authority: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// Keeps the files of an earlier run while they last. The CA's key is never written, so trusting the CA risks nothing.
pub fn prepare(folder: &Path) -> anyhow::Result<Files> {
    let files =
        Files { authority: folder.join("ca.crt"), certificate: folder.join("tls.crt"), key: folder.join("tls.key") };
    let certificate = fs::read(&files.certificate).unwrap_or_default();
    let key = fs::read(&files.key).unwrap_or_default();
    let details = Details::from_pem(&certificate);
    anyhow::ensure!(
        details.as_ref().is_none_or(|details| details.issuer.contains("jobgate CA")),
        "{} was not created by jobgate and will not be replaced; serve it with --tls-cert and \
             --tls-key, or set --cert-dir",
        files.certificate.display()
    );
    let is_fresh = details.is_some_and(|details| !details.is_due(Timestamp::now(), LIFETIME));
    let authority = fs::read(&files.authority).unwrap_or_default();
    let verifies = verify::chain(&certificate, &authority, Timestamp::now()).is_ok();
    if !(is_fresh && verifies && Identity::from_pem(&certificate, &key).is_ok()) {
        write(folder, &files)
            .with_context(|| format!("cannot write a development certificate to {}", folder.display()))?;
    }
    Ok(files)
}

fn write(folder: &Path, files: &Files) -> anyhow::Result<()> {
    let authority = issue::authority(Timestamp::now(), LIFETIME)?;
    let names = ["localhost", "127.0.0.1", "::1"].map(str::to_owned);
    let leaf = issue::leaf(&authority, &names, Timestamp::now(), LIFETIME)?;
    fs::create_dir_all(folder)?;
    fs::write(&files.authority, authority.certificate)?;
    fs::write(&files.certificate, leaf.certificate)?;

    // The mode applies only to a new file.
    if files.key.exists() {
        fs::remove_file(&files.key)?;
    }
    let mut private = OpenOptions::new();
    private.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    Ok(private.open(&files.key)?.write_all(leaf.key.as_bytes())?)
}
