//! The decisions behind self-managed certificates: what the Secret and the `caBundle` should hold.
//!
//! A rotation replaces the Secret whole. Each replica goes on serving its old leaf from memory until the new CA
//! has been published, so a deleted Secret and a planned rotation take the same path.

use super::issue::{self, Details, Pair};
use super::{Identity, Lifetimes};
use crate::api::{SignedDuration, Timestamp};

/// How long an old CA stays trusted beside a new one, for replicas that are slow to switch.
const OVERLAP: SignedDuration = SignedDuration::from_hours(1);
const END_OF_CERTIFICATE: &str = "-----END CERTIFICATE-----";

/// The content of the Secret.
#[derive(Clone, Default, PartialEq)]
pub struct Issued {
    pub authority: Pair,
    pub leaf: Pair,
}

impl Pair {
    fn details(&self) -> Option<Details> {
        Identity::from_pem(self.certificate.as_bytes(), self.key.as_bytes()).ok()?;
        Details::of(self.certificate.as_bytes())
    }
}

/// What to replace the Secret's content with, unless it is sound and has life left.
pub fn renewed(
    stored: &Issued,
    names: &[String],
    lifetimes: Lifetimes,
    now: Timestamp,
) -> anyhow::Result<Option<Issued>> {
    let authority = match stored.authority.details().filter(|authority| !authority.is_due(now, lifetimes.authority)) {
        Some(authority) => {
            let serves = |leaf: Details| {
                leaf.issuer == authority.subject
                    && !leaf.is_due(now, lifetimes.leaf)
                    && names.iter().all(|name| leaf.dns_names.contains(name))
            };
            if stored.leaf.details().is_some_and(serves) {
                return Ok(None);
            }
            stored.authority.clone()
        }
        None => issue::authority(now, lifetimes.authority)?,
    };
    Ok(Some(Issued { leaf: issue::leaf(&authority, names, now, lifetimes.leaf)?, authority }))
}

pub fn trusts(bundle: &str, authority: &str) -> bool {
    bundle.contains(authority.trim())
}

/// What a `caBundle` should hold, given the Secret's CA and the CA of the leaf that this replica serves.
pub fn bundle(published: &str, newest: &str, serving: Option<&str>, now: Timestamp) -> String {
    let issued = Details::of(newest.as_bytes()).map_or(now, |newest| newest.issued);
    // Only an older CA is ever dropped: a newer one means that this replica's view of the Secret is behind.
    let is_wanted =
        |details: Details| details.expires > now && (details.issued >= issued || now.duration_since(issued) < OVERLAP);
    let mut bundle = String::new();
    let kept = published.split_inclusive(END_OF_CERTIFICATE).filter(|pem| {
        Details::of(pem.as_bytes()).is_some_and(is_wanted)
            || serving.is_some_and(|serving| serving.trim() == pem.trim())
    });
    for authority in kept.chain(serving).chain([newest]) {
        if !trusts(&bundle, authority) {
            bundle = bundle + authority.trim() + "\n";
        }
    }
    bundle
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const LIFETIMES: Lifetimes =
        Lifetimes { authority: Duration::from_secs(900 * 3600), leaf: Duration::from_secs(30 * 3600) };

    fn hour(hour: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + hour * 3600).unwrap()
    }

    fn renew(stored: &Issued, name: &str, at: i64) -> Option<Issued> {
        renewed(stored, &[name.to_owned()], LIFETIMES, hour(at)).unwrap()
    }

    #[test]
    fn renews_the_leaf_and_then_the_authority_ahead_of_time() {
        let first = renew(&Issued::default(), "a.svc", 0).unwrap();
        assert!(renew(&first, "a.svc", 19).is_none());
        for next in [renew(&first, "a.svc", 21).unwrap(), renew(&first, "b.svc", 1).unwrap()] {
            assert!(next.authority == first.authority && next.leaf != first.leaf);
        }
        assert!(renew(&first, "a.svc", 601).unwrap().authority != first.authority);
    }

    #[test]
    fn replaces_a_leaf_of_another_authority_and_a_key_that_does_not_match() {
        let (first, second) = (renew(&Issued::default(), "a", 0).unwrap(), renew(&Issued::default(), "a", 1).unwrap());
        let mut mixed = Issued { authority: first.authority, leaf: second.leaf };
        assert!(renew(&mixed, "a", 1).unwrap().authority == mixed.authority);
        mixed.authority.key = second.authority.key;
        assert!(renew(&mixed, "a", 1).unwrap().authority.certificate != mixed.authority.certificate);
    }

    #[test]
    fn publishes_the_new_authority_beside_the_old_and_drops_the_old_later() {
        let [old, new] = [0, 10].map(|at| renew(&Issued::default(), "a", at).unwrap().authority.certificate);
        let both = format!("{old}{new}");
        assert_eq!(bundle(&old, &new, Some(&old), hour(10)), both);
        assert_eq!(bundle("", &new, Some(&old), hour(10)), both, "a wiped bundle");
        assert_eq!(bundle(&both, &old, Some(&old), hour(10)), both, "a replica that is behind");
        assert_eq!(bundle(&both, &new, Some(&new), hour(10)), both);
        assert_eq!(bundle(&both, &new, Some(&old), hour(12)), both);
        assert_eq!(bundle(&both, &new, Some(&new), hour(12)), new);
    }
}
