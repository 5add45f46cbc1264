//! PersistentVolumes, and whether their drivers attach them to a node.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::api::storage_drivers::BUILT_IN_DISKS;
use crate::api::{AccessModes, Quantity, StoredTerms};
use crate::document::Field;

#[derive(PartialEq)]
pub struct Volume {
    pub class: Box<str>,
    pub size: Quantity,
    pub modes: AccessModes,
    pub is_block: bool,
    pub nodes: StoredTerms,
    pub csi_driver: Option<Box<str>>,
    pub is_built_in_disk: bool,
    /// The namespace and the name of the claim that it is bound to, or kept for.
    pub claim: Option<(Box<str>, Box<str>)>,
    /// It is not offered again when its claim is deleted.
    pub is_retained: bool,
}

impl Fact for Volume {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("", "v1", "PersistentVolume", "persistentvolumes"),
        Feed::Watch,
        "To see from which nodes a claim's volume can be used",
    );

    fn read(volume: Field<'_>) -> Self {
        let spec = volume.get("spec");
        let terms = spec.get("nodeAffinity").get("required").get("nodeSelectorTerms");
        let claim = spec.get("claimRef").present();
        Self {
            class: spec.get("storageClassName").text().into(),
            size: Quantity::read_resource(spec.get("capacity").get("storage")).unwrap_or_default(),
            modes: AccessModes::read(spec),
            is_block: spec.get("volumeMode").text() == "Block",
            nodes: StoredTerms::read(terms, "matchExpressions"),
            csi_driver: spec.get("csi").get("driver").str().map(Box::from),
            is_built_in_disk: BUILT_IN_DISKS.iter().any(|source| spec.get(source).exists()),
            claim: claim.map(|claim| (claim.get("namespace").text().into(), claim.get("name").text().into())),
            is_retained: spec.get("persistentVolumeReclaimPolicy").text_or("Retain") == "Retain",
        }
    }
}

#[derive(PartialEq)]
pub struct CsiDriver {
    pub attaches: bool,
}

impl Fact for CsiDriver {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("storage.k8s.io", "v1", "CSIDriver", "csidrivers"),
        Feed::Watch,
        "To tell a disk that only one node can use from a network file system",
    );

    fn read(driver: Field<'_>) -> Self {
        Self { attaches: driver.get("spec").get("attachRequired").bool() != Some(false) }
    }
}
