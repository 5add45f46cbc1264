//! Changes a JobSet's templates anywhere that the API server's OpenAPI schema has a field.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::rig::cluster::Cluster;
use crate::rig::{items, text};

const JOB_TEMPLATE: (&str, &str) = ("/spec/replicatedJobs/0/template", "io.k8s.api.batch.v1.JobTemplateSpec");
const CLAIM_SPEC: (&str, &str) =
    ("/spec/volumeClaimPolicies/0/templates/0/spec", "io.k8s.api.core.v1.PersistentVolumeClaimSpec");
/// All that a CRD keeps of a template's metadata.
const METADATA: [&str; 5] = ["labels", "annotations", "finalizers", "name", "namespace"];

const NUMBERS: [i64; 18] =
    [-1, 0, 0, 1, 1, 2, 3, 100, 101, 255, 256, 511, 512, 600, 65535, 65536, 100_001, i32::MAX as i64];
const QUANTITIES: [&str; 16] =
    ["0", "1", "2", "3", "-1", "500m", "1500m", "0.0001", "1m", "1k", "1Ki", "2Mi", "3Mi", "1G", "4Gi", "1e3"];
const WORDS: [&str; 24] = [
    "",
    "",
    "Upper",
    "under_score",
    "-dash",
    "dash-",
    "a.b",
    "7",
    "a b",
    " padded",
    "a=b",
    "é",
    "/absolute",
    "../up",
    "a/../b",
    "..hidden",
    ".",
    "example.com/name",
    "a/b/c",
    "192.0.2.9",
    "2001:db8::1",
    "metadata.name",
    "limits.cpu",
    "0-1",
];
const MAP_KEYS: [&str; 16] = [
    "cpu",
    "memory",
    "storage",
    "ephemeral-storage",
    "hugepages-2Mi",
    "hugepages-1Gi",
    "nvidia.com/gpu",
    "kubernetes.io/slots",
    "gpu",
    "app",
    "run",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "jobset.sigs.k8s.io/job-index",
    "container.apparmor.security.beta.kubernetes.io/main",
    "seccomp.security.alpha.kubernetes.io/pod",
];

pub struct Schemas(Value);

struct Mutator<'a> {
    schemas: &'a Schemas,
    rng: Rng,
    /// The strings of the object, so that changes also make duplicates and valid references.
    own_words: Vec<String>,
}

impl Schemas {
    pub fn of(cluster: &Cluster) -> Self {
        Self(cluster.api().fetch("/openapi/v3/apis/batch/v1").allowed()["components"]["schemas"].take())
    }

    /// One of the bases with one to three changes, and a description of them.
    pub fn mutant(&self, bases: &[Value], seed: u64) -> (Value, String) {
        let mut mutator = Mutator { schemas: self, rng: Rng::with_seed(seed), own_words: Vec::new() };
        loop {
            let mut jobset = mutator.pick(bases).clone();
            let changes: Vec<String> =
                (0..*mutator.pick(&[1, 1, 1, 2, 2, 3])).map(|_| mutator.change(&mut jobset)).collect();
            // JobSet's CRD refuses these before any validating webhook is asked.
            if !self
                .places(&jobset)
                .iter()
                .any(|(pointer, schema)| has_duplicate_keys(jobset.pointer(pointer).unwrap(), schema))
            {
                return (jobset, changes.join(", "));
            }
        }
    }

    /// A field's type, and the name of that type.
    fn resolve<'a>(&'a self, field: &'a Value) -> (&'a Value, &'a str) {
        let reference = field["$ref"]
            .as_str()
            .or(field["allOf"][0]["$ref"].as_str())
            .and_then(|reference| reference.rsplit('/').next());
        reference.map_or((field, ""), |name| (&self.0[name], name.rsplit('.').next().unwrap()))
    }

    /// Every value in the templates, with its schema.
    fn places(&self, jobset: &Value) -> Vec<(String, &Value)> {
        let mut pending: Vec<(String, &Value)> =
            [JOB_TEMPLATE, CLAIM_SPEC].map(|(pointer, name)| (pointer.to_owned(), &self.0[name])).into();
        let mut places = Vec::new();
        while let Some((pointer, field)) = pending.pop() {
            let Some(value) = jobset.pointer(&pointer) else { continue };
            let (schema, _) = self.resolve(field);
            pending.extend((0..items(value).len()).map(|index| (format!("{pointer}/{index}"), &schema["items"])));
            for key in value.as_object().into_iter().flat_map(Map::keys) {
                pending.push((
                    format!("{pointer}/{}", key.replace('/', "~1")),
                    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]),
                ));
            }
            places.push((pointer, field));
        }
        places
    }
}

fn has_duplicate_keys(list: &Value, schema: &Value) -> bool {
    let (keys, mut seen) = (items(&schema["x-kubernetes-list-map-keys"]), HashSet::new());
    let key_of = |item: &Value, key: &Value| {
        item.get(text(key)).map_or(if key == "protocol" { json!("TCP") } else { json!("") }, Value::clone)
    };
    !keys.is_empty()
        && !items(list).iter().all(|item| seen.insert(keys.iter().map(|key| key_of(item, key)).collect::<Vec<_>>()))
}

