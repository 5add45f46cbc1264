//! The server's certificate: where it comes from, and swapping it without dropping a connection.

pub mod development;
pub mod files;
mod issue;
pub mod managed;
mod rotation;
pub mod source;
mod verify;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use arc_swap::ArcSwapOption;
pub use issue::Lifetimes;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert, WebPkiClientVerifier};
use rustls::sign::CertifiedKey;
use rustls::{RootCertStore, ServerConfig};

use crate::api::Timestamp;

/// A certificate chain with the key that matches it.
#[derive(Debug)]
pub struct Identity {
    key: Arc<CertifiedKey>,
    expires: Timestamp,
}

impl Identity {
    pub fn from_pem(chain: &[u8], key: &[u8]) -> anyhow::Result<Self> {
        let expires =
            issue::Details::from_pem(chain).context("the certificate is not a PEM X.509 certificate")?.expires;
        let chain = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .context("the certificate chain is broken")?;
        let key = PrivateKeyDer::from_pem_slice(key).context("the key is not an unencrypted PEM private key")?;
        let key = CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider()).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => anyhow::anyhow!("the key does not match the certificate"),
            other => anyhow::Error::from(other).context("the key cannot be used"),
        })?;
        Ok(Self { key: Arc::new(key), expires })
    }
}

/// The identity that new connections get.
#[derive(Debug, Default)]
pub struct Serving(ArcSwapOption<Identity>);

impl Serving {
    pub fn set(&self, identity: Identity) {
        tracing::info!(expires = %identity.expires, "serving a certificate");
        self.0.store(Some(Arc::new(identity)));
    }

    /// `None` until there is a certificate.
    pub fn expires(&self) -> Option<Timestamp> {
        self.0.load().as_ref().map(|identity| identity.expires)
    }
}

impl ResolvesServerCert for Serving {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().as_ref().map(|identity| Arc::clone(&identity.key))
    }
}

pub fn server_config(serving: Arc<Serving>, client_ca: Option<&Path>) -> anyhow::Result<ServerConfig> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = match client_ca {
        Some(file) => {
            let roots = trusted_roots(file).with_context(|| format!("cannot use --client-ca {}", file.display()))?;
            WebPkiClientVerifier::builder_with_provider(Arc::new(roots), Arc::clone(&provider)).build()?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let mut config = builder.with_client_cert_verifier(verifier).with_cert_resolver(serving);
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

fn trusted_roots(file: &Path) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(file)? {
        roots.add(certificate?)?;
    }
    ensure!(!roots.is_empty(), "it holds no PEM certificate");
    Ok(roots)
}
