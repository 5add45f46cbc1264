//! The chart's rights and their page in the manual, generated from the declarations.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{ALL, Feed, Names, Reader, Source};

/// One for each kind, with the verbs and the reasons of every fact that comes from it.
fn grants() -> Vec<(Source, Vec<&'static str>, Vec<&'static str>)> {
    let mut sources: Vec<Source> =
        ALL.iter().map(|declaration| declaration.source).filter(|source| source.reader == Reader::Rules).collect();
    sources.sort_by_key(|source| (source.kind.group, source.kind.plural));
    let grant = |of_one_kind: &[Source]| {
        let verbs: BTreeSet<&str> = of_one_kind.iter().flat_map(verbs).copied().collect();
        (of_one_kind[0], verbs.into_iter().collect(), of_one_kind.iter().map(|source| source.why).collect())
    };
    sources.chunk_by(|one, other| one.kind == other.kind).map(grant).collect()
}

fn verbs(source: &Source) -> &'static [&'static str] {
    match source.feed {
        // `get` confirms that what a watch lacks is absent.
        Feed::Watch | Feed::WatchMetadata => &["get", "list", "watch"],
        Feed::ListOnRequest => &["list"],
        Feed::GetOnRequest => &["get"],
    }
}

fn rule(source: &Source, verbs: &[&str]) -> String {
    let names = match source.names {
        Names::All => String::new(),
        Names::Only(name) => format!(" resourceNames: [{name}],"),
        Names::KruiseLease => " resourceNames: [{{ include \"jobgate.kruiseLeaseName\" . }}],".to_owned(),
    };
    let (group, plural, verbs) = (source.kind.group, source.kind.plural, verbs.join(", "));
    format!("- {{apiGroups: [\"{group}\"], resources: [{plural}],{names} verbs: [{verbs}]}}")
}

/// Whole lines of a template, which grant nothing until the kind's setting is on.
pub fn switched_rule(source: &Source, verbs: &[&str]) -> String {
    let rule = rule(source, verbs);
    match source.switch {
        Some(key) => format!("{{{{- if (.Values.config.preflight).{key} }}}}\n{rule}\n{{{{- end }}}}\n"),
        None => rule + "\n",
    }
}

fn chart_rules() -> String {
    let mut text = "{{- /* Generated from src/facts/ by `UPDATE_GENERATED=1 cargo test`. */ -}}\n".to_owned();
    text += "{{- define \"jobgate.factRules\" -}}\n";
    for (source, verbs, _) in grants() {
        text += &switched_rule(&source, &verbs);
    }
    text + "{{- end -}}\n\n{{- define \"jobgate.readerRules\" -}}\n" + &reader_rules() + "{{- end -}}\n"
}

/// A binding of this role holds in every namespace, so it has no namespaced kind. Commands do not watch.
fn reader_rules() -> String {
    let mut text = String::new();
    for (source, mut verbs, _) in grants().into_iter().filter(|(source, ..)| !source.kind.is_namespaced) {
        verbs.retain(|verb| *verb != "watch");
        writeln!(text, "{}", rule(&source, &verbs)).unwrap();
    }
    text
}

fn manual_rows() -> String {
    let mut text = String::new();
    for (source, verbs, reasons) in grants() {
        let resource = match source.names {
            Names::All => format!("`{}`", source.kind.plural),
            Names::Only(name) => format!("The {} `{name}`", source.kind.name),
            Names::KruiseLease => "The Lease that `config.kruiseLease` names".to_owned(),
        };
        let condition =
            source.switch.map(|key| format!(", only if `config.preflight.{key}` is true")).unwrap_or_default();
        writeln!(text, "| {resource}{condition} | {} | {} |", verbs.join(", "), reasons.join(". ")).unwrap();
    }
    text
}

/// Compares a committed file with what `generate` makes of it.
pub fn assert_current(relative: &str, generate: impl Fn(&str) -> String) {
    let path = format!("{}/{relative}", env!("CARGO_MANIFEST_DIR"));
    let committed = std::fs::read_to_string(&path).unwrap_or_default();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        return std::fs::write(path, generate(&committed)).unwrap();
    }
    assert!(committed == generate(&committed), "{relative} is out of date; run the test with UPDATE_GENERATED=1");
}

#[test]
fn the_chart_has_the_rights_that_the_facts_need() {
    assert_current("charts/jobgate/templates/_fact-rules.tpl", |_| chart_rules());
}

#[test]
fn the_manual_has_the_rights_that_the_facts_need() {
    assert_current("docs/permissions.md", |page| {
        let (before, table) = page.split_once("|---|---|---|\n").unwrap();
        format!("{before}|---|---|---|\n{}\n{}", manual_rows(), table.split_once("\n\n").unwrap().1)
    });
}
