use serde_json::{Value, json};

use crate::api::node_selector::{self, NodeLabel, Requirement};
use crate::api::taints::{Taint, Toleration};
use crate::api::{Labels, PackedStrings, Selector, selector_text};
use crate::document::tests::read;

fn selector(text: &str) -> Selector {
    read(&selector_text::parse(text).unwrap(), Selector::read)
}

#[test]
fn each_operator_of_a_label_selector_is_met_as_in_kubernetes() {
    for (operator, expected, by_any_value) in [
        ("In", [true, false, false], None),
        ("NotIn", [false, true, true], None),
        ("Exists", [true, true, false], Some(true)),
        ("DoesNotExist", [false, false, true], Some(false)),
        ("Gt", [false, false, false], None),
    ] {
        let written = json!({"matchExpressions": [{"key": "k", "operator": operator, "values": ["b", "a"]}]});
        let selector = read(&written, Selector::read);
        let requirement = &selector.requirements()[0];
        assert_eq!([Some("a"), Some("c"), None].map(|label| requirement.is_met_by(label)), expected, "{operator}");
        assert_eq!(requirement.is_met_by_any_value(), by_any_value, "{operator}");
    }
}

#[test]
fn a_selector_needs_every_requirement_met() {
    let labels = Labels::from_pairs([("a", "1"), ("b", "2")].into_iter());
    for (text, expected) in [("a=1,b", true), ("a=2,b", false), ("a=1,c", false)] {
        let selector = selector(text);
        assert_eq!([selector.selects(&labels), selector.matches(|key| labels.get(key))], [expected; 2], "{text}");
    }
}

#[test]
fn an_empty_selector_picks_no_target() {
    assert!(Selector::default().selects(&Labels::default()));
    assert!(!Selector::default().matches(|_| Some("a")));
}

#[test]
fn a_selector_is_printed_as_a_list_request_takes_it() {
    for (text, expected) in [
        ("a==1", "a=1"),
        ("a=", "a="),
        ("a in (1)", "a=1"),
        ("a != 1", "a notin (1)"),
        ("a  in(2, 1), b, ! c", "a in (1,2),b,!c"),
    ] {
        assert_eq!(selector(text).to_string(), expected);
    }
}

#[test]
fn a_selector_has_only_the_parts_that_it_needs() {
    assert_eq!(selector_text::parse("a=1"), Ok(json!({"matchLabels": {"a": "1"}})));
    assert_eq!(selector_text::parse("a"), Ok(json!({"matchExpressions": [{"key": "a", "operator": "Exists"}]})));
}

#[test]
fn a_selectors_error_quotes_the_term_at_fault() {
    for term in ["-b=1", "b=-1", "b in (1,-2)", "(1)"] {
        let advice = "write it like app=shop, app!=shop, app, !app or app in (a,b)";
        let expected = format!("\"{term}\" is not a valid selector; {advice}");
        assert_eq!(selector_text::parse(&format!("a=1,{term}")), Err(expected));
    }
}

fn with_terms(terms: Value) -> Value {
    json!({"affinity": {"nodeAffinity": {node_selector::REQUIRED: {"nodeSelectorTerms": terms}}}})
}

fn may_be_met(operator: &str, values: &[&str], label: NodeLabel<'_>) -> bool {
    let pod = with_terms(json!([{"matchExpressions": [{"key": "k", "operator": operator, "values": values}]}]));
    read(&pod, |pod| node_selector::terms(pod)[0][0].may_be_met_by(label))
}

#[test]
fn each_operator_of_a_node_selector_is_met_as_in_kubernetes() {
    let labels = [NodeLabel::Is("9"), NodeLabel::Is("10"), NodeLabel::Is("11"), NodeLabel::Is("x"), NodeLabel::Absent];
    for (operator, values, expected) in [
        ("In", &["x", "9", "10"][..], [true, true, false, true, false]),
        ("NotIn", &["x", "9", "10"], [false, false, true, false, true]),
        ("Exists", &[], [true, true, true, true, false]),
        ("DoesNotExist", &[], [false, false, false, false, true]),
        ("Gt", &["10"], [false, false, true, false, false]),
        ("Lt", &["10"], [true, false, false, false, false]),
        ("Gt", &["x"], [false; 5]),
        ("Newer", &[], [true; 5]),
    ] {
        assert_eq!(labels.map(|label| may_be_met(operator, values, label)), expected, "{operator} {values:?}");
    }
}

#[test]
fn a_node_that_is_yet_to_be_made_may_get_any_of_its_values() {
    let values = ["a".to_owned(), "b".to_owned()];
    assert_eq!(
        [0, 1, 2].map(|count| may_be_met("In", &["b"], NodeLabel::OneOf(&values[..count]))),
        [true, false, true]
    );
}

