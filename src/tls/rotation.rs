//! The decisions behind self-managed certificates: what the Secret and the `caBundle` should hold.
//!
//! A rotation replaces the Secret whole. Each replica goes on serving its old leaf from memory until the new CA
//! has been published, so a deleted Secret and a planned rotation take the same path.

use super::issue::{self, Details, Pair};
use super::{Identity, Lifetimes, verify};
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

impl Issued {
    fn under(authority: Pair, names: &[String], lifetimes: Lifetimes, now: Timestamp) -> anyhow::Result<Self> {
        Ok(Self { leaf: issue::leaf(&authority, names, now, lifetimes.leaf)?, authority })
    }

    fn verifies(&self, now: Timestamp) -> bool {
        verify::chain(self.leaf.certificate.as_bytes(), self.authority.certificate.as_bytes(), now).is_ok()
    }
}

impl Pair {
    fn details(&self) -> Option<Details> {
        Identity::from_pem(self.certificate.as_bytes(), self.key.as_bytes()).ok()?;
        Details::from_pem(self.certificate.as_bytes())
    }
}

/// What to replace the Secret's content with, unless it is sound and has life left.
pub fn renewed(
    stored: &Issued,
    names: &[String],
    lifetimes: Lifetimes,
    now: Timestamp,
) -> anyhow::Result<Option<Issued>> {
    if stored.authority.details().is_some_and(|authority| !authority.is_due(now, lifetimes.authority)) {
        let serves = |leaf: Details| !leaf.is_due(now, lifetimes.leaf) && names.iter().all(|name| leaf.is_for(name));
        if stored.leaf.details().is_some_and(serves) && stored.verifies(now) {
            return Ok(None);
        }
        // A CA is fit if a new leaf of it verifies. That also covers its constraints on names.
        let mended = Issued::under(stored.authority.clone(), names, lifetimes, now);
        if let Some(mended) = mended.ok().filter(|mended| mended.verifies(now)) {
            return Ok(Some(mended));
        }
    }
    Issued::under(issue::authority(now, lifetimes.authority)?, names, lifetimes, now).map(Some)
}

pub fn trusts(bundle: &str, authority: &str) -> bool {
    bundle.contains(authority.trim())
}

