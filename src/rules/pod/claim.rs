//! The spec of a PersistentVolumeClaim that will be created.

use crate::api::Quantity;
use crate::document::Field;
use crate::rules::container::units;
use crate::rules::{Check, metadata};
use crate::text::format::{DNS_LABEL, OBJECT_NAME};

rules! {
    /// A new claim must have access modes, a size and a valid source.
    POD_CLAIM_SPEC: "pod/claim-spec", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "volumes: [{name: temp, ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}}]",
        at: "accessModes",
        passes: "volumes: [{name: temp, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]",
    }
}

pub fn spec(check: Check<'_>, spec: Field<'_>) {
    let check = check.under(&POD_CLAIM_SPEC);
    let modes = spec.get("accessModes");
    if modes.is_empty() {
        check.fail(modes, "needs an access mode", "list one in accessModes, such as ReadWriteOnce");
    }
    modes
        .items()
        .for_each(|mode| check.one_of(mode, &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"]));
    let for_one_pod = modes.items().filter(|mode| mode.text() == "ReadWriteOncePod").count();
    if for_one_pod != 0 && for_one_pod != modes.len() {
        check.fail(modes, "combines ReadWriteOncePod with another mode", "remove the other modes");
    }

    let size = spec.get("resources").get("requests").get("storage");
    if !size.exists() || Quantity::read(size).is_some_and(|size| size <= Quantity::ZERO) {
        check.fail(size, "needs a size above zero", "set resources.requests.storage, such as 10Gi");
    }
    // A size of 1 is the custom where the driver ignores it, as for a bucket or an NFS share.
    if size.int() != Some(1) && size.text() != "1" {
        units::bytes(check, size);
    }
    units::bytes(check, spec.get("resources").get("limits").get("storage"));
    metadata::selector(check, spec.get("selector"));
    check.optional(spec.get("storageClassName"), &OBJECT_NAME);
    check.since(34).optional(spec.get("volumeAttributesClassName"), &OBJECT_NAME);
    check.one_of(spec.get("volumeMode"), &["Filesystem", "Block"]);
}

/// The sources of a claim created as it stands. The API server drops a lone `dataSource` of a kind it does not know.
pub fn data_sources_kept(check: Check<'_>, spec: Field<'_>) {
    let source = spec.get("dataSource");
    let is_known = matches!(
        (source.get("apiGroup").text(), source.get("kind").text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    let reference = spec.get("dataSourceRef");
    // A reference across namespaces is dropped or not by a feature gate.
    if (is_known || reference.exists()) && reference.get("namespace").is_empty() {
        data_sources(check, spec);
    }
}

pub(super) fn data_sources(check: Check<'_>, spec: Field<'_>) {
    let check = check.under(&POD_CLAIM_SPEC);
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    for origin in [source, reference].into_iter().filter(|origin| origin.exists()) {
        let (group, kind) = (origin.get("apiGroup"), origin.get("kind"));
        check.required(origin.get("name"));
        check.optional(group, &OBJECT_NAME);
        check.optional(origin.get("namespace"), &DNS_LABEL);
        if check.required(kind) && group.is_empty() && kind.str().is_some_and(|kind| kind != "PersistentVolumeClaim") {
            let fix = "set apiGroup, such as snapshot.storage.k8s.io for a VolumeSnapshot";
            check.about(kind.text()).fail(kind, "must be PersistentVolumeClaim when there is no apiGroup", fix);
        }
    }
    let differs = |key: &'static str| source.get(key).str() != reference.get(key).str();
    if source.exists() && reference.exists() && ["apiGroup", "kind", "name", "namespace"].into_iter().any(differs) {
        check.fail(source, "differs from dataSourceRef", "keep only dataSourceRef");
    }
}
