//! A module uses only those above it in `src/lib.rs`, and those above the "I/O" comment do none.

use crate::rig::read;
use crate::rig::source::{self, Source};

/// Each is refused with everything below it.
const IMPURE_PATHS: [&str; 12] = [
    "kube::Api",
    "kube::Client",
    "kube::Config",
    "kube::api::Api",
    "kube::client",
    "kube::config",
    "kube::runtime",
    "std::fs",
    "std::net::TcpListener",
    "std::net::TcpStream",
    "std::net::ToSocketAddrs",
    "std::net::UdpSocket",
];

fn is_under(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn faults(source: &Source, below: &[&str], is_pure: bool) -> Vec<String> {
    let mut faults = Vec::new();
    let reexports = source.imports.iter().filter(|import| import.is_reexport).map(|import| import.path.clone());
    for written in source.paths().into_iter().chain(reexports) {
        let (line, path) = (written.line, written.parts.join("::"));
        if below.iter().any(|module| is_under(&path, &format!("crate::{module}"))) {
            faults.push(format!("{line}: {path} points down the list"));
        }
        let is_clock = path.ends_with("::now");
        let is_impure = is_clock || path.starts_with("tokio") || IMPURE_PATHS.iter().any(|io| is_under(&path, io));
        if is_pure && is_impure {
            faults.push(format!("{line}: {path} is I/O"));
        }
    }
    faults
}

#[test]
fn every_module_keeps_to_its_layer() {
    let root = read("src/lib.rs");
    let io_line = 1 + root.lines().position(|line| line.starts_with("// I/O")).expect("the I/O comment in lib.rs");
    let library = source::library();
    let modules = &library[0].children;
    let names: Vec<&str> = modules.iter().map(|module| module.text.as_str()).collect();
    assert!(modules[0].line < io_line && io_line < modules[modules.len() - 1].line, "{names:?}");

    let mut found = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        for source in library.iter().filter(|source| source.module.first() == Some(&module.text)) {
            let faults = faults(source, &names[index + 1..], module.line < io_line);
            found.extend(faults.iter().map(|fault| format!("{}:{fault}", source.file)));
        }
    }
    assert!(found.is_empty(), "against the layers of src/lib.rs:\n{}", found.join("\n"));
}

#[test]
fn the_checker_tells_each_fault_from_its_twin() {
    let check = |code: &str, is_pure| faults(&Source::parse("src/a.rs", code), &["cli"], is_pure);
    for (code, fault) in [
        ("use crate::cli::run;", "1: crate::cli::run points down the list"),
        ("use crate::{api::{a, b},\n cli};", "1: crate::cli points down the list"),
        (
            "#[cfg(test)] mod tests { fn a() {} } fn b() { crate::cli::run() }",
            "1: crate::cli::run points down the list",
        ),
        ("const A: char = '\"'; use std::{fmt, fs};", "1: std::fs is I/O"),
        ("use std::net::{IpAddr, TcpStream};", "1: std::net::TcpStream is I/O"),
        ("fn a(client: kube::Client) {}", "1: kube::Client is I/O"),
        ("fn a() { tokio::spawn(b) }", "1: tokio::spawn is I/O"),
        ("fn a() { Timestamp::now() }", "1: Timestamp::now is I/O"),
    ] {
        assert_eq!(check(code, true), [fault]);
    }
    for code in [
        "use crate::{api::cli, client};",
        "// crate::cli\nconst A: &str = r#\"\" crate::cli\"#;",
        "#[cfg(test)] mod tests { use crate::cli; use std::fs; }",
        "use kube::CustomResource; use std::net::IpAddr; fn a() { facts.now() }",
    ] {
        assert_eq!(check(code, true), [""; 0], "{code}");
    }
    assert_eq!(check("use std::fs;", false), [""; 0]);
}
