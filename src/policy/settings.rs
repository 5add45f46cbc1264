//! The `--config` file.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::error::SettingsError;
use super::preflight::Preflight;
use super::rule_modes::RuleModes;
use super::values::KRUISE_MANAGER;
use super::{namespaces, spelling, values};
use crate::api::SignedDuration;
use crate::finding::Rule;
use crate::text::format::{DNS_LABEL, OBJECT_NAME};
use crate::text::words::Quoted;

/// Rule modes and the other settings of the `--config` file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub(super) rules: RuleModes,
    pub(super) namespaces: Vec<namespaces::Entry>,
    trusted_reconcilers: BTreeSet<String>,
    /// Where the webhooks are not called, and so where the reconciler runs no job.
    excluded_namespaces: BTreeSet<String>,
    pub(crate) job_set_feature_gates: JobSetFeatureGates,
    pub(crate) debug_policy: DebugPolicy,
    pub(crate) preflight: Preflight,
    node_heartbeat_seconds: u32,
    /// What Kruise's manager holds while it runs.
    pub(crate) kruise_lease: LeaseName,
}

/// Written `NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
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

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: RuleModes::default(),
            namespaces: Vec::new(),
            trusted_reconcilers: [KRUISE_MANAGER.to_owned()].into(),
            excluded_namespaces: ["kube-system".to_owned()].into(),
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
        if values::are_in(&tree)? {
            tree = values::render(text)?;
            remove_nulls(&mut tree);
        }
        spelling::check(&tree, rules)?;
        let Some(tree) = Some(tree).filter(|tree| !tree.is_null()) else { return Ok(Self::default()) };
        let settings: Self =
            serde_path_to_error::deserialize(tree).map_err(|error| SettingsError(error.to_string()))?;
        settings.refuse_wildcards().map(|()| settings)
    }

    /// Only rule ids and the names in `namespaces` take a `*`. Anywhere else it would match nothing, and nobody would be told.
    fn refuse_wildcards(&self) -> Result<(), SettingsError> {
        let (policy, exact) = (&self.debug_policy, "list each name in full");
        refuse_wildcard("trustedReconcilers", &self.trusted_reconcilers, exact)?;
        refuse_wildcard("excludedNamespaces", &self.excluded_namespaces, exact)?;
        refuse_wildcard("debugPolicy.exemptGroups", &policy.exempt_groups, exact)?;
        refuse_wildcard(
            "debugPolicy.allowedImages",
            &policy.allowed_images,
            "each entry is already a prefix, so remove the *",
        )
    }

    /// For a reload: puts back what a running process cannot change, and returns the keys that differed.
    ///
    /// The chart renders these into webhooks or RBAC, which must agree with the process, and the last two start watches.
    pub(crate) fn keep_fixed_keys_of(&mut self, running: &Self) -> Vec<&'static str> {
        let changes = [
            ("excludedNamespaces", put_back(&mut self.excluded_namespaces, &running.excluded_namespaces)),
            ("trustedReconcilers", put_back(&mut self.trusted_reconcilers, &running.trusted_reconcilers)),
            ("kruiseLease", put_back(&mut self.kruise_lease, &running.kruise_lease)),
            ("preflight.configMaps", put_back(&mut self.preflight.config_maps, &running.preflight.config_maps)),
            ("preflight.secrets", put_back(&mut self.preflight.secrets, &running.preflight.secrets)),
        ];
        changes.into_iter().filter(|(_, differed)| *differed).map(|(key, _)| key).collect()
    }

    pub(crate) fn trusts(&self, username: &str) -> bool {
        self.trusted_reconcilers.contains(username)
    }

    pub(crate) fn excludes(&self, namespace: &str) -> bool {
        self.excluded_namespaces.contains(namespace)
    }

    pub(crate) fn max_heartbeat_age(&self) -> SignedDuration {
        SignedDuration::from_secs(self.node_heartbeat_seconds.into())
    }
}

fn refuse_wildcard<'a>(key: &str, names: impl IntoIterator<Item = &'a String>, fix: &str) -> Result<(), SettingsError> {
    match names.into_iter().find(|name| name.contains('*')) {
        Some(name) => Err(SettingsError(format!("{key} does not allow wildcards, but has {}; {fix}", Quoted(name)))),
        None => Ok(()),
    }
}

/// Returns whether it differed.
fn put_back<T: Clone + PartialEq>(setting: &mut T, running: &T) -> bool {
    std::mem::replace(setting, running.clone()) != *running
}

/// A key with nothing after it means its default.
fn remove_nulls(tree: &mut Value) {
    if let Value::Object(fields) = tree {
        fields.retain(|_, value| !value.is_null());
        fields.values_mut().for_each(remove_nulls);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reordered_fixed_key_needs_no_restart() {
        let running = Settings::from_yaml("excludedNamespaces: [a, b]").unwrap();
        let mut reordered = Settings::from_yaml("{excludedNamespaces: [b, a], nodeHeartbeatSeconds: 5}").unwrap();
        assert_eq!(reordered.keep_fixed_keys_of(&running), [""; 0]);
        assert_eq!(reordered.node_heartbeat_seconds, 5);
    }

    #[test]
    fn a_reload_holds_back_each_fixed_key_by_name() {
        let running = Settings::from_yaml("excludedNamespaces: [a, b]").unwrap();
        let text = "{trustedReconcilers: [], kruiseLease: a/b, preflight: {configMaps: true, secrets: true}}";
        let mut changed = Settings::from_yaml(text).unwrap();
        assert_eq!(
            changed.keep_fixed_keys_of(&running),
            ["excludedNamespaces", "trustedReconcilers", "kruiseLease", "preflight.configMaps", "preflight.secrets"]
        );
        assert_eq!(format!("{changed:?}"), format!("{running:?}"));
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
    fn kruises_lease_is_named_with_its_namespace() {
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
            ("trustedReconcilers: ['system:serviceaccount:ops:*']", "trustedReconcilers"),
            ("excludedNamespaces: [kube-*]", "excludedNamespaces"),
            ("debugPolicy: {exemptGroups: ['*']}", "debugPolicy.exemptGroups"),
            ("debugPolicy: {allowedImages: [registry.example/*]}", "debugPolicy.allowedImages"),
        ] {
            let error = Settings::from_yaml(text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{key} does not allow wildcards")), "{text}: {error}");
        }
    }
}
