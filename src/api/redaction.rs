//! Taking out of an object what may be confidential, so that it can be written to a file.

use serde_json::{Map, Value};

use super::marker;

/// What a container is told to run may hold a password as well as its variables may.
const DROPPED_EVERYWHERE: [&str; 4] = ["managedFields", "command", "args", "httpHeaders"];

pub fn redact(object: &mut Value) {
    let Some(fields) = object.as_object_mut() else { return };
    let holds_values = matches!(fields.get("kind").and_then(Value::as_str), Some("Secret" | "ConfigMap"));
    if holds_values {
        keep_only_keys(fields);
    } else {
        // A ControllerRevision's copy of a template.
        fields.remove("data");
        redact_within(object);
    }
}

/// Tools copy values into annotations, so of the metadata only the names stay.
fn keep_only_keys(object: &mut Map<String, Value>) {
    object.retain(|name, content| {
        let entries = content.as_object_mut();
        match (name.as_str(), entries) {
            ("apiVersion" | "kind" | "type", _) => {}
            ("metadata", Some(metadata)) => metadata.retain(|key, _| key == "name" || key == "namespace"),
            ("data" | "binaryData" | "stringData", Some(data)) => {
                data.values_mut().for_each(|value| *value = "".into())
            }
            _ => return false,
        }
        true
    });
}

fn redact_within(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(redact_within),
        Value::Object(fields) => {
            // A label of such a name is text, and stays.
            fields.retain(|name, content| !(content.is_array() && DROPPED_EVERYWHERE.contains(&name.as_str())));
            if let Some(Value::Array(variables)) = fields.get_mut("env") {
                variables.iter_mut().filter_map(Value::as_object_mut).for_each(drop_value);
            }
            if let Some(Value::Object(annotations)) = fields.get_mut("annotations") {
                annotations.retain(|_, text| !is_a_copy_of_an_object(text));
            }
            fields.values_mut().for_each(redact_within);
        }
        _ => {}
    }
}

/// The markers stay, since they are how a container's owner is known. Of any other it still shows whether it is empty.
fn drop_value(variable: &mut Map<String, Value>) {
    let name = variable.get("name").and_then(Value::as_str).unwrap_or_default();
    if ![marker::JOB_ID, marker::OWNER_NAME, marker::REQUESTED_BY].contains(&name)
        && let Some(value) = variable.get_mut("value").filter(|value| *value != "")
    {
        *value = "redacted".into();
    }
}

/// kubectl's last-applied-configuration, and its like from other tools.
fn is_a_copy_of_an_object(annotation: &Value) -> bool {
    annotation.as_str().is_some_and(|text| text.trim_start().starts_with('{'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted(mut object: Value) -> Value {
        redact(&mut object);
        object
    }

    #[test]
    fn a_secret_keeps_its_name_and_its_keys() {
        let metadata = json!({"name": "a", "annotations": {"copy": "x"}});
        assert_eq!(
            redacted(json!({"kind": "Secret", "metadata": metadata, "data": {"k": "x"}, "stringData": {"s": "x"}})),
            json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"k": ""}, "stringData": {"s": ""}})
        );
    }

    #[test]
    fn a_pod_loses_values_and_keeps_labels_and_markers() {
        let pod = |annotations: Value, container: Value| {
            let metadata = json!({"labels": {"env": "prod", "args": "few"}, "annotations": annotations});
            json!({"kind": "Pod", "metadata": metadata, "spec": {"ephemeralContainers": [container]}})
        };
        let marker = json!({"name": marker::JOB_ID, "value": "1"});
        let container = json!({"args": ["x"], "env": [{"name": "A", "value": "x"}, marker]});
        assert_eq!(
            redacted(pod(json!({"applied": "{\"x\": 1}", "team": "a"}), container)),
            pod(json!({"team": "a"}), json!({"env": [{"name": "A", "value": "redacted"}, marker]}))
        );
    }
}
