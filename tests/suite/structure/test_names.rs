//! A test makes one claim, so that its name says what broke.

use std::path::Path;

use crate::rig::path;

/// The name of each function that follows a `#[test]` or a `#[tokio::test]`.
fn test_names(folder: &Path, names: &mut Vec<String>) {
    for entry in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if entry.is_dir() {
            test_names(&entry, names);
        } else if entry.extension().is_some_and(|extension| extension == "rs") {
            let code = std::fs::read_to_string(&entry).unwrap();
            let tests = ["#[test]\n", "#[tokio::test"].into_iter().flat_map(|mark| code.split(mark).skip(1));
            names.extend(tests.filter_map(|rest| Some(rest.split_once("fn ")?.1.split_once('(')?.0.to_owned())));
        }
    }
}

#[test]
fn no_test_is_named_for_two_claims() {
    let mut names = Vec::new();
    test_names(&path("src"), &mut names);
    test_names(&path("tests/suite"), &mut names);
    assert!(names.len() > 500, "the scan found only {} tests", names.len());
    names.retain(|name| name.contains("_and_"));
    assert!(names.is_empty(), "split these: {names:#?}");
}