#[test]
fn a_pods_requirements_on_nodes_keep_their_fields() {
    let mut pod = with_terms(json!([{}, {
        "matchExpressions": [{"key": "pool", "operator": "Exists"}],
        "matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}],
    }]));
    pod["nodeSelector"] = json!({"zone": "a"});
    let describe =
        |it: &Requirement<'_>| format!("{}: {} {} {:?}", it.at.parent().key(), it.key, it.operator, it.values);
    read(&pod, |pod| {
        let terms: Vec<Vec<String>> =
            node_selector::terms(pod).iter().map(|term| term.iter().map(describe).collect()).collect();
        assert_eq!(terms, [vec![], vec!["matchExpressions: pool Exists []", r#"matchFields: <name> In ["n"]"#]]);
        let selected: Vec<String> = Requirement::from_node_selector(pod).map(|it| describe(&it)).collect();
        assert_eq!(selected, [r#"nodeSelector: zone In ["a"]"#]);
    });
}

#[test]
fn a_taint_that_repels_either_lasts_or_passes() {
    for (key, effect, expected) in [
        ("gpu", "NoSchedule", (1, 0)),
        ("gpu", "NoExecute", (1, 0)),
        ("gpu", "PreferNoSchedule", (0, 0)),
        ("node.kubernetes.io/not-ready", "NoExecute", (0, 1)),
        ("node.kubernetes.io/not-ready", "PreferNoSchedule", (0, 0)),
        ("ToBeDeletedByClusterAutoscaler", "NoSchedule", (0, 1)),
        ("example.com/agent-not-ready", "NoSchedule", (0, 1)),
        // A cordon is read from the node's spec.
        ("node.kubernetes.io/unschedulable", "NoSchedule", (0, 0)),
    ] {
        let list = json!([{"key": key, "effect": effect}]);
        assert_eq!((read(&list, Taint::lasting).len(), read(&list, Taint::passing).len()), expected, "{list}");
    }
}

fn gpu_taint() -> Taint {
    read(&json!([{"key": "gpu", "value": "a", "effect": "NoSchedule"}]), Taint::lasting).remove(0)
}

#[test]
fn a_taint_is_printed_as_kubectl_takes_it() {
    assert_eq!(gpu_taint().to_string(), "gpu=a:NoSchedule");
    assert_eq!(Taint::cordon().to_string(), "node.kubernetes.io/unschedulable:NoSchedule");
}

#[test]
fn a_suggested_toleration_leaves_out_the_value() {
    let mut pod = json!({});
    read(&pod, |pod| gpu_taint().tolerating(pod)).apply(&mut pod);
    assert_eq!(pod, json!({"tolerations": [{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}]}));
}

#[test]
fn a_toleration_lifts_a_taint_that_matches_all_that_it_names() {
    for (toleration, expected) in [
        (json!({"key": "gpu", "operator": "Equal", "value": "a", "effect": "NoSchedule"}), true),
        (json!({"key": "gpu", "value": "a"}), true),
        (json!({"key": "gpu", "value": "b"}), false),
        (json!({"key": "gpu"}), false),
        (json!({"key": "tpu", "value": "a"}), false),
        (json!({"key": "gpu", "value": "a", "effect": "NoExecute"}), false),
        (json!({"key": "gpu", "operator": "Exists"}), true),
        (json!({"operator": "Exists"}), true),
    ] {
        let all = read(&json!([toleration]), Toleration::read_all);
        assert_eq!([all[0].lifts(&gpu_taint()), all[0].borrowed().lifts(&gpu_taint())], [expected; 2], "{toleration}");
    }
    assert_eq!(["gpu", "tpu"].map(|key| Toleration::for_key(key, "").lifts(&gpu_taint())), [true, false]);
}

#[test]
fn packed_texts_of_any_number_are_found_as_in_a_list() {
    let all = ["a", "bb", "c", "ddd", "e", "f", "gg", "h", "i"];
    for count in 0..all.len() {
        let pairs: Vec<(&str, &str)> = all.into_iter().zip(all.into_iter().rev()).take(count).collect();
        let texts = PackedStrings::from_texts(all.into_iter().take(count).rev());
        let labels = Labels::from_pairs(pairs.iter().copied().rev());
        assert_eq!(labels.iter().collect::<Vec<_>>(), pairs);
        for (position, key) in all.into_iter().enumerate() {
            assert_eq!(texts.contains(key), position < count);
            assert_eq!(labels.get(key), pairs.get(position).map(|pair| pair.1));
        }
    }
}
