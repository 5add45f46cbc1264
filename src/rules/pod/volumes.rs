//! A pod's volumes, and the sources that need no outside storage.

use super::{claim, files, storage};
use crate::api::{Quantity, schema};
use crate::document::{Field, JsonType};
use crate::rules::container::{VolumeKind, units};
use crate::rules::pod::POD_FEATURE_GATE;
use crate::rules::{Check, metadata};
use crate::text::format::{DNS_LABEL, NO_BACKSTEPS};
use crate::text::words::Plain;
use crate::workload::PodSet;

rules! {
    /// A volume must have a unique name and one complete source.
    POD_VOLUMES: "pod/volumes", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "volumes: [{name: run, configMap: {name: run, defaultMode: 755}}]",
        at: "defaultMode",
        passes: "volumes: [{name: run, configMap: {name: run, defaultMode: 493}}]",
    }
}

const HOST_PATH_TYPES: [&str; 7] =
    ["DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"];

/// Of several sources, Kubernetes takes the earliest here as the one meant.
const SOURCES: &str = "emptyDir hostPath gitRepo gcePersistentDisk awsElasticBlockStore secret nfs iscsi glusterfs \
    flocker persistentVolumeClaim rbd cinder cephfs quobyte downwardAPI fc flexVolume configMap azureFile \
    vsphereVolume photonPersistentDisk portworxVolume azureDisk storageos projected scaleIO csi ephemeral image";

pub(super) fn check(check: Check<'_>, set: PodSet<'_>) {
    let (check, volumes) = (check.under(&POD_VOLUMES), set.pod.get("volumes"));
    check.unique(volumes.each("name"));
    for volume in volumes.items() {
        let gated = check.under(&POD_FEATURE_GATE).before(35);
        if let Some(image) = volume.get("image").present() {
            gated.fail(image, "needs the ImageVolume feature gate", "turn it on, or use another source");
        }
        let check = VolumeKind::from_volume(volume).doubting(check);
        check.named(volume.get("name"), &DNS_LABEL);
        // A volume with no source is an emptyDir.
        let sources = volume.fields().filter(|field| field.key() != "name");
        sources.clone().for_each(|field| source(check, field, set));
        one_source(check, sources);
    }
}

fn one_source<'a>(check: Check<'_>, sources: impl Iterator<Item = Field<'a>> + Clone) {
    if sources.clone().nth(1).is_none() {
        return;
    }
    let rank = |source: &Field<'_>| SOURCES.split_whitespace().position(|known| known == source.key());
    let sources = sources.filter(|source| rank(source).is_some());
    let Some(first) = sources.clone().min_by_key(rank) else { return };
    for extra in sources.filter(|source| source.anchor() != first.anchor()) {
        check.about(first.key()).fail(
            extra,
            format_args!("is a second source for a volume that already has {}", Plain(first.key())),
            "put each source in its own volume",
        );
    }
}

fn source(check: Check<'_>, source: Field<'_>, set: PodSet<'_>) {
    match source.key() {
        "persistentVolumeClaim" => {
            check.required(source.get("claimName"));
        }
        "emptyDir" => {
            let limit = source.get("sizeLimit");
            units::bytes(check, limit);
            if let Some(size) = Quantity::read(limit).filter(|size| *size < Quantity::ZERO) {
                check.fail(limit, format_args!("is {size}"), "use at least 0");
            }
        }
        "configMap" => files::keyed(check, source, "name"),
        "secret" => files::keyed(check, source, "secretName"),
        "downwardAPI" => files::downward(check, source),
        "projected" => files::projected(check, source),
        "hostPath" => {
            check.named(source.get("path"), &NO_BACKSTEPS);
            check.optional_one_of(source.get("type"), &HOST_PATH_TYPES);
        }
        "ephemeral" => generic_ephemeral(check, source.get("volumeClaimTemplate"), set),
        "image" => {
            check.required(source.get("reference"));
            check.optional_one_of(source.get("pullPolicy"), &["Always", "IfNotPresent", "Never"]);
        }
        _ => storage::check(check, source),
    }
}

fn generic_ephemeral(check: Check<'_>, template: Field<'_>, set: PodSet<'_>) {
    if !template.exists() {
        return check.fail(template, "is required", "add the spec of the claim to create");
    }
    metadata::template(check, template.get("metadata"), |_| false);
    let known = template.get("metadata").fields().filter(|field| schema::METADATA.field(field.key()).is_some());
    for field in known.filter(|field| !matches!(field.key(), "labels" | "annotations")) {
        if !field.is_empty() || (field.json_type() == JsonType::List && set.sends(field)) {
            check.forbidden(field, "on a volume's claim template");
        }
    }
    claim::spec(check, template.get("spec"));
    claim::data_sources(check, template.get("spec"));
}
