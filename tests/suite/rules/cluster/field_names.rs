//! A misspelt field reads as absent, and its rule never fires. So each name in the source must be in some schema.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::rig::shared::SHARED;
use crate::rig::source::{self, Source, Token, inside, starts_with};
use crate::rig::{read, text, yaml};

const MODULES: [&str; 10] =
    ["api", "facts", "workload", "rules", "admission", "ephemeral", "why", "status", "scheduling", "kueue"];
const READERS: [&str; 4] = ["get", "each", "absent", "text_at"];
const LIST: &str = "tests/fixtures/field-names.txt";

/// Built-in groups only, so that the verdict is the same with stand-in CRDs and with real ones.
const GROUPS: [&str; 11] = [
    "api/v1",
    "apis/apiextensions.k8s.io/v1",
    "apis/apps/v1",
    "apis/batch/v1",
    "apis/coordination.k8s.io/v1",
    "apis/events.k8s.io/v1",
    "apis/node.k8s.io/v1",
    "apis/networking.k8s.io/v1",
    "apis/resource.k8s.io/v1",
    "apis/scheduling.k8s.io/v1",
    "apis/storage.k8s.io/v1",
];

/// Keys with a dot, a slash or a hyphen are labels and the like, which no schema lists.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|sign| sign.is_ascii_alphanumeric() || sign == '_')
}

fn is_lower_camel_case(text: &str) -> bool {
    text.starts_with(char::is_lowercase) && text.contains(char::is_uppercase)
}

/// The patterns of a `match`, from its opening brace. Guards and bodies may hold values, and are left out.
fn patterns(block: &[Token]) -> Vec<&Token> {
    let arms: Vec<&Token> = inside(block).into_iter().filter(|(depth, _)| *depth == 0).map(|(_, arm)| arm).collect();
    let (mut found, mut in_pattern) = (Vec::new(), true);
    for token in arms {
        match token.text.as_str() {
            "if" | "=>" => in_pattern = false,
            "," | "}" => in_pattern = true,
            _ if in_pattern => found.push(token),
            _ => {}
        }
    }
    found
}

/// Whether the code after an array hands each item to a reader: `.map(|key| a.get(key))`, or the body of a `for`.
fn reads_each_item(before: &[Token], after: &[Token]) -> bool {
    let item = match before {
        [.., item, keyword] if keyword.text == "in" => Some(item),
        _ => after.iter().take(12).skip_while(|token| token.text != "|").nth(1),
    };
    let Some(item) = item else { return false };
    let reads = |at: usize| READERS.iter().any(|reader| starts_with(&after[at..], &[".", reader, "(", &item.text]));
    (0..after.len().min(60)).any(reads)
}

/// The strings that are used as a field's name, by line.
fn field_names(tokens: &[Token]) -> BTreeSet<(usize, &str)> {
    let mut found: Vec<&Token> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at..];
        if token.string().is_some_and(is_lower_camel_case) {
            found.push(token);
        } else if READERS.iter().any(|reader| starts_with(rest, &[".", reader, "("])) {
            found.push(&rest[3]);
        } else if starts_with(rest, &[".", "key", "(", ")", "{"]) {
            found.extend(patterns(&rest[4..]));
        } else if ["=", "!"].iter().any(|sign| starts_with(rest, &[".", "key", "(", ")", sign, "="])) {
            found.push(&rest[6]);
        } else if token.text == "[" {
            let items = inside(rest);
            if reads_each_item(&tokens[..at], &rest[items.len() + 2..]) {
                found.extend(items.iter().filter(|(depth, _)| *depth == 0).map(|(_, item)| *item));
            }
        }
    }
    found.into_iter().filter_map(|token| Some((token.line, token.string().filter(|text| is_word(text))?))).collect()
}

fn add_properties(schema: &Value, names: &mut BTreeSet<String>) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| add_properties(item, names)),
        Value::Object(fields) => {
            if let Some(Value::Object(properties)) = fields.get("properties") {
                names.extend(properties.keys().cloned());
            }
            fields.values().for_each(|field| add_properties(field, names));
        }
        _ => {}
    }
}

/// The list's names under each `[heading]`.
fn listed() -> BTreeMap<String, Vec<String>> {
    let (mut sections, mut heading) = (BTreeMap::<String, Vec<String>>::new(), String::new());
    for line in read(LIST).lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(rest) => heading = rest.trim_end_matches(']').to_owned(),
            None => sections.entry(heading.clone()).or_default().extend(line.split_whitespace().map(str::to_owned)),
        }
    }
    sections
}

#[test]
fn every_field_that_is_read_is_in_a_schema() {
    let mut known: BTreeSet<String> = listed().into_values().flatten().collect();
    for group in GROUPS {
        let document = SHARED.cluster.api().fetch(&format!("/openapi/v3/{group}")).allowed();
        add_properties(&document["components"]["schemas"], &mut known);
    }
    let is_scanned = |source: &Source| source.module.first().is_some_and(|top| MODULES.contains(&top.as_str()));
    let (mut count, mut unknown) = (0, Vec::new());
    for source in source::library().into_iter().filter(is_scanned) {
        for (line, name) in field_names(&source.tokens) {
            count += 1;
            if !known.contains(name) {
                unknown.push(format!("{}:{line}: {name}", source.file));
            }
        }
    }
    assert!(count > 500, "the scan found only {count} names");
    assert!(
        unknown.is_empty(),
        "no schema has these fields:\n{}\nMend the spelling. If it is right, add the built-in API group to GROUPS in {}, \
         or else the name to its section of {LIST}.",
        unknown.join("\n"),
        file!()
    );
}

#[test]
fn the_listed_fields_of_custom_resources_are_in_upstreams_crds() {
    let Some(folder) = std::env::var_os("JOBGATE_TEST_CRDS") else {
        return eprintln!("NOT RUN: JOBGATE_TEST_CRDS is not set");
    };
    let mut by_group = BTreeMap::<String, BTreeSet<String>>::new();
    for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "yaml") {
            let crd = yaml(&std::fs::read_to_string(file).unwrap());
            add_properties(&crd, by_group.entry(text(&crd["spec"]["group"]).to_owned()).or_default());
        }
    }
    for (heading, names) in listed() {
        let Some(group) = heading.strip_prefix("CRD ") else { continue };
        let real = by_group.get(group).unwrap_or_else(|| panic!("JOBGATE_TEST_CRDS has no CRD of {group}"));
        let unknown: Vec<_> = names.iter().filter(|name| !real.contains(*name)).collect();
        assert!(unknown.is_empty(), "{LIST} has {unknown:?} under [{heading}], and no CRD of that group does");
    }
}

#[test]
fn the_scan_finds_each_way_to_name_a_field() {
    let code = r#"fn a() {
        a.get("one").each("two").get("a.b/c").text() == "value"; let b = "camelCase";
        match a.key() { "three" | "four" if b == "guard" => "body", "five" => { "block" } "six" => c("call"), _ => {} }
        ["seven"].map(|key| a.get(key)); for key in ["eight"] { a.text_at(key); } ["plain"].map(|word| say(word));
        a.key() == "nine"; } #[cfg(test)] mod tests { fn a() { b.get("test") } }
    "#;
    let tokens = Source::parse("src/a.rs", code).tokens;
    let found: BTreeSet<&str> = field_names(&tokens).into_iter().map(|(_, name)| name).collect();
    let expected = ["one", "two", "camelCase", "three", "four", "five", "six", "seven", "eight", "nine"];
    assert_eq!(found, expected.into());
}
