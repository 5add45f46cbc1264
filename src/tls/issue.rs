//! Making certificates, and reading back what they say.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use x509_parser::extensions::GeneralName;

use crate::api::{SignedDuration, Timestamp};

/// Certificates start this long before they are made, for API servers whose clocks are behind.
const BACKDATING: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy)]
pub struct Lifetimes {
    pub authority: Duration,
    pub leaf: Duration,
}

/// A certificate and its key, as PEM.
#[derive(Clone, Default, PartialEq)]
pub struct Pair {
    pub certificate: String,
    pub key: String,
}

pub fn authority(now: Timestamp, lifetime: Duration) -> anyhow::Result<Pair> {
    // Verifiers look an issuer up by name, so each gets its own.
    let mut params = valid_for(Vec::new(), &format!("jobgate CA {now}"), now, lifetime)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let key = KeyPair::generate()?;
    Ok(Pair { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
}

pub fn leaf(authority: &Pair, names: &[String], now: Timestamp, lifetime: Duration) -> anyhow::Result<Pair> {
    let mut params = valid_for(names.to_vec(), "jobgate", now, lifetime)?;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    let issuer = Issuer::from_ca_cert_pem(&authority.certificate, KeyPair::from_pem(&authority.key)?)?;
    let key = KeyPair::generate()?;
    Ok(Pair { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
}

fn valid_for(
    names: Vec<String>,
    subject: &str,
    now: Timestamp,
    lifetime: Duration,
) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, subject);
    params.not_before = SystemTime::from(now.checked_sub(BACKDATING)?).into();
    params.not_after = SystemTime::from(now.checked_add(lifetime)?).into();
    Ok(params)
}

/// What the first certificate of a PEM text says.
pub struct Details {
    pub issued: Timestamp,
    pub expires: Timestamp,
    dns_names: Vec<String>,
    addresses: Vec<IpAddr>,
    pub issuer: String,
}

impl Details {
    pub fn from_pem(pem: &[u8]) -> Option<Self> {
        let block =
            x509_parser::pem::Pem::iter_from_buffer(pem).flatten().find(|block| block.label == "CERTIFICATE")?;
        let certificate = block.parse_x509().ok()?;
        let alternatives = certificate.subject_alternative_name().ok().flatten();
        let mut dns_names = Vec::new();
        let mut addresses = Vec::new();
        for name in alternatives.iter().flat_map(|names| &names.value.general_names) {
            match *name {
                GeneralName::DNSName(name) => dns_names.push(name.to_owned()),
                GeneralName::IPAddress(&[a, b, c, d]) => addresses.push(IpAddr::from([a, b, c, d])),
                GeneralName::IPAddress(bytes) => addresses.extend(<[u8; 16]>::try_from(bytes).map(IpAddr::from)),
                _ => {}
            }
        }
        let validity = certificate.validity();
        Some(Self {
            issued: Timestamp::from_second(validity.not_before.timestamp()).ok()?.checked_add(BACKDATING).ok()?,
            // "No expiry" is written as the year 9999, which is past the last timestamp.
            expires: Timestamp::from_second(validity.not_after.timestamp()).unwrap_or(Timestamp::MAX),
            dns_names,
            addresses,
            issuer: certificate.issuer().to_string(),
        })
    }

    pub fn is_for(&self, name: &str) -> bool {
        match name.parse() {
            Ok(address) => self.addresses.contains(&address),
            Err(_) => self.dns_names.iter().any(|own| own == name),
        }
    }

    /// Whether less than a third of `lifetime` is left.
    pub fn is_due(&self, now: Timestamp, lifetime: Duration) -> bool {
        self.expires.duration_since(now).as_secs_f64() < lifetime.as_secs_f64() / 3.0
    }
}