/// What a `caBundle` should hold, given the Secret's CA and the CA of the leaf that this replica serves.
pub fn bundle(published: &str, newest: &str, serving: Option<&str>, now: Timestamp) -> String {
    let issued = Details::from_pem(newest.as_bytes()).map_or(now, |newest| newest.issued);
    // Only an older CA is ever dropped: a newer one means that this replica's view of the Secret is behind.
    let is_wanted =
        |details: Details| details.expires > now && (details.issued >= issued || now.duration_since(issued) < OVERLAP);
    let mut bundle = String::new();
    let kept = published.split_inclusive(END_OF_CERTIFICATE).filter(|pem| {
        Details::from_pem(pem.as_bytes()).is_some_and(is_wanted)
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

    use rcgen::{
        BasicConstraints, CertificateParams, CustomExtension, DnType, ExtendedKeyUsagePurpose, GeneralSubtree, IsCa,
        Issuer, KeyPair, KeyUsagePurpose, NameConstraints,
    };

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
    fn renews_the_leaf_ahead_of_time() {
        let first = renew(&Issued::default(), "a.svc", 0).unwrap();
        assert!(renew(&first, "a.svc", 19).is_none());
        for next in [renew(&first, "a.svc", 21).unwrap(), renew(&first, "b.svc", 1).unwrap()] {
            assert!(next.authority == first.authority && next.leaf != first.leaf);
        }
    }

    #[test]
    fn renews_the_authority_ahead_of_time() {
        let first = renew(&Issued::default(), "a.svc", 0).unwrap();
        assert!(renew(&first, "a.svc", 601).unwrap().authority != first.authority);
    }

    #[test]
    fn replaces_a_leaf_of_another_authority() {
        let (first, second) = (renew(&Issued::default(), "a", 0).unwrap(), renew(&Issued::default(), "a", 1).unwrap());
        let mixed = Issued { authority: first.authority, leaf: second.leaf };
        assert!(renew(&mixed, "a", 1).unwrap().authority == mixed.authority);
    }

    #[test]
    fn replaces_an_authority_whose_key_does_not_match() {
        let (first, second) = (renew(&Issued::default(), "a", 0).unwrap(), renew(&Issued::default(), "a", 1).unwrap());
        let mut mixed = Issued { authority: first.authority, leaf: second.leaf };
        mixed.authority.key = second.authority.key;
        assert!(renew(&mixed, "a", 1).unwrap().authority.certificate != mixed.authority.certificate);
    }

    type Change = fn(&mut CertificateParams);

    /// A Secret that was made by hand, with `changes` to a sound CA and to a sound leaf.
    fn handmade([to_authority, to_leaf]: [Change; 2]) -> Issued {
        let [authority_key, key] = [(); 2].map(|()| KeyPair::generate().unwrap());
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "by hand");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        to_authority(&mut authority);
        let mut leaf = CertificateParams::new(["a".to_owned()]).unwrap();
        to_leaf(&mut leaf);
        let leaf = leaf.signed_by(&key, &Issuer::from_params(&authority, &authority_key)).unwrap();
        let authority = authority.self_signed(&authority_key).unwrap();
        Issued {
            authority: Pair { certificate: authority.pem(), key: authority_key.serialize_pem() },
            leaf: Pair { certificate: leaf.pem(), key: key.serialize_pem() },
        }
    }

    #[test]
    fn replaces_just_what_the_api_server_would_refuse() {
        let sound: Change = |_| {};
        let not_yet_valid: Change = |params| params.not_before = rcgen::date_time_ymd(3000, 1, 1);
        let for_clients: Change = |params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        let unknown_demand: Change = |params| {
            let mut extension = CustomExtension::from_oid_content(&[1, 2, 3, 4], vec![5, 0]);
            extension.set_criticality(true);
            params.custom_extensions.push(extension);
        };
        let no_ca: Change = |params| params.is_ca = IsCa::ExplicitNoCa;
        let may_not_sign: Change = |params| params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        let for_other_names: Change = |params| {
            let permitted_subtrees = vec![GeneralSubtree::DnsName("b".to_owned())];
            params.name_constraints = Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
        };
        let replaced = |stored: Issued| {
            let Some(next) = renew(&stored, "a", 0) else { return "nothing" };
            assert!(renew(&next, "a", 0).is_none(), "one repair is enough");
            if next.authority == stored.authority { "leaf" } else { "both" }
        };
        let of_a_namesake = Issued { leaf: handmade([sound; 2]).leaf, ..handmade([sound; 2]) };
        let leaves = [not_yet_valid, for_clients, unknown_demand].map(|change| handmade([sound, change]));
        let authorities = [not_yet_valid, for_clients, unknown_demand, no_ca, may_not_sign, for_other_names]
            .map(|change| handmade([change, sound]));
        assert_eq!(
            (replaced(handmade([sound; 2])), replaced(of_a_namesake), leaves.map(replaced), authorities.map(replaced)),
            ("nothing", "leaf", ["leaf"; 3], ["both"; 6])
        );
    }

    #[test]
    fn keeps_a_leaf_for_an_address_or_a_wildcard() {
        for name in ["127.0.0.1", "0::1", "*.a.svc"] {
            assert!(renew(&renew(&Issued::default(), name, 0).unwrap(), name, 0).is_none(), "{name}");
        }
    }

    #[test]
    fn publishes_the_new_authority_beside_the_old() {
        let [old, new] = [0, 10].map(|at| renew(&Issued::default(), "a", at).unwrap().authority.certificate);
        let both = format!("{old}{new}");
        assert_eq!(bundle(&old, &new, Some(&old), hour(10)), both);
        assert_eq!(bundle("", &new, Some(&old), hour(10)), both, "a wiped bundle");
        assert_eq!(bundle(&both, &old, Some(&old), hour(10)), both, "a replica that is behind");
    }

    #[test]
    fn drops_the_old_authority_only_once_it_is_long_unused() {
        let [old, new] = [0, 10].map(|at| renew(&Issued::default(), "a", at).unwrap().authority.certificate);
        let both = format!("{old}{new}");
        assert_eq!(bundle(&both, &new, Some(&new), hour(10)), both);
        assert_eq!(bundle(&both, &new, Some(&old), hour(12)), both);
        assert_eq!(bundle(&both, &new, Some(&new), hour(12)), new);
    }
}
