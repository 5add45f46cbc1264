//! The chart's values file as a `--config` file. This does what `jobgate.config` in the chart's `_helpers.tpl` does.

use serde_json::{Map, Value, json};

use super::SettingsError;
use super::spelling::{self, keys};
use crate::text::spelling::misspelt;
use crate::text::words::{Quoted, clipped};

/// The default of `trustedReconcilers`, here and in the chart.
pub(super) const KRUISE_MANAGER: &str = "system:serviceaccount:kruise-system:kruise-manager";

/// The top level of the chart's `values.schema.json`. None of them is a setting's key.
const KEYS: &[&str] = &[
    "affinity",
    "alerts",
    "config",
    "dashboard",
    "extraArgs",
    "fullnameOverride",
    "global",
    "hostMetrics",
    "hostNetwork",
    "image",
    "imagePullSecrets",
    "log",
    "networkPolicy",
    "nodeSelector",
    "podAnnotations",
    "podLabels",
    "ports",
    "priorityClassName",
    "reconciler",
    "watcher",
    "replicas",
    "resources",
    "service",
    "serviceMonitor",
    "shutdownDelaySeconds",
    "tls",
    "tolerations",
    "webhooks",
];

/// A values file does not name its release. These are the ones that the manual installs with.
const RELEASE: &str = "jobgate";
const RELEASE_NAMESPACE: &str = "jobgate-system";
const LONGEST_NAME: usize = 50;

/// Whether a file is values and not settings. One that has both kinds of key is neither.
pub(super) fn are_in(file: &Value) -> Result<bool, SettingsError> {
    let value = keys(file).find(|key| KEYS.contains(key));
    let setting = keys(file).find(|key| spelling::KEYS.contains(key));
    match (value, setting) {
        (Some(value), Some(setting)) => Err(SettingsError(format!(
            "{} is a chart value, and {} is a jobgate setting; in a values file, put the settings under \
                 \"config\"",
            Quoted(value),
            Quoted(setting)
        ))),
        (Some(_), None) => Ok(true),
        (None, Some(_)) => Ok(false),
        (None, None) => Ok(keys(file).any(|key| misspelt(key, ["config"]).is_some())),
    }
}

/// The config file that the chart renders from the text.
pub(super) fn render(text: &str) -> Result<Value, SettingsError> {
    // Helm reads YAML 1.1, where `yes` and `off` are booleans.
    let values: Value = serde_saphyr::from_str(text).map_err(|error| SettingsError(error.to_string()))?;
    spelling::known_keys(&values, "chart value", KEYS)?;
    let mut config = match &values["config"] {
        Value::Object(config) => config.clone(),
        Value::Null => Map::new(),
        _ => return Err(SettingsError("config is not a map of settings".to_owned())),
    };

    config.entry("trustedReconcilers").or_insert_with(|| json!([KRUISE_MANAGER]));
    let is_reconciling = values["reconciler"]["enabled"] == true;
    add_to_list(&mut config, "trustedReconcilers", is_reconciling.then(|| reconciler_account(&values)));
    add_to_list(&mut config, "excludedNamespaces", ["kube-system", RELEASE_NAMESPACE].map(str::to_owned));

    let mut config = Value::Object(config);
    restore_off(&mut config);
    config.get_mut("namespaces").and_then(Value::as_array_mut).into_iter().flatten().for_each(restore_off);
    Ok(config)
}

fn reconciler_account(values: &Value) -> String {
    let name = values["fullnameOverride"].as_str().filter(|name| !name.is_empty()).unwrap_or(RELEASE);
    let name = clipped(name, LONGEST_NAME);
    format!("system:serviceaccount:{RELEASE_NAMESPACE}:{}-reconciler", name.strip_suffix('-').unwrap_or(name))
}

/// To Helm, a null takes the chart's default away. What is no list is left for the settings to refuse.
fn add_to_list(config: &mut Map<String, Value>, key: &str, names: impl IntoIterator<Item = String>) {
    let list = config.entry(key).or_insert(Value::Null);
    if list.is_null() {
        *list = json!([]);
    }
    if let Value::Array(list) = list {
        list.extend(names.into_iter().map(Value::String));
    }
}

fn restore_off(level: &mut Value) {
    let rules = level.get_mut("rules").and_then(Value::as_object_mut);
    for mode in rules.into_iter().flat_map(Map::values_mut).filter(|mode| mode.as_bool() == Some(false)) {
        *mode = json!("off");
    }
}
