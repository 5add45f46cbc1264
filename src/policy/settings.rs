//! The `--config` file.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::preflight::Preflight;
use super::{Mode, Rule};
use crate::api::SignedDuration;
use crate::text::format::{DNS_LABEL, OBJECT_NAME};
use crate::text::words::{Quoted, nearest};

/// Rule modes and the other settings of the `--config` file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    rules: Modes,
    namespaces: Vec<NamespaceModes>,
    trusted_reconcilers: Vec<String>,
    /// Where the webhooks are not called, and so where the reconciler runs no job.
    excluded_namespaces: Vec<String>,
    pub(crate) job_set_feature_gates: JobSetFeatureGates,
    pub(crate) debug_policy: DebugPolicy,
    pub(crate) preflight: Preflight,
    node_heartbeat_seconds: u32,
    /// What Kruise's manager holds while it runs.
    pub(crate) kruise_lease: LeaseName,
}

/// Written `NAMESPACE/NAME`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct LeaseName {
    pub namespace: String,
    pub name: String,
}

impl TryFrom<String> for LeaseName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once('/') {
            Some((namespace, name)) if (DNS_LABEL.accepts)(namespace) && (OBJECT_NAME.accepts)(name) => {
                Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
            }
            _ => Err(format!("{} is not NAMESPACE/NAME, such as kruise-system/kruise-manager", Quoted(&text))),
        }
    }
}

impl fmt::Display for LeaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Modes by rule id, or by a prefix that ends in `*`.
type Modes = BTreeMap<String, Mode>;

#[derive(Clone, Debug, Deserialize)]
struct NamespaceModes {
    names: Vec<String>,
    rules: Modes,
}

/// jobgate cannot see JobSet's gates, so one that the file does not name is unknown.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct JobSetFeatureGates {
    pub in_place_restart: Option<bool>,
    pub restart_job: Option<bool>,
    pub elastic_job_set: Option<bool>,
    suspended_job_resource_mutation: Option<bool>,
}

impl JobSetFeatureGates {
    /// A file that names every older gate and not this one describes a JobSet release that does not have it.
    pub fn resource_mutation(self) -> Option<bool> {
        let names_the_rest =
            [self.in_place_restart, self.restart_job, self.elastic_job_set].iter().all(Option::is_some);
        self.suspended_job_resource_mutation.or(names_the_rest.then_some(false))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DebugPolicy {
    pub allowed_images: Vec<String>,
    pub deny_privileged: bool,
    pub max_per_pod: Option<usize>,
    pub exempt_groups: Vec<String>,
}

/// Why a config file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(String);

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Modes::new(),
            namespaces: Vec::new(),
            trusted_reconcilers: vec!["system:serviceaccount:kruise-system:kruise-manager".to_owned()],
            excluded_namespaces: vec!["kube-system".to_owned()],
            job_set_feature_gates: JobSetFeatureGates::default(),
            debug_policy: DebugPolicy::default(),
            preflight: Preflight::default(),
            node_heartbeat_seconds: 900,
            kruise_lease: LeaseName { namespace: "kruise-system".to_owned(), name: "kruise-manager".to_owned() },
        }
    }
}

impl Settings {
    /// [`Self::from_yaml`], given the rules that there are.
    pub(crate) fn read(text: &str, rules: &[&Rule]) -> Result<Self, SettingsError> {
        // Without this, the mode `off` is YAML 1.1's `false`.
        let options = serde_saphyr::options! { strict_booleans: true };
        let mut tree: Value =
            serde_saphyr::from_str_with_options(text, options).map_err(|error| SettingsError(error.to_string()))?;
        remove_nulls(&mut tree);
        check_names(&tree, rules)?;
        let Some(tree) = Some(tree).filter(|tree| !tree.is_null()) else { return Ok(Self::default()) };
        let settings: Self =
            serde_path_to_error::deserialize(tree).map_err(|error| SettingsError(error.to_string()))?;
        settings.refuse_wildcards().map(|()| settings)
    }

    /// Only rule ids take a `*`. Anywhere else it would match nothing, and nobody would be told.
    fn refuse_wildcards(&self) -> Result<(), SettingsError> {
        let (policy, exact) = (&self.debug_policy, "list each name in full");
        let namespaces = self.namespaces.iter().map(|entry| ("namespaces.names", &entry.names, exact));
        let others = [
            ("trustedReconcilers", &self.trusted_reconcilers, exact),
            ("excludedNamespaces", &self.excluded_namespaces, exact),
            ("debugPolicy.exemptGroups", &policy.exempt_groups, exact),
            ("debugPolicy.allowedImages", &policy.allowed_images, "an entry is a prefix already, so leave the * out"),
        ];
        namespaces.chain(others).try_for_each(|(key, names, fix)| match names.iter().find(|name| name.contains('*')) {
            Some(name) => Err(SettingsError(format!("{key} takes no wildcard, but has {}; {fix}", Quoted(name)))),
            None => Ok(()),
        })
    }

