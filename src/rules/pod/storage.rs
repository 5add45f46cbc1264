//! Volumes on outside storage: CSI, NFS, and the older drivers built into Kubernetes.

use crate::document::Field;
use crate::rules::Check;
use crate::text::format::{self, Format, OBJECT_NAME, RELATIVE_PATH};

/// The fields that each driver cannot do without.
const REQUIRED: [(&str, &[&str]); 19] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("csi", &["driver"]),
    ("flexVolume", &["driver"]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("nfs", &["server", "path"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];

const CSI_DRIVER: Format = Format {
    noun: "a CSI driver name",
    advice: "use a DNS name of up to 63 characters",
    accepts: |text| text.len() <= format::MAX_LABEL && (OBJECT_NAME.accepts)(&text.to_lowercase()),
};
const ABSOLUTE_PATH: Format =
    Format { noun: "an absolute path", advice: "start it with '/'", accepts: |text| text.starts_with('/') };
const ISCSI_NAME: Format = Format {
    noun: "an iSCSI name",
    advice: "write it like iqn.2001-04.com.example:disk, or start it with eui. or naa.",
    accepts: |text| {
        (text.starts_with("iqn.") && text.contains(':')) || text.starts_with("eui") || text.starts_with("naa")
    },
};
const HOSTS_AND_PORTS: Format = Format {
    noun: "a list of host:port pairs",
    advice: "separate the pairs with commas",
    accepts: |text| text.split(',').all(|pair| pair.contains(':')),
};
const TENANT: Format =
    Format { noun: "a tenant", advice: "use at most 64 characters", accepts: |text| text.len() <= 64 };
const DATASET: Format =
    Format { noun: "a dataset name", advice: "remove the '/'", accepts: |text| !text.contains('/') };
const DRIVER_OPTION: Format = Format {
    noun: "an allowed driver option",
    advice: "use a name outside kubernetes.io and k8s.io, which are reserved",
    accepts: |text| {
        let domain = format!(".{}", text.split('/').next().unwrap_or_default().to_lowercase());
        !domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")
    },
};

pub(super) fn check(check: Check<'_>, source: Field<'_>) {
    let driver = source.key();
    for key in REQUIRED.iter().filter(|(name, _)| *name == driver).flat_map(|(_, keys)| *keys) {
        check.required(source.get(key));
    }
    match driver {
        "csi" => {
            check.optional(source.get("driver"), &CSI_DRIVER);
            if let Some(secret) = source.get("nodePublishSecretRef").present() {
                check.named(secret.get("name"), &OBJECT_NAME);
            }
        }
        "nfs" => check.optional(source.get("path"), &ABSOLUTE_PATH),
        "gitRepo" => check.optional(source.get("directory"), &RELATIVE_PATH),
        "quobyte" => {
            check.optional(source.get("registry"), &HOSTS_AND_PORTS);
            check.optional(source.get("tenant"), &TENANT);
        }
        "flexVolume" => {
            source.get("options").fields().for_each(|option| check.text(option, option.key(), &DRIVER_OPTION));
        }
        "awsElasticBlockStore" | "gcePersistentDisk" => check.range(source.get("partition"), 0..=255),
        "cinder" | "storageos" => {
            if let Some(secret) = source.get("secretRef").present() {
                check.required(secret.get("name"));
            }
            check.optional(source.get("volumeName"), &format::DNS_LABEL);
            check.optional(source.get("volumeNamespace"), &format::DNS_LABEL);
        }
        "azureDisk" => azure_disk(check, source),
        "iscsi" => iscsi(check, source),
        "fc" => fibre_channel(check, source),
        "flocker" => {
            either(check, source, ["datasetName", "datasetUUID"]);
            check.optional(source.get("datasetName"), &DATASET);
        }
        _ => {}
    }
}

fn either(check: Check<'_>, source: Field<'_>, [first, second]: [&'static str; 2]) {
    if source.get(first).is_empty() == source.get(second).is_empty() {
        check.fail(source.get(first), format_args!("or {second} must be set, and not both"), "set one of them");
    }
}

fn azure_disk(check: Check<'_>, disk: Field<'_>) {
    check.one_of(disk.get("cachingMode"), &["None", "ReadOnly", "ReadWrite"]);
    check.one_of(disk.get("kind"), &["Shared", "Dedicated", "Managed"]);
    let (uri, start) =
        (disk.get("diskURI"), if disk.get("kind").text() == "Managed" { "/subscriptions/" } else { "https://" });
    if !uri.is_empty() && !uri.text().starts_with(start) {
        check.fail(uri, "does not match the disk's kind", format_args!("start it with {start}"));
    }
}

fn iscsi(check: Check<'_>, target: Field<'_>) {
    check.optional(target.get("iqn"), &ISCSI_NAME);
    check.format(target.get("initiatorName"), &ISCSI_NAME);
    check.range(target.get("lun"), 0..=255);
    if (target.get("chapAuthDiscovery").is_true() || target.get("chapAuthSession").is_true())
        && !target.get("secretRef").exists()
    {
        check.fail(target.get("secretRef"), "is required for CHAP", "name the Secret that holds the credentials");
    }
}

fn fibre_channel(check: Check<'_>, target: Field<'_>) {
    either(check, target, ["targetWWNs", "wwids"]);
    if !target.get("targetWWNs").is_empty() {
        check.required_range(target.get("lun"), 0..=255);
    }
}
