//! The API server's OpenAPI schemas, and what follows from them for an object.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::rig::cluster::Cluster;
use crate::rig::{items, text};

pub const METADATA: &str = "apimachinery.pkg.apis.meta.v1.ObjectMeta";
pub const JOB_SPEC: &str = "api.batch.v1.JobSpec";
pub const JOB_TEMPLATE: &str = "api.batch.v1.JobTemplateSpec";
pub const CLAIM_SPEC: &str = "api.core.v1.PersistentVolumeClaimSpec";

/// A JSON pointer into an object, and the schema of what is there.
pub type Root = (String, Value);

pub struct Schemas(Value);

/// A reference to one of Kubernetes' types.
pub fn of_type(name: &str) -> Value {
    json!({"$ref": format!("io.k8s.{name}")})
}

pub fn root(pointer: &str, name: &str) -> Root {
    (pointer.to_owned(), of_type(name))
}

pub fn ephemeral_containers() -> Value {
    json!({"type": "array", "items": of_type("api.core.v1.EphemeralContainer")})
}

impl Schemas {
    pub fn of(cluster: &Cluster) -> Self {
        Self(cluster.api().fetch("/openapi/v3/apis/batch/v1").allowed()["components"]["schemas"].take())
    }

    /// A field's type, and the name of that type.
    pub fn resolve<'a>(&'a self, field: &'a Value) -> (&'a Value, &'a str) {
        let reference = field["$ref"]
            .as_str()
            .or(field["allOf"][0]["$ref"].as_str())
            .and_then(|reference| reference.rsplit('/').next());
        reference.map_or((field, ""), |name| (&self.0[name], name.rsplit('.').next().unwrap()))
    }

    /// Every value under the roots that has a schema, with that schema.
    pub fn places<'a>(&'a self, object: &Value, roots: &'a [Root]) -> Vec<(String, &'a Value)> {
        let mut pending: Vec<_> = roots.iter().map(|(pointer, field)| (pointer.clone(), field)).collect();
        let mut places = Vec::new();
        while let Some((pointer, field)) = pending.pop() {
            let Some(value) = object.pointer(&pointer).filter(|_| field.is_object()) else { continue };
            let (schema, _) = self.resolve(field);
            pending.extend((0..items(value).len()).map(|index| (format!("{pointer}/{index}"), &schema["items"])));
            for key in value.as_object().into_iter().flat_map(Map::keys) {
                pending.push((format!("{pointer}/{}", key.replace('/', "~1")), property(schema, key)));
            }
            places.push((pointer, field));
        }
        places
    }

    /// Whether a list that is keyed, as containers are by name, has a key twice.
    pub fn repeats_a_key(&self, object: &Value, roots: &[Root]) -> bool {
        let places = self.places(object, roots);
        places.iter().any(|(pointer, schema)| has_duplicate_keys(object.pointer(pointer).unwrap(), schema))
    }

    /// What a controller's Go types make of a value: an empty list or map is not sent on, and an empty struct is.
    pub fn round_trip(&self, value: &mut Value, field: &Value) {
        let (schema, _) = self.resolve(field);
        match value {
            Value::Array(list) => list.iter_mut().for_each(|item| self.round_trip(item, &schema["items"])),
            Value::Object(fields) => fields.retain(|key, value| {
                let field = property(schema, key);
                self.round_trip(value, field);
                let is_empty_list = field["type"] == "array" && *value == json!([]);
                let is_empty_map = field["additionalProperties"].is_object() && *value == json!({});
                !is_empty_list && !is_empty_map
            }),
            _ => {}
        }
    }
}

fn property<'a>(schema: &'a Value, key: &str) -> &'a Value {
    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])
}

fn has_duplicate_keys(list: &Value, schema: &Value) -> bool {
    let (keys, mut seen) = (items(&schema["x-kubernetes-list-map-keys"]), HashSet::new());
    let key_of = |item: &Value, key: &Value| {
        item.get(text(key)).map_or(if key == "protocol" { json!("TCP") } else { json!("") }, Value::clone)
    };
    !keys.is_empty()
        && !items(list).iter().all(|item| seen.insert(keys.iter().map(|key| key_of(item, key)).collect::<Vec<_>>()))
}
