//! The `preflight` settings: what jobgate cannot find out about the cluster, or may read only when told to.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::api::Quantity;
use crate::api::taints::Taint;
use crate::facts::Source;
use crate::facts::node_pool::NodePool;
use crate::text::words::Quoted;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Preflight {
    pub config_maps: bool,
    pub secrets: bool,
    pub node_pools: Vec<ConfiguredPool>,
    /// Whether the API server has the admission plugin of that name. Unset, it has on GKE, EKS and AKS.
    pub extended_resource_toleration: Option<bool>,
    /// The RuntimeClasses that the cluster exempts from Pod Security.
    pub exempt_runtime_classes: Vec<String>,
}

impl Preflight {
    pub(super) const KEYS: [&str; 5] =
        ["configMaps", "secrets", "nodePools", "extendedResourceToleration", "exemptRuntimeClasses"];

    /// Whether a server may read this kind.
    pub fn allows(&self, source: &Source) -> bool {
        match source.switch {
            None => true,
            Some("configMaps") => self.config_maps,
            Some("secrets") => self.secrets,
            Some(_) => false,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenPool")]
pub struct ConfiguredPool(pub NodePool);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenPool {
    name: Option<String>,
    labels: BTreeMap<String, Value>,
    taints: Vec<Taint>,
    allocatable: BTreeMap<String, Value>,
    max_nodes: Option<u32>,
}

/// People leave numbers unquoted, as in `cpu: 96`.
fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl TryFrom<WrittenPool> for ConfiguredPool {
    type Error = String;

    fn try_from(pool: WrittenPool) -> Result<Self, String> {
        let mut allocatable = Vec::new();
        for (resource, amount) in &pool.allocatable {
            let text = as_text(amount);
            let amount =
                Quantity::parse(&text).ok_or_else(|| format!("{} is not a quantity of {resource}", Quoted(&text)))?;
            allocatable.push((resource.as_str(), amount));
        }
        if let Some(taint) = pool.taints.iter().find(|taint| !taint.repels() && taint.effect != "PreferNoSchedule") {
            return Err(format!("{} is not NoSchedule, PreferNoSchedule or NoExecute", Quoted(&taint.effect)));
        }
        Ok(Self(NodePool {
            name: pool.name.unwrap_or_else(|| "a pool in preflight.nodePools".to_owned()),
            labels: pool.labels.iter().map(|(key, value)| (key.clone(), vec![as_text(value)])).collect(),
            taints: pool.taints.into_iter().filter(Taint::repels).collect(),
            allocatable: allocatable.into_iter().collect(),
            max_nodes: pool.max_nodes.map(i64::from),
        }))
    }
}
