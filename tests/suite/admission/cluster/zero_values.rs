//! A controller's typed client drops some zeros and keeps others. The API server has the same types, and shows which.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::jobset_of;
use crate::rig::shared::namespace;
use crate::rig::{items, rich, text, with};

/// Each number and boolean that the objects in `value` can have: a pointer to its object, its name and its zero.
fn leaves(schemas: &Value, schema: &Value, value: &Value, here: String, found: &mut Vec<(String, String, Value)>) {
    if let Some(reference) = schema["allOf"][0]["$ref"].as_str().or(schema["$ref"].as_str()) {
        return leaves(schemas, &schemas[reference.rsplit('/').next().unwrap()], value, here, found);
    }
    for (index, item) in items(value).iter().enumerate() {
        leaves(schemas, &schema["items"], item, format!("{here}/{index}"), found);
    }
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        match text(&field["type"]) {
            "boolean" => found.push((here.clone(), name.clone(), json!(false))),
            "integer" => found.push((here.clone(), name.clone(), json!(0))),
            _ if value[name].is_null() => {}
            _ => leaves(schemas, field, &value[name], format!("{here}/{name}"), found),
        }
    }
}

#[test]
fn a_zero_is_unset_exactly_where_the_api_server_drops_it() {
    let (cluster, here) = namespace("zeros");
    let (api, base) = (cluster.api(), rich("every-source"));
    let schemas = api.fetch("/openapi/v3/apis/batch/v1").allowed()["components"]["schemas"].take();
    let mut all = Vec::new();
    leaves(&schemas, &schemas["io.k8s.api.core.v1.PodSpec"], &base, String::new(), &mut all);

    let round_trip = |spec: &Value| {
        let template =
            json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "t"}, "template": {"spec": spec}});
        let mut answer = api.dry_run().create(&here(&template));
        answer.is_allowed().then(|| answer.body["template"]["spec"].take())
    };
    let (mut compared, mut wrong) = (0, Vec::new());
    for (object, name, zero) in all {
        let [zeroed, absent] = [zero, Value::Null].map(|value| with_field(&base, &object, &name, value));
        // A zero that no pod may have cannot be stored.
        let (Some(kept), Some(defaulted)) = (round_trip(&zeroed), round_trip(&absent)) else { continue };
        let is_unset = kept == defaulted;
        // The API server defaults this one to false, which a controller does not.
        if is_unset && name == "readOnly" && object.ends_with("azureDisk") {
            continue;
        }
        let update = Offline::default().stage(jobgate::Stage::Validate, &jobset_of(absent), Some(&jobset_of(zeroed)));
        if update.is_allowed() != is_unset {
            wrong.push(format!("{object}/{name}"));
        }
        compared += 1;
    }
    assert!(wrong.is_empty() && compared >= 70, "of {compared}: {wrong:#?}");

    let iscsi = json!({"targetPortal": "a", "iqn": "iqn.2001-04.com.example:a", "lun": 1});
    let with_iscsi = |iscsi: &Value| jobset_of(json!({"volumes": [{"name": "a", "iscsi": iscsi}]}));
    let queued =
        with(&with_iscsi(&with(&iscsi, json!({"chapAuthDiscovery": false}))), json!({"spec": {"suspend": true}}));
    let stored = api.create(&here(&queued)).allowed();
    api.patch(&stored, with(&json!({"spec": with_iscsi(&iscsi)["spec"]}), json!({"spec": {"suspend": false}})))
        .silent();
}

fn with_field(spec: &Value, object: &str, name: &str, value: Value) -> Value {
    let mut spec = spec.clone();
    json_patch::merge(spec.pointer_mut(object).unwrap(), &json!({name: value}));
    spec
}
