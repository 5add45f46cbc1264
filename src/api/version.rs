//! The Kubernetes release whose rules apply.

use std::fmt;
use std::str::FromStr;

/// A Kubernetes 1.x release, such as `1.34`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion(pub(crate) u32);

impl KubeVersion {
    const OLDEST_SUPPORTED: Self = Self(32);
    /// The newest release that the rules were compared with.
    pub(crate) const NEWEST_VERIFIED: Self = Self(34);
}

impl FromStr for KubeVersion {
    type Err = String;

    /// Takes `1.34`, `v1.34.3` and vendors' forms such as `v1.34.3-eks-1234`.
    fn from_str(text: &str) -> Result<Self, String> {
        let minor = text.trim_start_matches('v').strip_prefix("1.").and_then(|rest| rest.split(['.', '+', '-']).next());
        match minor.and_then(|minor| minor.parse().ok()).map(Self) {
            Some(version) if version >= Self::OLDEST_SUPPORTED => Ok(version),
            Some(version) => Err(format!(
                "Kubernetes {version} is not supported; the oldest supported version is {}",
                Self::OLDEST_SUPPORTED
            )),
            None => Err(format!("{text:?} is not a Kubernetes version such as {}", Self::NEWEST_VERIFIED)),
        }
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_a_vendors_version() {
        assert_eq!("v1.33.4-gke.100".parse(), Ok(KubeVersion(33)));
    }

    #[test]
    fn rejects_an_old_version() {
        assert!("1.31".parse::<KubeVersion>().unwrap_err().contains("oldest supported"));
    }

    #[test]
    fn rejects_what_is_no_version() {
        assert!("latest".parse::<KubeVersion>().unwrap_err().contains("not a Kubernetes version"));
    }
}
