//! A module uses only those above it in `src/lib.rs`, and those above the "I/O" comment do none.

use crate::rig::read;
use crate::rig::source::{self, Token, declared_modules, inside};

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

/// Every path that is written, with its line. `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn paths(tokens: &[Token]) -> Vec<(usize, String)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let (line, mut path) = (tokens[at].line, tokens[at].text.clone());
        at += 1;
        let is_word = path.starts_with(char::is_alphabetic);
        while is_word && at + 1 < tokens.len() && tokens[at].text == "::" {
            if tokens[at + 1].text == "{" {
                let end = at + 2 + inside(&tokens[at + 1..]).len();
                let members = paths(&tokens[at + 2..end]);
                found.extend(members.into_iter().map(|(line, member)| (line, format!("{path}::{member}"))));
                at = end;
            } else {
                path = format!("{path}::{}", tokens[at + 1].text);
                at += 2;
            }
        }
        if is_word {
            found.push((line, path));
        }
    }
    found
}

fn is_under(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn faults(tokens: &[Token], below: &[&str], is_pure: bool) -> Vec<String> {
    let mut faults = Vec::new();
    for (line, path) in paths(tokens) {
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
fn modules_use_only_those_above_them_and_pure_ones_do_no_io() {
    let root = read("src/lib.rs");
    let io_line = 1 + root.lines().position(|line| line.starts_with("// I/O")).expect("the I/O comment in lib.rs");
    let tokens = source::tokens(&root);
    let modules = declared_modules(&tokens);
    let names: Vec<&str> = modules.iter().map(|module| module.text.as_str()).collect();
    assert!(modules[0].line < io_line && io_line < modules[modules.len() - 1].line, "{names:?}");

    let mut found = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        for source in source::module(&module.text) {
            let faults = faults(&source.tokens, &names[index + 1..], module.line < io_line);
            found.extend(faults.iter().map(|fault| format!("{}:{fault}", source.file)));
        }
    }
    assert!(found.is_empty(), "against the layers of src/lib.rs:\n{}", found.join("\n"));
}

#[test]
fn the_checker_finds_each_kind_of_fault_and_spares_its_twin() {
    let check = |code: &str, is_pure| faults(&source::tokens(code), &["cli"], is_pure);
    for (code, fault) in [
        ("use crate::cli::run;", "1: crate::cli::run points down the list"),
        ("use crate::{api::{a, b},\n cli};", "2: crate::cli points down the list"),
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
