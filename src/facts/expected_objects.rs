//! Secrets and ConfigMaps that do not exist yet, and that a controller or a Job is about to create.

use std::sync::Arc;

use super::catalogue::FactId;
use super::config_map::ConfigMap;
use super::secret::Secret;
use super::store::Store;
use crate::api::condition::Condition;
use crate::api::{group_of, pod_spec};
use crate::document::Field;

#[derive(Clone, Copy)]
enum Made {
    Secret,
    ConfigMap,
}

/// The API group, the kind, what its controller creates, and the path to that object's name. The default is its own name.
const MAKERS: [(&str, &str, Made, &[&str]); 9] = [
    ("external-secrets.io", "ExternalSecret", Made::Secret, &["spec", "target", "name"]),
    ("bitnami.com", "SealedSecret", Made::Secret, &["metadata", "name"]),
    ("cert-manager.io", "Certificate", Made::Secret, &["spec", "secretName"]),
    ("secrets.hashicorp.com", "VaultStaticSecret", Made::Secret, &["spec", "destination", "name"]),
    ("secrets.hashicorp.com", "VaultDynamicSecret", Made::Secret, &["spec", "destination", "name"]),
    ("secrets.hashicorp.com", "VaultPKISecret", Made::Secret, &["spec", "destination", "name"]),
    ("onepassword.com", "OnePasswordItem", Made::Secret, &["metadata", "name"]),
    ("objectbucket.io", "ObjectBucketClaim", Made::Secret, &["metadata", "name"]),
    ("objectbucket.io", "ObjectBucketClaim", Made::ConfigMap, &["metadata", "name"]),
];

pub fn may_promise(api_version: &str, kind: &str) -> bool {
    let group = group_of(api_version);
    (group, kind) == ("batch", "Job") || MAKERS.iter().any(|maker| (maker.0, maker.1) == (group, kind))
}

impl Store {
    /// Takes what the object will create to exist, with any keys. If the object names no namespace, it is in `home`.
    pub fn add_promises(&mut self, api_version: &str, kind: &str, object: Field<'_>, home: &str) {
        let metadata = object.get("metadata");
        // A controller that has reported has done its work, or has failed.
        if Condition::find(object.get("status"), "Ready").is_some()
            || Condition::find(object.get("status"), "Synced").is_some()
        {
            return;
        }
        let mut promised = Vec::new();
        for (_, _, made, path) in MAKERS.iter().filter(|maker| (maker.0, maker.1) == (group_of(api_version), kind)) {
            let name = path.iter().fold(object, |field, key| field.get(key));
            promised.push((*made, name.text_or(metadata.get("name").text())));
        }
        if kind == "Job" && object.get("status").is_empty() {
            promised.extend(
                pod_spec::containers(object.get("spec").get("template").get("spec")).flat_map(created_by_kubectl),
            );
        }
        let namespace = metadata.get("namespace").text_or(home);
        for (made, name) in promised {
            match made {
                Made::Secret => {
                    self.insert(FactId::for_type::<Secret>(), namespace, name, Arc::new(Secret::promised()))
                }
                Made::ConfigMap => {
                    self.insert(FactId::for_type::<ConfigMap>(), namespace, name, Arc::new(ConfigMap::promised()))
                }
            }
        }
    }
}

/// Finds `create secret TYPE NAME` and `create configmap NAME` in a container's command.
fn created_by_kubectl(container: Field<'_>) -> Vec<(Made, &str)> {
    let texts = container.get("command").items().chain(container.get("args").items()).map(Field::text);
    let words = texts.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '\'', '\\', ';']));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut created = Vec::new();
    for position in 0..words.len() {
        match words.get(position..) {
            Some(["create", "secret", _, name, ..]) => created.push((Made::Secret, *name)),
            Some(["create", "configmap" | "cm", name, ..]) => created.push((Made::ConfigMap, *name)),
            _ => {}
        }
    }
    created
}