impl Mutator<'_> {
    fn pick<'v, T>(&mut self, choices: &'v [T]) -> &'v T {
        &choices[self.rng.usize(..choices.len())]
    }

    fn change(&mut self, jobset: &mut Value) -> String {
        let places = self.schemas.places(jobset);
        self.own_words =
            places.iter().filter_map(|(pointer, _)| Some(jobset.pointer(pointer)?.as_str()?.to_owned())).collect();
        // An object counts once for every few fields that it could have, so that absent fields are reached too.
        let weight = |field: &Value| {
            1 + self.schemas.resolve(field).0["properties"].as_object().map_or(0, |fields| fields.len() / 3)
        };
        let weighted: Vec<_> = places.iter().flat_map(|place| std::iter::repeat_n(place, weight(place.1))).collect();
        let (pointer, field) = *self.pick(&weighted);
        let ((schema, name), value) = (self.schemas.resolve(field), jobset.pointer_mut(pointer).unwrap());
        let is_root = [JOB_TEMPLATE.0, CLAIM_SPEC.0].contains(&pointer.as_str());

        let what = match (value, self.rng.u32(..40)) {
            (value, 0) if !is_root => {
                *value = self.pick(&[json!(true), json!(7), json!("text"), json!([1]), json!({"a": []})]).clone();
                format!("= {value}")
            }
            (Value::Object(fields), 1..=8) if !fields.is_empty() => {
                let key = fields.keys().nth(self.rng.usize(..fields.len())).unwrap().clone();
                fields.remove(&key);
                format!("- {key}")
            }
            (Value::Object(fields), _) if schema["type"] == "object" => {
                let (key, added) = self.field(schema, name, 0);
                let what = format!("+ {key}: {added}");
                fields.insert(key, added);
                what
            }
            (Value::Array(list), 1..=10) => format!("- {} items", list.drain(..).count()),
            (Value::Array(list), roll) if schema["type"] == "array" => {
                let item = if roll < 20 && !list.is_empty() {
                    self.pick(list).clone()
                } else {
                    self.generate(&schema["items"], 0)
                };
                list.push(item.clone());
                format!("+ {item}")
            }
            (value, _) => {
                *value = self.generate(field, 0);
                format!("= {value}")
            }
        };
        format!("{} {what}", pointer.trim_start_matches(JOB_TEMPLATE.0))
    }

    /// Any one field of an object, or an entry of a map.
    fn field(&mut self, schema: &Value, name: &str, depth: u32) -> (String, Value) {
        let Some(fields) = schema["properties"].as_object() else {
            let key = if self.rng.u32(..5) == 0 { *self.pick(&WORDS) } else { *self.pick(&MAP_KEYS) };
            return (key.to_owned(), self.generate(&schema["additionalProperties"], depth));
        };
        let keys: Vec<&String> =
            fields.keys().filter(|key| name != "ObjectMeta" || METADATA.contains(&key.as_str())).collect();
        let key = *self.pick(&keys);
        (key.clone(), self.generate(&fields[key], depth))
    }

    /// Deeper values are more often plausible, or nothing with several fields would ever be valid.
    fn generate(&mut self, field: &Value, depth: u32) -> Value {
        let (schema, name) = self.schemas.resolve(field);
        let is_plausible = self.rng.u32(..10) < if depth == 0 { 4 } else { 8 };
        match (name, text(&schema["type"])) {
            ("Quantity", _) => json!(self.pick(&QUANTITIES)),
            ("IntOrString", _) if self.rng.bool() => json!(self.pick(&NUMBERS)),
            (_, "boolean") => json!(self.rng.bool()),
            (_, "integer") if is_plausible => json!(self.rng.u32(1..5)),
            (_, "integer") if self.rng.u32(..20) == 0 => json!(1u64 << 31),
            (_, "integer") => json!(self.pick(&NUMBERS)),
            (_, "array") => {
                (0..*self.pick(&[0, 1, 1, 1, 2])).map(|_| self.generate(&schema["items"], depth + 1)).collect()
            }
            (_, "object") => {
                let required = items(&schema["required"])
                    .iter()
                    .map(|key| (text(key).to_owned(), &schema["properties"][text(key)]));
                let mut fields: Map<String, Value> =
                    required.map(|(key, field)| (key, self.generate(field, depth + 1))).collect();
                for _ in 0..self.rng.u32(..if depth < 5 { 3 } else { 1 }) {
                    fields.extend([self.field(schema, name, depth + 1)]);
                }
                fields.into()
            }
            _ => self.word(items(&schema["enum"]), is_plausible),
        }
    }

    fn word(&mut self, known: &[Value], is_plausible: bool) -> Value {
        match self.rng.u32(..10) {
            _ if is_plausible && !known.is_empty() => self.pick(known).clone(),
            _ if is_plausible => json!(format!("name{}", self.rng.u32(..3))),
            0..=2 if !self.own_words.is_empty() => json!(self.own_words[self.rng.usize(..self.own_words.len())]),
            3 => json!("x".repeat(*self.pick(&[15, 16, 63, 64, 253, 254]))),
            4 if !known.is_empty() => json!(text(self.pick(known)).to_lowercase()),
            _ => json!(self.pick(&WORDS)),
        }
    }
}
