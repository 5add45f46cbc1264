use serde_json::{Value, json};

use crate::api::semantic_eq::{differences, is_blank, is_same, typed_differences};
use crate::document::tests::read;
use crate::document::{Field, Path};

fn is_blank_at(keys: &str, value: &Value) -> bool {
    let object = keys.rsplit('.').fold(value.clone(), |inner, key| json!({key: inner}));
    read(&object, |root| is_blank(root.follow(&Path::default().join(keys))))
}

#[test]
fn a_zero_is_blank_only_where_go_holds_it_by_value() {
    for keys in ["iscsi.lun", "hostPort", "periodSeconds", "partition", "divisor", "maxRestarts"] {
        assert_eq!([json!(0), json!(1)].map(|value| is_blank_at(keys, &value)), [true, false], "{keys}");
    }
    for keys in ["nfs.readOnly", "hostNetwork", "sslEnabled"] {
        assert_eq!([json!(false), json!(true)].map(|value| is_blank_at(keys, &value)), [true, false], "{keys}");
    }
    assert!(!is_blank_at("fc.lun", &json!(0)) && !is_blank_at("runAsUser", &json!(0)));
    assert!(!is_blank_at("csi.readOnly", &json!(false)) && !is_blank_at("azureDisk.readOnly", &json!(false)));
}

#[test]
fn an_empty_value_is_blank_unless_it_is_a_choice() {
    for (keys, value, expected) in [
        ("storageClassName", Value::Null, true),
        ("storageClassName", json!(""), false),
        ("labels.app", json!(""), false),
        ("workingDir", json!(""), true),
        ("workingDir", json!("0"), false),
        ("divisor", json!("0"), true),
        ("divisor", json!("1"), false),
        ("sizeLimit", json!(""), false),
        ("limits.port", json!(0), false),
        ("args", json!([]), true),
        ("args", json!([""]), false),
        ("affinity", json!({"a": {}, "b": ""}), true),
        ("affinity", json!({"a": {}, "b": "x"}), false),
        ("weight", json!(0.5), false),
    ] {
        assert_eq!(is_blank_at(keys, &value), expected, "{keys}: {value}");
    }
}

fn is_default(field: Field<'_>) -> bool {
    field.key() == "protocol" && field.text() == "TCP"
}

/// The fields that differ in meaning, and those that differ as Go values.
fn changes(new: &Value, old: &Value) -> [String; 2] {
    read(&json!({"new": new, "old": old}), |pair| {
        let [new, old] = ["new", "old"].map(|key| pair.get(key).as_origin());
        let (mut by_meaning, mut by_type) = (Vec::new(), Vec::new());
        differences(new, old, is_default, &mut |field, _| by_meaning.push(field.path().to_string()));
        typed_differences(new, old, is_default, &mut |_, stored| by_type.push(stored.path().to_string()));
        assert_eq!(is_same(new, old, is_default), by_meaning.is_empty());
        [by_meaning.join(" "), by_type.join(" ")]
    })
}

#[test]
fn an_empty_value_is_a_change_to_go_where_it_is_held_by_a_pointer() {
    for (with, without, expected) in [
        (json!({"affinity": {}}), json!({}), "affinity"),
        (json!({"metadata": {"labels": {}}}), json!({}), ""),
        (json!({"spec": {"affinity": {}}}), json!({}), "spec"),
        (json!({"spec": {"containers": [], "resources": {}}}), json!({"spec": {"containers": []}}), "spec.resources"),
        (json!({"spec": {"resources": {}}}), json!({"spec": {}}), ""),
        (json!({"containers": [], "resources": {"limits": {}}}), json!({}), ""),
        (json!({"hostPath": {"type": ""}}), json!({"hostPath": {}}), "hostPath.type"),
        (json!({"seLinuxOptions": {"type": ""}}), json!({"seLinuxOptions": {}}), ""),
        (json!({"options": [{"value": ""}]}), json!({"options": [{}]}), "options[0].value"),
        (json!({"env": [{"value": ""}]}), json!({"env": [{}]}), ""),
        (json!({"apiGroup": ""}), json!({}), "apiGroup"),
        (json!({"workingDir": "", "args": [], "tty": false}), json!({}), ""),
    ] {
        assert_eq!(changes(&with, &without), ["", expected], "{with}");
        assert_eq!(changes(&without, &with), ["", expected], "{with}");
    }
}

#[test]
fn a_difference_is_found_at_its_own_field_in_both_directions() {
    for (one, other, expected) in [
        (json!({"a": 1, "b": 1, "c": 1}), json!({"a": 2, "b": 1, "c": 2}), "a c"),
        (json!({"a": "x"}), json!({}), "a"),
        (json!({"a": "x"}), json!({"a": ""}), "a"),
        (json!({"a": [1, 2]}), json!({"a": [1, 3]}), "a[1]"),
        (json!({"a": [1, 2]}), json!({"a": [1]}), "a"),
        (json!({"protocol": "TCP"}), json!({}), ""),
        (json!({"protocol": "TCP"}), json!({"protocol": ""}), ""),
        (json!({"protocol": "TCP"}), json!({"protocol": "UDP"}), "protocol"),
        (json!({"labels": {"protocol": "TCP"}}), json!({"labels": {}}), "labels[protocol]"),
        (json!({"sizeLimit": "1Ki"}), json!({"sizeLimit": 1024}), ""),
        (json!({"requests": {"cpu": "1"}}), json!({"requests": {"cpu": "1000m"}}), ""),
        (json!({"requests": {"cpu": "1"}}), json!({"requests": {"cpu": "2"}}), "requests[cpu]"),
        (json!({"requests": {"cpu": "x"}}), json!({"requests": {"cpu": "y"}}), "requests[cpu]"),
        (json!({"value": "1"}), json!({"value": "1000m"}), "value"),
    ] {
        assert_eq!(changes(&one, &other), [expected; 2], "{one} from {other}");
        assert_eq!(changes(&other, &one), [expected; 2], "{other} from {one}");
    }
}