    /// The longest pattern wins, and a namespace's patterns come before the global ones.
    pub(crate) fn mode(&self, rule: &Rule, namespace: &str) -> Mode {
        let overrides = self.namespaces.iter().filter(|entry| entry.names.iter().any(|name| name == namespace));
        std::iter::once(&self.rules).chain(overrides.map(|entry| &entry.rules)).fold(rule.mode, |mode, modes| {
            // An optional rule is turned on by its id alone, so that `"*": warn` adds no rule.
            let is_dormant = rule.mode == Mode::Off && mode == Mode::Off;
            let by_prefix = modes.iter().filter(|(pattern, _)| !is_dormant && covers(pattern, rule));
            let longest = by_prefix.max_by_key(|(pattern, _)| pattern.len()).map(|(_, mode)| mode);
            modes.get(rule.id).or(longest).copied().unwrap_or(mode)
        })
    }

    pub(crate) fn trusts(&self, username: &str) -> bool {
        self.trusted_reconcilers.iter().any(|trusted| trusted == username)
    }

    pub(crate) fn excludes(&self, namespace: &str) -> bool {
        self.excluded_namespaces.iter().any(|excluded| excluded == namespace)
    }

    pub(crate) fn max_heartbeat_age(&self) -> SignedDuration {
        SignedDuration::from_secs(self.node_heartbeat_seconds.into())
    }
}

fn covers(pattern: &str, rule: &Rule) -> bool {
    pattern.strip_suffix('*').map_or(pattern == rule.id, |prefix| rule.id.starts_with(prefix))
}

/// A key with nothing after it means its default.
fn remove_nulls(tree: &mut Value) {
    if let Value::Object(fields) = tree {
        fields.retain(|_, value| !value.is_null());
        fields.values_mut().for_each(remove_nulls);
    }
}

fn check_names(tree: &Value, rules: &[&Rule]) -> Result<(), SettingsError> {
    let top = [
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
    known_keys(tree, "key", &top)?;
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
        known_keys(entry, "namespaces key", &["names", "rules"])?;
        known_rules(&entry["rules"], rules)
    })
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
}

fn known_keys(object: &Value, noun: &str, known: &[&str]) -> Result<(), SettingsError> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::jobset::JOBSET_COUNTS;
    use crate::rules::jobset::update::JOBSET_IMMUTABLE;
    use crate::rules::kueue::KUEUE_QUEUE_REQUIRED;

    #[test]
    fn the_most_specific_pattern_wins() {
        let text = "rules: {'*': audit, jobset/*: off, jobset/counts: enforce}\nnamespaces: [{names: [lab], rules: {'*': warn}}]";
        let settings = Settings::from_yaml(text).unwrap();
        assert_eq!(settings.mode(&JOBSET_COUNTS, "prod"), Mode::Enforce);
        assert_eq!(settings.mode(&JOBSET_IMMUTABLE, "prod"), Mode::Off);
        assert_eq!(settings.mode(&JOBSET_COUNTS, "lab"), Mode::Warn);
        assert_eq!(settings.mode(&KUEUE_QUEUE_REQUIRED, "lab"), Mode::Off);
    }

    #[test]
    fn an_empty_file_or_key_means_the_default() {
        for text in ["", "# nothing\n", "rules:\ndebugPolicy:\n", "\u{feff}rules: {}\r\n"] {
            assert!(Settings::from_yaml(text).unwrap().trusts("system:serviceaccount:kruise-system:kruise-manager"));
        }
    }

    #[test]
    fn a_mistake_names_the_nearest_valid_name() {
        for (text, expected) in [
            ("rule: {}", "\"rules\""),
            ("rules: {jobset/imutable: warn}", "\"jobset/immutable\""),
            ("rules: {job/restart: warn}", "\"job/restart-policy\""),
            ("rules: {kueu/*: warn}", "\"kueue/*\""),
            ("namespaces: [{names: [a], rule: {}}]", "\"rules\""),
            ("jobSetFeatureGates: {inPlaceRestart: true}", "\"InPlaceRestart\""),
            ("rules: {jobset/*: deny}", "rules.jobset/*: unknown variant `deny`, expected one of `enforce`"),
        ] {
            let error = Settings::from_yaml(text).unwrap_err().to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }

    #[test]
    fn kruises_lease_is_a_namespace_and_a_name() {
        let read = |text: &str| Settings::from_yaml(text).map(|settings| settings.kruise_lease.to_string());
        assert_eq!(read("").unwrap(), "kruise-system/kruise-manager");
        assert_eq!(read("kruiseLease: addons/kruise.io").unwrap(), "addons/kruise.io");
        for wrong in ["kruise-manager", "/a", "a/", "a/b/c", "a/b*"] {
            let error = read(&format!("kruiseLease: {wrong}")).unwrap_err().to_string();
            assert!(error.starts_with("kruiseLease: ") && error.contains("NAMESPACE/NAME"), "{error}");
        }
    }

    #[test]
    fn a_wildcard_that_would_match_nothing_is_an_error() {
        for (text, key) in [
            ("namespaces: [{names: [team-*], rules: {}}]", "namespaces.names"),
            ("trustedReconcilers: ['system:serviceaccount:ops:*']", "trustedReconcilers"),
            ("excludedNamespaces: [kube-*]", "excludedNamespaces"),
            ("debugPolicy: {exemptGroups: ['*']}", "debugPolicy.exemptGroups"),
            ("debugPolicy: {allowedImages: [registry.example/*]}", "debugPolicy.allowedImages"),
        ] {
            let error = Settings::from_yaml(text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{key} takes no wildcard")), "{text}: {error}");
        }
    }
}
