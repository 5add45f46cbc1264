//! Refusing a config file's unknown keys and rule ids, each with the nearest valid one.

use serde_json::Value;

use super::SettingsError;
use super::namespaces::Entry;
use super::preflight::Preflight;
use super::rule_modes::covers;
use crate::finding::Rule;
use crate::text::spelling::nearest;
use crate::text::words::Quoted;

/// Those at the top of the file.
pub(super) const KEYS: &[&str] = &[
    "rules",
    "namespaces",
    "trustedReconcilers",
    "excludedNamespaces",
    "jobSetFeatureGates",
    "debugPolicy",
    "nodeHeartbeatSeconds",
    "kruiseLease",
    "preflight",
];

pub(super) fn check(tree: &Value, rules: &[&Rule]) -> Result<(), SettingsError> {
    known_keys(tree, "key", KEYS)?;
    known_keys(
        &tree["jobSetFeatureGates"],
        "feature gate",
        &["InPlaceRestart", "RestartJob", "ElasticJobSet", "SuspendedJobResourceMutation"],
    )?;
    known_keys(
        &tree["debugPolicy"],
        "debugPolicy key",
        &["allowedImages", "denyPrivileged", "maxPerPod", "exemptGroups"],
    )?;
    known_keys(&tree["preflight"], "preflight key", &Preflight::KEYS)?;
    known_rules(&tree["rules"], rules)?;
    tree["namespaces"].as_array().into_iter().flatten().try_for_each(|entry| {
        known_keys(entry, "namespaces key", &Entry::KEYS)?;
        known_rules(&entry["rules"], rules)
    })
}

pub(super) fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
}

pub(super) fn known_keys(object: &Value, noun: &str, known: &[&str]) -> Result<(), SettingsError> {
    keys(object).find(|key| !known.contains(key)).map_or(Ok(()), |key| Err(unknown(noun, key, known.iter().copied())))
}

fn known_rules(modes: &Value, rules: &[&Rule]) -> Result<(), SettingsError> {
    let Some(pattern) = keys(modes).find(|pattern| !rules.iter().any(|rule| covers(pattern, rule))) else {
        return Ok(());
    };
    let families = rules.iter().filter_map(|rule| rule.id.split_once('/')).map(|(family, _)| format!("{family}/*"));
    let names: Vec<String> = families.chain(rules.iter().map(|rule| rule.id.to_owned())).collect();
    Err(unknown("rule", pattern, names.iter().map(String::as_str)))
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> SettingsError {
    let completed = nearest(name, known.clone().filter(|known| known.starts_with(name)));
    let meant = completed.or_else(|| nearest(name, known)).map_or("", |(meant, _)| meant);
    SettingsError(format!("unknown {noun} {}; the nearest valid one is \"{meant}\"", Quoted(name)))
}
