//! No file depends on itself through other files. A re-exported name belongs to the file that defines it.

use std::collections::{BTreeMap, BTreeSet};

use crate::rig::source::{self, Source};

type Modules<'a> = BTreeMap<&'a [String], &'a Source>;
/// The files that each file uses.
type Uses<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// The file that defines what a path names. `None` for a module, and for another crate's item.
fn defining_file<'a>(modules: &Modules<'a>, mut here: &'a Source, path: &[String]) -> Option<&'a str> {
    for (index, part) in path.iter().enumerate() {
        let child = [here.module.as_slice(), std::slice::from_ref(part)].concat();
        if part == "crate" {
            here = modules[&here.module[..0]];
        } else if part == "super" {
            here = modules.get(here.module.split_last()?.1)?;
        } else if part == "self" {
            continue;
        } else if let Some(child) =
            modules.get(child.as_slice()).filter(|_| !is_function(here, part, &path[index + 1..]))
        {
            here = child;
        } else if let Some(import) =
            here.imports.iter().find(|import| import.name == *part && import.name != import.path.parts[0])
        {
            return defining_file(modules, here, &[&import.path.parts, &path[index + 1..]].concat());
        } else {
            return (index > 0).then_some(&here.file);
        }
    }
    None
}

/// A function may be re-exported under the name of its module, as in `pub use diagnose::diagnose`.
fn is_function(here: &Source, name: &str, rest: &[String]) -> bool {
    rest.is_empty() && here.imports.iter().any(|import| import.name == name && import.path.parts[0] != name)
}

fn uses(sources: &[Source]) -> Uses<'_> {
    let modules: Modules<'_> = sources.iter().map(|source| (source.module.as_slice(), source)).collect();
    let mut uses = Uses::new();
    for source in sources {
        let used = source.paths().into_iter().filter_map(|path| defining_file(&modules, source, &path.parts));
        uses.insert(&source.file, used.filter(|file| *file != source.file).collect());
    }
    uses
}

fn leads_to(uses: &Uses<'_>, start: &str, goal: &str) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(file) = next.pop() {
        if seen.insert(file) {
            next.extend(&uses[file]);
        }
    }
    seen.contains(goal)
}

/// Each use that is part of a cycle.
fn cycles(sources: &[Source]) -> Vec<String> {
    let uses = uses(sources);
    let mut found = Vec::new();
    for (file, used) in &uses {
        let leading_back = used.iter().filter(|other| leads_to(&uses, other, file));
        found.extend(leading_back.map(|other| format!("{file} uses {other}")));
    }
    found
}

fn cycles_among(files: &[(&str, &str)]) -> Vec<String> {
    let sources: Vec<Source> = files.iter().map(|(file, code)| Source::parse(&format!("src/{file}"), code)).collect();
    cycles(&sources)
}

#[test]
fn no_files_import_each_other() {
    let found = cycles(&source::library());
    assert!(found.is_empty(), "move what these share to a file of its own:\n{}", found.join("\n"));
}

#[test]
fn finds_a_cycle_through_a_reexport() {
    let found = cycles_among(&[("lib.rs", "pub use a::A;"), ("a.rs", "use crate::b::B;"), ("b.rs", "use super::A;")]);
    assert_eq!(found, ["src/a.rs uses src/b.rs", "src/b.rs uses src/a.rs"]);
}

#[test]
fn finds_a_parent_that_defines_what_its_child_imports() {
    let found = cycles_among(&[("lib.rs", "const N: u8 = 1; fn f() { a::g() }"), ("a.rs", "use super::N;")]);
    assert_eq!(found, ["src/a.rs uses src/lib.rs", "src/lib.rs uses src/a.rs"]);
}

#[test]
fn finds_a_longer_cycle_through_a_macro() {
    let in_a_macro = "use crate::a; fn f() { vec![a::N]; }";
    let files = [("lib.rs", ""), ("a.rs", "use crate::b::B;"), ("b.rs", "use crate::c::C;"), ("c.rs", in_a_macro)];
    assert_eq!(cycles_among(&files).len(), 3);
}

#[test]
fn accepts_a_parent_that_only_reexports_what_its_child_imports() {
    let files = [("lib.rs", "pub use a::A; fn f() { b::g() }"), ("a.rs", ""), ("b.rs", "use super::A;")];
    assert_eq!(cycles_among(&files), [""; 0]);
}

#[test]
fn accepts_a_cycle_that_only_tests_close() {
    let files = [("lib.rs", ""), ("a.rs", "use crate::b::B;"), ("b.rs", "#[cfg(test)] mod tests { use crate::a::A; }")];
    assert_eq!(cycles_among(&files), [""; 0]);
}
