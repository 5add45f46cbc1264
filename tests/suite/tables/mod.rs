//! Inputs on either side of a boundary, from the tables in `tests/fixtures/tables/`. Its README has the formats.
//!
//! A table states the outcome of each input. The words that go with it are pinned in a text file beside the table.

mod commands;
mod jobs;
mod states;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rig::{assert_current, read};

/// What came of the tries of a table.
#[derive(Default)]
struct Results {
    wrong: String,
    words: String,
}

fn assert_table<Claim: DeserializeOwned>(name: &str, try_out: impl Fn(&Claim, &mut Results)) {
    // The tables repeat their objects through aliases, far more often than the parser expects.
    let options = serde_saphyr::options! { budget: None };
    let table: Value =
        serde_saphyr::from_str_with_options(&read(&format!("tests/fixtures/tables/{name}.yaml")), options)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut results = Results::default();
    for entry in table.as_array().unwrap() {
        let claim = Claim::deserialize(entry).unwrap_or_else(|error| panic!("{}: {error}", entry["claim"]));
        results.words += &format!("# {}\n", entry["claim"].as_str().unwrap());
        try_out(&claim, &mut results);
    }
    assert!(results.wrong.is_empty(), "{}", results.wrong);
    assert_current(&format!("tests/fixtures/tables/{name}.txt"), &results.words);
}

fn list_of(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// One test for each table in a folder.
macro_rules! tables {
    ($folder:literal: $($name:ident),+ $(,)?) => {
        $(
            #[test]
            fn $name() {
                super::assert_table(concat!($folder, "/", stringify!($name)), Claim::try_out);
            }
        )+
    };
}
use tables;
