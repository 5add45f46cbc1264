//! The ConfigMaps and Secrets that a pod's volumes name.

use serde_json::json;

use crate::rig::objects::{POD, jobset_of};
use crate::rig::stuck::{self, Finding};
use crate::rig::{with, yaml};

/// Beside a ConfigMap and a Secret that are both named `settings`, and have the key `a`.
fn findings(source: &str) -> Vec<Finding> {
    let given = ["ConfigMap", "Secret"]
        .map(|kind| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "settings"}, "data": {"a": "YQ=="}}));
    let main = json!({"name": "c", "image": "i:1", "volumeMounts": [{"name": "v", "mountPath": "/v"}]});
    let pod = json!({"containers": [main], "volumes": [with(&json!({"name": "v"}), yaml(source))]});
    stuck::findings_in(&stuck::check(&jobset_of(pod), &given, &[]))
}

#[test]
fn a_mounted_volume_needs_what_it_names() {
    for (field, source, there) in [
        ("configMap.name", "configMap: {name: ?}", "settings"),
        ("secret.secretName", "secret: {secretName: ?}", "settings"),
        ("projected.sources[0].configMap.name", "projected: {sources: [{configMap: {name: ?}}]}", "settings"),
        ("projected.sources[0].secret.name", "projected: {sources: [{secret: {name: ?}}]}", "settings"),
        (
            "projected.sources[0].configMap.items[0].key",
            "projected: {sources: [{configMap: {name: settings, items: [{key: ?, path: p}]}}]}",
            "a",
        ),
        ("csi.nodePublishSecretRef.name", "csi: {driver: d, nodePublishSecretRef: {name: ?}}", "settings"),
        ("azureFile.secretName", "azureFile: {shareName: s, secretName: ?}", "settings"),
        ("flexVolume.secretRef.name", "flexVolume: {driver: d, secretRef: {name: ?}}", "settings"),
    ] {
        let missing = ("jobset/missing-reference".to_owned(), format!("{POD}.volumes[0].{field}"));
        assert_eq!(findings(&source.replace('?', "other")), [missing]);
        assert_eq!(findings(&source.replace('?', there)), [], "{field}");
    }
}

#[test]
fn an_optional_source_may_be_missing() {
    assert_eq!(findings("projected: {sources: [{configMap: {name: other, optional: true}}]}"), []);
}
