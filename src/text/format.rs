//! The shapes of text that Kubernetes accepts, each with the advice given when a value misses it.

use std::net::{IpAddr, Ipv6Addr};

pub struct Format {
    /// Completes "is not ...".
    pub noun: &'static str,
    pub advice: &'static str,
    pub accepts: fn(&str) -> bool,
}

pub const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;

pub const DNS_LABEL: Format = Format {
    noun: "a valid name (a DNS label)",
    advice: "use at most 63 lowercase letters, digits and '-', and start and end with a letter or digit",
    accepts: is_dns_label,
};
pub const SERVICE_NAME: Format = Format {
    noun: "a valid name (a DNS label that starts with a letter)",
    advice: "use at most 63 lowercase letters, digits and '-'; start with a letter, and end with a letter or digit",
    accepts: |text| is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase()),
};
pub const OBJECT_NAME: Format = Format {
    noun: "a valid name (a DNS name)",
    advice: "use at most 253 lowercase letters, digits, '-' and '.'; start and end each part with a letter or digit",
    accepts: is_subdomain,
};
pub const NAME_PREFIX: Format = Format {
    accepts: |text| match text.strip_suffix('-') {
        Some(stem) if !stem.is_empty() => is_subdomain(&format!("{stem}a")),
        _ => is_subdomain(text),
    },
    ..OBJECT_NAME
};
pub const QUALIFIED_NAME: Format = Format {
    noun: "a valid key or name",
    advice: "use at most 63 letters, digits, '-', '_' and '.', and start and end with a letter or digit; \
         a prefix such as example.com/ is allowed",
    accepts: is_qualified_name,
};
pub const ANNOTATION_KEY: Format =
    Format { accepts: |text| is_qualified_name(text) || is_qualified_name(&text.to_lowercase()), ..QUALIFIED_NAME };
pub const LABEL_VALUE: Format = Format {
    noun: "a valid label value",
    advice: "use at most 63 letters, digits, '-', '_' and '.', and start and end with a letter or digit",
    accepts: |text| text.is_empty() || is_label_word(text),
};
pub const PORT_NAME: Format = Format {
    noun: "a valid port name",
    advice: "use at most 15 lowercase letters, digits and '-', with at least one letter; do not put '-' \
         first, last or twice in a row",
    accepts: |text| {
        text.len() <= 15 && is_dns_label(text) && !text.contains("--") && text.bytes().any(|b| b.is_ascii_lowercase())
    },
};
pub const ENV_NAME: Format = Format {
    noun: "a valid variable name",
    advice: "use printable ASCII characters other than '='",
    accepts: |text| !text.is_empty() && text.bytes().all(|b| matches!(b, b' '..=b'~') && b != b'='),
};
pub const DATA_KEY: Format = Format {
    noun: "a valid ConfigMap or Secret key",
    advice: "use at most 253 letters, digits, '-', '_' and '.', and do not start with '..'",
    accepts: |text| {
        (1..=MAX_SUBDOMAIN).contains(&text.len())
            && text.bytes().all(is_label_byte)
            && text != "."
            && !text.starts_with("..")
    },
};
pub const HEADER_NAME: Format = Format {
    noun: "a valid HTTP header name",
    advice: "use letters, digits and '-'",
    accepts: |text| !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-'),
};
pub const CONTROLLER_NAME: Format = Format {
    noun: "a valid controller name",
    advice: "use a domain and a path, such as example.com/controller, with at most 63 characters in total",
    accepts: |text| {
        let is_path_byte = |b: u8| b.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&b);
        text.len() <= MAX_LABEL
            && text.split_once('/').is_some_and(|(domain, path)| {
                is_subdomain(domain) && !path.is_empty() && path.bytes().all(is_path_byte)
            })
    },
};
pub const IP_ADDRESS: Format = Format {
    noun: "an IP address",
    advice: "use an address such as 192.0.2.1 or 2001:db8::1",
    // Kubernetes still takes IPv4 octets with leading zeros, which the standard parser refuses.
    accepts: |text| {
        let is_octet = |part: &str| part.bytes().all(|b| b.is_ascii_digit()) && part.parse::<u8>().is_ok();
        (text.split('.').count() == 4 && text.split('.').all(is_octet)) || text.parse::<Ipv6Addr>().is_ok()
    },
};
pub const UNAMBIGUOUS_IP_ADDRESS: Format = Format {
    noun: "an IP address in standard form",
    advice: "write a plain IPv4 address, with no leading zeros",
    accepts: |text| text.parse::<IpAddr>().is_ok_and(|address| address == address.to_canonical()),
};
pub const NO_BACKSTEPS: Format =
    Format { noun: "a path without '..'", advice: "write the path without '..'", accepts: has_no_backsteps };
pub const RELATIVE_PATH: Format = Format {
    noun: "a path inside its volume or directory",
    advice: "use a relative path without '..'",
    accepts: |text| !text.starts_with('/') && has_no_backsteps(text),
};
pub const PROJECTED_PATH: Format = Format {
    noun: "a file path inside the volume",
    advice: "use a relative path that does not start with '..' or contain '..' as a folder",
    accepts: |text| !text.starts_with('/') && !text.starts_with("..") && has_no_backsteps(text),
};
pub const TRIMMED: Format = Format {
    noun: "valid with white space at its start or end",
    advice: "remove the white space",
    accepts: |text| text.trim().len() == text.len(),
};

/// Not empty, with `edge` bytes at both ends and only `inner` bytes throughout.
pub fn is_word(text: &str, edge: impl Fn(u8) -> bool, inner: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(|b| edge(*b)) && bytes.last().is_some_and(|b| edge(*b)) && text.bytes().all(inner)
}

pub fn is_lowercase_or_digit(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

pub fn is_dns_part(text: &str) -> bool {
    is_word(text, is_lowercase_or_digit, |b| is_lowercase_or_digit(b) || b == b'-')
}

fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_dns_part(text)
}

fn is_subdomain(text: &str) -> bool {
    let is_inner = |byte| is_lowercase_or_digit(byte) || byte == b'-' || byte == b'.';
    // One pass, because every label's key is tested, and splitting costs more than the test.
    let dots_join_parts = || {
        let mut pairs = text.bytes().zip(text.bytes().skip(1));
        pairs.all(|pair| !matches!(pair, (b'.', b'.' | b'-') | (b'-', b'.')))
    };
    text.len() <= MAX_SUBDOMAIN && is_word(text, is_lowercase_or_digit, is_inner) && dots_join_parts()
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_label_word(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_word(text, |b| b.is_ascii_alphanumeric(), is_label_byte)
}

fn is_qualified_name(text: &str) -> bool {
    if text.len() > MAX_SUBDOMAIN + 1 + MAX_LABEL {
        return false;
    }
    match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

fn has_no_backsteps(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}
