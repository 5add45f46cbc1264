//! A copy of a job, into which an adapter writes what the job's operator would add.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::origins::{Origin, Origins};
use crate::document::{Field, JsonType, Path, Step};

/// The lists that a strategic merge patch merges item by item, and the key that pairs the items. It replaces any other.
const MERGE_KEYS: [(&str, &str); 8] = [
    ("replicatedJobs", "name"),
    ("containers", "name"),
    ("initContainers", "name"),
    ("env", "name"),
    ("volumes", "name"),
    ("volumeMounts", "mountPath"),
    ("imagePullSecrets", "name"),
    ("schedulingGates", "name"),
];

/// A copy can take ten times the memory of the parsed job, so a larger job is not copied.
const MAX_VALUES: usize = 65_536;

pub struct ExpansionDraft {
    pub object: Value,
    pub origins: Origins,
}

/// Why a job's pods cannot be worked out.
pub enum ExpansionFailure {
    /// The field names an object of this kind, which does not exist.
    Missing { field: Path, kind: &'static str, name: String },
    /// The same, for an object that may well exist.
    Unknown { field: Path, kind: &'static str, name: String },
    /// The job has more of these than jobgate expands.
    TooMany { field: Path, what: &'static str },
    /// The field changes the pods in a way that jobgate does not follow.
    Unsupported { field: Path },
}

impl ExpansionDraft {
    pub fn new(object: Field<'_>) -> Result<Self, ExpansionFailure> {
        if object.value_count() > MAX_VALUES {
            return Err(ExpansionFailure::TooMany { field: object.get("spec").path(), what: "fields" });
        }
        Ok(Self { object: object.to_json(), origins: Origins::default() })
    }

    pub fn get(&self, at: &Path) -> &Value {
        at.0.iter().fold(&self.object, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        })
    }

    /// Creates the objects on the way. `None` if the user wrote something else where one must be.
    fn slot(&mut self, at: &Path) -> Option<&mut Value> {
        let mut value = &mut self.object;
        for step in &at.0 {
            if value.is_null() {
                *value = Value::Object(Map::new());
            }
            value = match step {
                Step::Key(key) => value.as_object_mut()?.entry(key).or_insert(Value::Null),
                Step::Index(index) => value.get_mut(index)?,
            };
        }
        Some(value)
    }

    pub fn set(&mut self, at: &Path, value: impl Into<Value>) {
        if let Some(slot) = self.slot(at) {
            *slot = value.into();
        }
    }

    /// Adds an item to a list, and returns its place.
    pub fn push(&mut self, list: &Path, item: Value) -> Path {
        if self.get(list).is_null() {
            self.set(list, json!([]));
        }
        let position = self.get(list).as_array().map_or(0, Vec::len);
        if let Some(items) = self.slot(list).and_then(Value::as_array_mut) {
            items.push(item);
        }
        list.with_step(Step::Index(position))
    }

    /// Repeats a field of the user's in another place, if it is set.
    pub fn copy(&mut self, from: Field<'_>, to: &Path) {
        if from.exists() {
            self.set(to, from.to_json());
            self.origins.insert(to.clone(), Origin::Written(from.path()));
        }
    }

    /// Lays a field of the user's over what is there, as a strategic merge patch does.
    pub fn merge(&mut self, patch: Field<'_>, over: &Path) {
        let merge_key = MERGE_KEYS.iter().find(|(list, _)| *list == patch.key()).map(|(_, key)| *key);
        match (patch.json_type(), self.get(over), merge_key) {
            (JsonType::Object, Value::Object(_), _) => {
                for field in patch.fields() {
                    self.merge(field, &over.with_step(Step::Key(field.key().to_owned())));
                }
            }
            (JsonType::List, Value::Array(items), Some(key)) => {
                let keys = items.iter().map(|item| item[key].as_str().unwrap_or_default().to_owned());
                let positions: HashMap<String, usize> = keys.zip(0..).collect();
                for item in patch.items() {
                    match positions.get(item.get(key).text()) {
                        Some(position) => self.merge(item, &over.with_step(Step::Index(*position))),
                        None => {
                            let added = self.push(over, Value::Null);
                            self.copy(item, &added);
                        }
                    }
                }
            }
            _ => self.copy(patch, over),
        }
    }

    /// The place of the list's item with this name.
    pub fn find(&self, list: &Path, name: &str) -> Option<Path> {
        let position = self.get(list).as_array()?.iter().position(|item| item["name"] == name)?;
        Some(list.with_step(Step::Index(position)))
    }

    /// For a volume that the operator provides, and that the user's containers may mount. What is in it does not matter here.
    pub fn provide_volume(&mut self, pod: &Path, name: &str) {
        let volumes = pod.join("volumes");
        if self.find(&volumes, name).is_none() {
            self.push(&volumes, json!({"name": name, "emptyDir": {}}));
        }
    }

    /// For the port that the operator declares in each pod. It matters only on the host's network, where one pod a node
    /// can have it. `cause` is the field to blame.
    pub fn provide_port(&mut self, pod: &Path, number: u16, cause: Path) {
        let container = pod.join("containers").with_step(Step::Index(0));
        let has_its_own = self.get(&container)["ports"].as_array().is_some_and(|ports| !ports.is_empty());
        if self.get(pod)["hostNetwork"] == true && self.get(&container).is_object() && !has_its_own {
            let added = self.push(&container.join("ports"), json!({"containerPort": number}));
            let how_to_change = "it is a host port only because of hostNetwork";
            self.origins.insert(added, Origin::Added { field: cause, what: "a port", how_to_change });
        }
    }
}
