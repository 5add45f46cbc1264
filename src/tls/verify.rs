//! Whether an API server that trusts a CA would accept a certificate.

use std::time::Duration;

use anyhow::{Context, ensure};
use rustls::RootCertStore;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;
use x509_parser::time::ASN1Time;

use crate::api::Timestamp;

/// Checks the signatures, dates, usages and constraints of a PEM chain and of its CA, but not the chain's names.
pub fn chain(chain: &[u8], authority: &[u8], now: Timestamp) -> anyhow::Result<()> {
    let authority = CertificateDer::from_pem_slice(authority)?;
    may_sign(&authority, now)?;
    let mut roots = RootCertStore::empty();
    roots.add(authority)?;

    let chain: Vec<CertificateDer<'_>> = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>()?;
    let (leaf, intermediates) = chain.split_first().context("there is no certificate")?;
    let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().try_into()?));
    let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms.all;
    let leaf = ParsedCertificate::try_from(leaf)?;
    Ok(verify_server_cert_signed_by_trust_anchor(&leaf, &roots, intermediates, now, algorithms)?)
}

/// rustls takes a trusted CA as it comes. Go, and so the API server, examines it like any other link of the chain.
fn may_sign(authority: &[u8], now: Timestamp) -> anyhow::Result<()> {
    let (_, authority) = x509_parser::parse_x509_certificate(authority)?;
    ensure!(authority.is_ca(), "the CA file is not a CA certificate");
    ensure!(authority.validity().is_valid_at(ASN1Time::from_timestamp(now.as_second())?), "the CA is not valid now");
    ensure!(authority.key_usage()?.is_none_or(|usage| usage.value.key_cert_sign()), "the CA may not sign certificates");
    let is_for_servers = authority.extended_key_usage()?.is_none_or(|usage| usage.value.any || usage.value.server_auth);
    ensure!(is_for_servers, "the CA cannot be used for server certificates");
    let mut critical = authority.extensions().iter().filter(|extension| extension.critical);
    ensure!(!critical.any(|extension| extension.parsed_extension().unsupported()), "the CA has an unknown extension");
    Ok(())
}
