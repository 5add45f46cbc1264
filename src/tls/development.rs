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
    let authority = fs::read(&files.authority).unwrap_or_default();
    // A key says nothing of who made it, so it goes with the CA beside it.
    let is_ours = |pem: &[u8]| Details::from_pem(pem).is_some_and(|details| details.issuer.contains("jobgate CA"));
    for (file, may_be_replaced) in [
        (&files.certificate, details.is_none() || is_ours(&certificate)),
        (&files.authority, Details::from_pem(&authority).is_none() || is_ours(&authority)),
        (&files.key, key.is_empty() || is_ours(&certificate) || is_ours(&authority)),
    ] {
        anyhow::ensure!(
            may_be_replaced,
            "{} was not created by jobgate and will not be replaced; serve it with --tls-cert and --tls-key, or set --cert-dir",
            file.display()
        );
    }
    let is_fresh = details.is_some_and(|details| !details.is_due(Timestamp::now(), LIFETIME));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_awaits_its_certificate_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("tls.key"), "mine").unwrap();
        assert!(prepare(folder.path()).is_err_and(|error| error.to_string().contains("tls.key was not created")));
        assert_eq!(fs::read(folder.path().join("tls.key")).unwrap(), b"mine");
    }

    #[test]
    fn its_own_key_is_replaced_with_a_lost_certificate() {
        let folder = tempfile::tempdir().unwrap();
        fs::remove_file(prepare(folder.path()).unwrap().certificate).unwrap();
        assert!(prepare(folder.path()).unwrap().certificate.exists());
    }
}
