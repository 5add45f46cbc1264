use serde_json::{Value, json};

use super::*;

fn parse(text: &str) -> Document<'_> {
    Document::parse(text.as_bytes()).unwrap()
}

pub fn read<T>(object: &Value, reader: impl FnOnce(Field<'_>) -> T) -> T {
    reader(parse(&object.to_string()).root())
}

pub fn merged(mut object: Value, change: Value) -> Value {
    json_patch::merge(&mut object, &change);
    object
}

fn path(keys: &str) -> Path {
    let step = |key: &str| key.parse().map_or_else(|_| Step::Key(key.to_owned()), Step::Index);
    Path(keys.split('.').map(step).collect())
}

#[test]
fn an_edit_gives_the_operation_that_fits_the_object() {
    let (set, append, rename) = (Change::Set(json!(7)), Change::Append(json!(7)), Change::Rename("new".to_owned()));
    for (keys, change, expected) in [
        ("map.a", &set, json!({"op": "replace", "path": "/map/a", "value": 7})),
        ("map.b", &set, json!({"op": "add", "path": "/map/b", "value": 7})),
        ("map.b.c.d", &set, json!({"op": "add", "path": "/map/b", "value": {"c": {"d": 7}}})),
        ("null.a", &set, json!({"op": "replace", "path": "/null", "value": {"a": 7}})),
        ("list.0", &set, json!({"op": "replace", "path": "/list/0", "value": 7})),
        ("list", &append, json!({"op": "add", "path": "/list/-", "value": 7})),
        ("other", &append, json!({"op": "add", "path": "/other", "value": [7]})),
        ("map.a", &Change::Remove, json!({"op": "remove", "path": "/map/a"})),
        ("map.a", &rename, json!({"op": "move", "from": "/map/a", "path": "/map/new"})),
        ("list.1", &set, Value::Null),
        ("other.0", &set, Value::Null),
        ("map.a.b", &set, Value::Null),
        ("map", &append, Value::Null),
        ("other", &Change::Remove, Value::Null),
        ("other", &rename, Value::Null),
    ] {
        let before = json!({"map": {"a": 1}, "list": [1], "null": null});
        let mut object = before.clone();
        let operation = Edit { path: path(keys), change: change.clone() }.apply(&mut object);
        assert_eq!((json!(operation), object == before), (expected.clone(), expected.is_null()), "{keys} {change:?}");
    }
}

#[test]
fn a_removal_takes_only_the_parents_that_it_would_leave_empty() {
    for (text, expected) in [
        (r#"{"a": {"b": {"c": 1, "d": 2}}}"#, "a.b.c"),
        (r#"{"a": {"b": {"c": 1}, "d": 2}}"#, "a.b"),
        (r#"{"a": {"b": {"c": 1}}}"#, "a"),
    ] {
        let edit = Edit::remove(parse(text).root().follow(&path("a.b.c")));
        assert_eq!(edit, Edit { path: path(expected), change: Change::Remove });
    }
}

#[test]
fn a_field_reads_only_as_its_own_type() {
    for (text, json_type, is_empty, len) in [
        ("null", JsonType::Absent, true, 0),
        ("false", JsonType::Bool, false, 0),
        ("true", JsonType::Bool, false, 0),
        ("0", JsonType::Int, false, 0),
        ("-7", JsonType::Int, false, 0),
        ("2.5", JsonType::Float, false, 0),
        (r#""""#, JsonType::Text, true, 0),
        (r#""ab""#, JsonType::Text, false, 0),
        ("[]", JsonType::List, true, 0),
        ("[[1, 2, 3], 4]", JsonType::List, false, 2),
        ("{}", JsonType::Object, true, 0),
        (r#"{"a": [1], "b": 2, "c": 3}"#, JsonType::Object, false, 3),
    ] {
        let (document, value) = (parse(text), serde_json::from_str::<Value>(text).unwrap());
        let field = document.root();
        assert_eq!((field.json_type(), field.is_empty(), field.len()), (json_type, is_empty, len), "{text}");
        assert_eq!((field.present().is_none(), field.filled().is_none()), (value.is_null(), is_empty), "{text}");
        assert_eq!((field.str(), field.int(), field.bool()), (value.as_str(), value.as_i64(), value.as_bool()));
        assert_eq!((field.float(), field.is_true()), (value.as_f64().filter(|_| value.is_f64()), value == true));
        assert_eq!(field.items().count(), value.as_array().map_or(0, Vec::len), "{text}");
        assert_eq!(field.fields().count(), value.as_object().map_or(0, |map| map.len()), "{text}");
        assert_eq!(field.to_json(), value);
    }
}

#[test]
fn a_default_stands_in_for_anything_but_filled_text() {
    let document = parse(r#"{"filled": "a", "empty": "", "number": 1}"#);
    let keys = ["filled", "empty", "number", "absent"];
    assert_eq!(keys.map(|key| document.root().get(key).text_or("b")), ["a", "b", "b", "b"]);
    assert_eq!(keys.map(|key| document.root().text_at(key)), [Some("a"), Some(""), None, None]);
}

#[test]
fn the_fields_of_an_object_leave_out_the_null_ones() {
    let document = parse(r#"{"a": {"x": 1}, "b": null, "c": 2}"#);
    assert_eq!(document.root().fields().map(Field::key).collect::<Vec<_>>(), ["a", "c"]);
}

#[test]
fn the_first_item_of_a_name_wins() {
    let document = parse(r#"[{"name": "a", "n": 1}, {"name": "b", "n": 2}, {"name": "a", "n": 3}]"#);
    let items = document.root().by_name();
    assert_eq!(["a", "b", "c"].map(|name| items.get(name)?.get("n").int()), [Some(1), Some(2), None]);
}

#[test]
fn a_missing_field_stays_at_its_nearest_ancestor() {
    let document = parse(r#"{"a": {"b": 1}, "c": 2}"#);
    let map = document.root().get("a");
    let missing = map.get("x").get("b");
    assert_eq!((missing.exists(), missing.key(), missing.parent().key()), (false, "x", "a"));
    assert_eq!(missing.anchor(), map.anchor());
    assert_ne!(map.get("b").anchor(), map.anchor());
    assert_eq!((map.absent("b").exists(), map.absent("b").path()), (false, path("a.b")));
}

#[test]
fn a_path_is_followed_as_far_as_a_list_goes() {
    let document = parse(r#"{"a": [1, {"b": 2}]}"#);
    let reached = ["a.1.b", "a.2"].map(|keys| document.root().follow(&path(keys)).path());
    assert_eq!(reached, [path("a.1.b"), path("a")]);
}

#[test]
fn a_key_that_is_too_long_for_a_label_is_cut_only_for_messages() {
    let (document, key) = (parse("{}"), "k".repeat(318));
    let field = document.root().get(&key);
    assert_eq!(field.path(), path(&key[..317]));
    assert_eq!(field.pointer().as_str(), format!("/{key}"));
}

#[test]
fn values_are_identical_only_if_they_are_written_out_alike() {
    let texts = r#"null true false 1 2 1.5 2.5 "" "a" "\u0061" "b" "\n" "\t" [] {} [1] [2] [null] [[]] [{}] [1,2] [2,1]
        [[1],2] [[1,2]] ["a"] ["b"] ["a","b"] {"a":1} {"b":1} {"a":null} {"a":1,"b":2} {"b":2,"a":1} {"a":"x"}
        {"a":"y"} {"b":"x"} {"\u0061":"x"} {"\u0062":"x"} {"a":"\n"} {"a":"\t"} {"\n":"\n"} {"\t":"\n"} {"a":"x","b":1}
        {"a":"x","b":2} {"a":"x","c":1} {"a":1,"b":"x"} {"a":2,"b":"x"} {"a":1,"b":"y"} {"a":"x","b":"\n"}
        {"a":"x","b":"\t"} {"a":{"b":"x"},"c":1} {"a":{"b":"x","c":1}} {"a":["x"],"b":1} {"a":["x",1]}"#;
    for one in texts.split_whitespace() {
        for other in texts.split_whitespace() {
            let (pair, alone) = (format!(r#"["x", "x", {one}, {other}]"#), parse(other));
            let pair = parse(&pair);
            let [first, second] = [2, 3].map(|index| pair.root().items().nth(index).unwrap());
            let expected = serde_json::to_string(&first).unwrap() == serde_json::to_string(&second).unwrap();
            let apart = parse(one).root().is_identical_to(alone.root());
            let found = [first.is_identical_to(second), first.is_identical_to(alone.root()), apart];
            assert_eq!(found, [expected; 3], "{one} {other}");
        }
    }
}

#[test]
fn an_object_of_any_width_finds_only_its_own_fields() {
    for width in [0, 1, 47, 48, 49, 50] {
        let fields: Vec<String> = (0..width).rev().map(|n| format!(r#""k{n:02}": {{"n": {n}, "k99": 0}}"#)).collect();
        let text = format!(r#"{{"map": {{{}}}, "k98": {{"n": 0}}}}"#, fields.join(","));
        let document = parse(&text);
        for number in 0..100 {
            let found = document.root().get("map").get(&format!("k{number:02}")).to_json();
            assert_eq!(found["n"].as_i64(), (number < width).then_some(number), "{number} of {width}");
            assert_eq!(found.is_null(), number >= width);
        }
        assert!(!document.root().get("map").get("k0/").exists());
    }
}

#[test]
fn a_name_is_told_from_one_that_starts_like_it() {
    let document = parse(r#"{"abc": "1", "\u0061bd": "2", "ab": "3", "xbc": "4"}"#);
    let found = ["abc", "abd", "ab", "xbc", "a", "abe"].map(|key| document.root().text_at(key));
    assert_eq!(found, [Some("1"), Some("2"), Some("3"), Some("4"), None, None]);
}

#[test]
fn a_value_may_be_a_hundred_levels_deep() {
    let is_read = |depth| Document::parse(format!("{}0{}", "[".repeat(depth), "]".repeat(depth)).as_bytes()).is_ok();
    assert_eq!([100, 101].map(is_read), [true, false]);
}

#[test]
fn an_error_says_whether_the_text_is_json() {
    assert!(matches!(Document::parse("[".repeat(102).as_bytes()), Err(ParseError::Limit(_))));
    assert!(matches!(Document::parse(b"{} {}"), Err(ParseError::Syntax(_))));
}

#[test]
fn a_whole_number_is_an_integer_while_it_is_exact() {
    for (text, expected) in [
        ("2.0", Some(2)),
        ("-9e15", Some(-9_000_000_000_000_000)),
        ("9007199254740992.0", None),
        ("-1e16", None),
        ("9223372036854775807", Some(i64::MAX)),
        ("9223372036854775808", None),
    ] {
        assert_eq!(parse(text).root().int(), expected, "{text}");
    }
}

#[test]
fn only_an_objects_own_last_applied_configuration_is_dropped() {
    for (keys, expected) in [
        ("metadata.annotations", 1),
        ("request.object.metadata.annotations", 1),
        ("spec.jobTemplate.spec.template.metadata.annotations", 2),
        ("spec.replicatedJobs.template.metadata.annotations", 2),
        ("metadata.labels", 2),
    ] {
        let map = json!({"kubectl.kubernetes.io/last-applied-configuration": "{}", "managedFields": "a"});
        let text = keys.rsplit('.').fold(map, |inner, key| json!({key: inner})).to_string();
        assert_eq!(parse(&text).root().follow(&path(keys)).len(), expected, "{keys}");
    }
}

fn operations(object: Value, change: impl FnOnce(&mut Patch, Field<'_>)) -> Value {
    let mut patch = Patch::default();
    change(&mut patch, parse(&object.to_string()).root());
    patch.to_json().map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap())
}

fn add(path: &str, value: Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

#[test]
fn a_patch_sets_a_field_only_in_an_object() {
    let set = |parent| operations(json!({"a": parent}), |patch, root| patch.set(root.get("a").get("b"), 1));
    assert_eq!([set(json!({})), set(json!("text"))], [json!([add("/a/b", json!(1))]), Value::Null]);
}

#[test]
fn a_patch_fills_in_only_what_is_absent() {
    let defaults = json!({"map": {"set": 2, "unset": 2}, "new": {"a": 2}, "text": {"a": 2}});
    assert_eq!(
        operations(json!({"map": {"set": 1}, "text": "a"}), |patch, root| patch.fill(root, defaults)),
        json!([add("/map/unset", json!(2)), add("/new", json!({"a": 2}))])
    );
}

#[test]
fn a_patch_keeps_its_operations_in_order() {
    let found = operations(json!({"a": 1, "b": 1}), |patch, root| {
        patch.replace(root.get("b"), 2);
        patch.remove(root.get("a"));
    });
    assert_eq!(found, json!([{"op": "replace", "path": "/b", "value": 2}, {"op": "remove", "path": "/a"}]));
}

#[test]
fn prepended_values_keep_their_order() {
    let prepend =
        |list, values: &[i32]| operations(json!({"a": list}), |patch, root| patch.prepend(root.get("a"), values));
    assert_eq!(prepend(json!([3]), &[1, 2]), json!([add("/a/0", json!(2)), add("/a/0", json!(1))]));
    assert_eq!(prepend(Value::Null, &[1, 2]), json!([add("/a", json!([1, 2]))]));
    assert_eq!([prepend(Value::Null, &[]), prepend(json!("text"), &[1])], [Value::Null, Value::Null]);
}

#[test]
fn a_patch_restores_the_wanted_fields_that_were_lost() {
    let restored = |path| json!([add(path, json!("x"))]);
    for (new, old, expected) in [
        (json!({}), json!({"wanted": "x", "other": "x"}), restored("/wanted")),
        (json!({"wanted": ""}), json!({"wanted": "x"}), restored("/wanted")),
        (json!({"wanted": "y"}), json!({"wanted": "x"}), Value::Null),
        (json!({"wanted": ""}), json!({"wanted": "", "other": 1}), Value::Null),
        (json!({"a": {}}), json!({"a": {"wanted": "x"}}), restored("/a/wanted")),
        (json!({"a": 1}), json!({"a": {"wanted": "x"}}), Value::Null),
        (json!([{"name": "a"}]), json!([{"name": "a", "wanted": "x"}]), restored("/0/wanted")),
        (json!([{}]), json!([{"name": "a", "wanted": "x"}]), restored("/0/wanted")),
        (json!([{"name": "b"}]), json!([{"name": "a", "wanted": "x"}]), Value::Null),
    ] {
        let found = operations(json!({"new": new, "old": old}), |patch, root| {
            patch.restore(root.get("new").as_origin(), root.get("old"), &|field| field.key() == "wanted");
        });
        assert_eq!(found, expected, "{new} from {old}");
    }
}

#[test]
fn a_patch_ends_before_the_first_operation_that_does_not_fit() {
    let document = parse(r#"{"list": []}"#);
    let empty = add("/a", json!("")).to_string().len();
    let with_size = |size: usize| {
        let mut patch = Patch::default();
        patch.set(document.root().get("a"), "");
        patch.set(document.root().get("a"), "x".repeat(size - 2 * empty - 1));
        patch
    };
    let outcome = |patch: Patch| (patch.is_cut_short(), patch.to_json().unwrap().len() - "[]".len());
    assert_eq!(outcome(with_size(1024 * 1024)), (false, MAX_PATCH));

    let mut too_large = with_size(MAX_PATCH + 1);
    too_large.set(document.root().get("a"), 1);
    too_large.prepend(document.root().get("list"), &[1]);
    assert_eq!(outcome(too_large), (true, empty));
}

#[test]
fn a_path_is_printed_as_kubernetes_prints_it() {
    for (keys, expected) in [
        ("spec.containers.0.name", "spec.containers[0].name"),
        ("metadata.labels.app", "metadata.labels[app]"),
        ("limits.cpu.more", "limits[cpu].more"),
        ("spec.my-key", "spec[my-key]"),
        ("spec.", "spec[]"),
    ] {
        assert_eq!(path(keys).to_string(), expected);
    }
}

#[test]
fn a_path_can_be_extended() {
    assert_eq!(path("a").with_step(Step::Index(2)).join("b.c"), path("a.2.b.c"));
}

#[test]
fn a_small_set_has_only_its_keys_at_any_size() {
    for size in [0, 1, 12, 13] {
        let mut set = SmallSet::from_keys(0..size);
        assert!((0..20).all(|key| set.contains(key) == (key < size)), "{size}");
        assert_eq!([set.claim(size, ()), set.claim(size, ())], [None, Some(())]);
    }
}
