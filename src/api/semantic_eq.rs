//! Comparing two versions of an object by what they mean. Typed clients rewrite `1000m` as `1`, add
//! `resources: {}` and drop `readOnly: false`; none of that is a change.

use super::Quantity;
use crate::document::{Field, JsonType};

/// Whether `false` or `0` says the same as nothing here. It does where Go holds the field by value, and not where it
/// holds a pointer, as for `runAsUser`. A test compares this with what an API server keeps.
fn is_zero_unset(field: Field<'_>) -> bool {
    match field.key() {
        "readOnly" => !matches!(field.parent().key(), "csi" | "azureDisk"),
        "lun" => field.parent().key() == "iscsi",
        "hostIPC" | "hostNetwork" | "hostPID" | "stdin" | "stdinOnce" | "tty" => true,
        "containerPort" | "hostPort" | "port" | "seconds" | "maxSkew" | "weight" | "generation" => true,
        "failureThreshold" | "initialDelaySeconds" | "periodSeconds" | "successThreshold" | "timeoutSeconds" => true,
        "chapAuthDiscovery" | "chapAuthSession" | "partition" | "sslEnabled" | "divisor" => true,
        "jobIndex" | "podIndex" | "maxRestarts" => true,
        _ => false,
    }
}

/// Fields where an empty value is a choice: an empty selector matches everything, an absent one nothing.
const EMPTY_IS_SET: [&str; 4] = ["labelSelector", "namespaceSelector", "storageClassName", "managedBy"];
const TEXT_MAPS: [&str; 7] =
    ["labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes", "options", "userAnnotations"];
/// The structs and the other maps of a Job's template that Go holds by value.
const BY_VALUE: [&str; 8] =
    ["metadata", "spec", "template", "podAffinityTerm", "preference", "limits", "requests", "overhead"];

/// Whether the field's name is the user's own, as a label's is. It then means nothing that it resembles one of ours.
pub fn is_map_entry(field: Field<'_>) -> bool {
    TEXT_MAPS.contains(&field.parent().key())
}

/// Whether leaving this field out would mean the same.
pub fn is_blank(field: Field<'_>) -> bool {
    match field.json_type() {
        JsonType::Absent => true,
        _ if EMPTY_IS_SET.contains(&field.key()) || is_map_entry(field) => false,
        _ if is_quantity(field) && field.key() != "divisor" => false,
        JsonType::Text => field.is_empty() || (field.key() == "divisor" && field.text() == "0"),
        JsonType::List => field.is_empty(),
        JsonType::Object => field.fields().all(is_blank),
        JsonType::Bool | JsonType::Int => {
            (field.bool() == Some(false) || field.int() == Some(0)) && is_zero_unset(field)
        }
        JsonType::Float => false,
    }
}

/// Whether Go's types cannot tell this field from an absent one. They can where they hold it by a pointer, so to
/// them `affinity: {}` is a change, though it means nothing.
fn is_go_zero(field: Field<'_>) -> bool {
    let is_a_pointer = match (field.json_type(), field.key()) {
        (JsonType::Object, "resources") => field.parent().key() == "spec" && field.parent().get("containers").exists(),
        (JsonType::Object, key) => !BY_VALUE.contains(&key) && !TEXT_MAPS.contains(&key),
        (JsonType::Text, "type") => field.parent().key() == "hostPath",
        (JsonType::Text, "value") => field.parent().parent().key() == "options",
        (JsonType::Text, key) => matches!(key, "apiGroup" | "volumeAttributesClassName" | "hostnameOverride"),
        _ => false,
    };
    !is_a_pointer && is_blank(field) && field.fields().all(is_go_zero)
}

fn is_quantity(field: Field<'_>) -> bool {
    matches!(field.key(), "sizeLimit" | "divisor") || matches!(field.parent().key(), "limits" | "requests" | "overhead")
}

/// Calls `changed` with each field that differs, as it is in `new` and in `old`. `is_default` says whether a
/// field holds the value that its absence would get.
pub fn differences<'a>(
    new: Field<'a>,
    old: Field<'a>,
    is_default: fn(Field<'_>) -> bool,
    changed: &mut impl FnMut(Field<'a>, Field<'a>),
) {
    compare(new, old, &|field| is_blank(field) || (!is_map_entry(field) && is_default(field)), changed);
}

/// Like [`differences`], for what Kubernetes or JobSet compares as Go values.
pub fn typed_differences<'a>(
    new: Field<'a>,
    old: Field<'a>,
    is_default: fn(Field<'_>) -> bool,
    changed: &mut impl FnMut(Field<'a>, Field<'a>),
) {
    compare(new, old, &|field| is_go_zero(field) || (!is_map_entry(field) && is_default(field)), changed);
}

fn compare<'a>(
    new: Field<'a>,
    old: Field<'a>,
    says_nothing: &impl Fn(Field<'_>) -> bool,
    changed: &mut impl FnMut(Field<'a>, Field<'a>),
) {
    if new.is_identical_to(old) {
        return;
    }
    match (new.json_type(), old.json_type()) {
        (JsonType::Object, JsonType::Object) => {
            for field in new.fields() {
                match old.get(field.key()).present() {
                    Some(stored) => compare(field, stored, says_nothing, changed),
                    None if says_nothing(field) => {}
                    None => changed(field, old.absent(field.key())),
                }
            }
            for stored in old.fields().filter(|stored| !new.get(stored.key()).exists() && !says_nothing(*stored)) {
                changed(new.absent(stored.key()), stored);
            }
        }
        (JsonType::List, JsonType::List) if new.len() == old.len() => {
            new.items().zip(old.items()).for_each(|(item, stored)| compare(item, stored, says_nothing, changed));
        }
        _ if says_nothing(new) && says_nothing(old) => {}
        _ if is_quantity(new) && Quantity::read(new).is_some() && Quantity::read(new) == Quantity::read(old) => {}
        _ => changed(new, old),
    }
}

pub fn is_same(new: Field<'_>, old: Field<'_>, is_default: fn(Field<'_>) -> bool) -> bool {
    let mut same = true;
    differences(new, old, is_default, &mut |_, _| same = false);
    same
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    fn changes(new: &str, old: &str) -> Vec<String> {
        let (new, old) = (Document::parse(new.as_bytes()).unwrap(), Document::parse(old.as_bytes()).unwrap());
        let mut paths = Vec::new();
        differences(new.root(), old.root(), |_| false, &mut |field, _| paths.push(field.path().to_string()));
        paths
    }

    #[test]
    fn a_typed_round_trip_changes_nothing() {
        let typed = r#"{"limits":{"cpu":"1"},"resources":{},"metadata":{"creationTimestamp":null},"divisor":"0"}"#;
        assert!(changes(typed, r#"{"limits":{"cpu":"1000m"},"tty":false,"args":[],"workingDir":""}"#).is_empty());
    }

    #[test]
    fn a_zero_or_an_empty_value_can_be_a_change() {
        let new = r#"{"runAsUser":0,"privileged":false,"labelSelector":{},"labels":{"a":""},"value":"1000m"}"#;
        let expected = ["runAsUser", "privileged", "labelSelector", "labels", "value"];
        assert_eq!(changes(new, r#"{"value":"1"}"#), expected);
    }
}
