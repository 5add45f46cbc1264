//! Nodes that do not exist yet and could: Karpenter's NodePools, and the pools of the config file.

use std::collections::BTreeMap;

use super::{Fact, Feed, Source};
use crate::api::Amounts;
use crate::api::kinds::Kind;
use crate::api::providers::{KARPENTER_POOL, unaliased};
use crate::api::taints::Taint;
use crate::document::Field;

#[derive(Clone, Debug, PartialEq)]
pub struct NodePool {
    pub name: String,
    /// The values that each key may get. An empty list stands for any.
    pub labels: BTreeMap<String, Vec<String>>,
    pub taints: Vec<Taint>,
    /// Empty if a node can be of any size.
    pub allocatable: Amounts,
    pub max_nodes: Option<i64>,
}

impl NodePool {
    /// The values that a node of the pool may have for a label, or `None` if it will not have the label.
    pub fn label_values(&self, key: &str) -> Option<&[String]> {
        // What a kubelet or a cloud puts on a node, whatever the pool says.
        const FILLED_IN: [&str; 7] =
            ["kubernetes.io", "k8s.io", "k8s.aws", "karpenter.", "amazonaws.com", "azure.com", "google.com"];
        let meant = unaliased(key);
        let domain = meant.split_once('/').map_or("", |(domain, _)| domain);
        let is_filled_in = FILLED_IN.iter().any(|known| domain.contains(known));
        self.labels.get(key).or(self.labels.get(meant)).map(Vec::as_slice).or(is_filled_in.then_some(&[]))
    }
}

impl Fact for NodePool {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("karpenter.sh", "v1", "NodePool", "nodepools").also_in(&["v1beta1"]),
        Feed::Watch,
        "To count the nodes that Karpenter could add",
    );

    /// A pool may overshoot its limits, so they bound nothing here.
    fn read(pool: Field<'_>) -> Self {
        let (name, template) = (pool.get("metadata").get("name").text(), pool.get("spec").get("template"));
        let mut labels = BTreeMap::from([(KARPENTER_POOL.to_owned(), vec![name.to_owned()])]);
        for requirement in template.get("spec").get("requirements").items() {
            let listed = requirement.get("values").items().filter(|_| requirement.get("operator").text() == "In");
            labels.insert(
                unaliased(requirement.get("key").text()).to_owned(),
                listed.map(|value| value.text().to_owned()).collect(),
            );
        }
        for label in template.get("metadata").get("labels").fields() {
            labels.insert(label.key().to_owned(), vec![label.text().to_owned()]);
        }
        let taints = Taint::lasting(template.get("spec").get("taints"));
        Self { name: name.to_owned(), labels, taints, allocatable: Amounts::default(), max_nodes: None }
    }
}
