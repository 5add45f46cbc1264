//! Taints, and the tolerations that lift them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde_json::json;

use crate::document::{Edit, Field};
use crate::text::words::Plain;

/// How Kubernetes itself marks a cordoned node.
const CORDON: &str = "node.kubernetes.io/unschedulable";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: String,
}

impl Taint {
    /// Those of a list that keep pods away, and that will not pass by themselves.
    pub fn lasting(list: Field<'_>) -> Vec<Self> {
        list.items().map(Self::read).filter(|taint| taint.repels() && !taint.is_passing()).collect()
    }

    /// Those of a list that keep pods away for now. A cordon lasts until somebody lifts it.
    pub fn passing(list: Field<'_>) -> Vec<Self> {
        list.items()
            .map(Self::read)
            .filter(|taint| taint.repels() && taint.is_passing() && !taint.is_cordon())
            .collect()
    }

    fn read(taint: Field<'_>) -> Self {
        let [key, value, effect] = ["key", "value", "effect"].map(|key| taint.get(key).text().to_owned());
        Self { key, value, effect }
    }

    pub fn cordon() -> Self {
        Self { key: CORDON.to_owned(), value: String::new(), effect: "NoSchedule".to_owned() }
    }

    /// Adds a toleration for it to a pod's spec. It leaves out the value, which may say whose node this is.
    pub fn tolerating(&self, pod: Field<'_>) -> Edit {
        Edit::append_below(pod, &["tolerations"], json!({"key": self.key, "operator": "Exists", "effect": self.effect}))
    }

    pub fn is_cordon(&self) -> bool {
        self.key == CORDON
    }

    pub fn repels(&self) -> bool {
        matches!(self.effect.as_str(), "NoSchedule" | "NoExecute")
    }

    /// A node has it while it starts, ails or is being replaced.
    fn is_passing(&self) -> bool {
        const PREFIXES: [&str; 6] = [
            "node.kubernetes.io/",
            "node.cloudprovider.kubernetes.io/",
            "node.cluster.x-k8s.io/",
            "karpenter.sh/",
            "startup-taint.cluster-autoscaler.kubernetes.io/",
            "ToBeDeletedByClusterAutoscaler",
        ];
        PREFIXES.iter().any(|prefix| self.key.starts_with(prefix)) || self.key.ends_with("/agent-not-ready")
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", Plain(&self.key), Plain(&self.value), Plain(&self.effect))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Toleration<'a> {
    /// Empty for any key, as the effect is for any effect.
    key: Cow<'a, str>,
    effect: Cow<'a, str>,
    /// `None` for any value.
    value: Option<Cow<'a, str>>,
}

impl<'a> Toleration<'a> {
    /// One that compares numbers is taken to lift its taint.
    pub fn read(toleration: Field<'a>) -> Self {
        let is_exact = toleration.get("operator").text_or("Equal") == "Equal";
        let text = |key: &'static str| Cow::Borrowed(toleration.get(key).text());
        Self { key: text("key"), effect: text("effect"), value: is_exact.then(|| text("value")) }
    }

    pub fn for_key(key: &'a str, effect: &'a str) -> Self {
        Self { key: key.into(), effect: effect.into(), value: None }
    }

    pub fn borrowed(&self) -> Toleration<'_> {
        Toleration {
            key: (*self.key).into(),
            effect: (*self.effect).into(),
            value: self.value.as_deref().map(Cow::Borrowed),
        }
    }

    pub fn lifts(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && (self.effect.is_empty() || self.effect == taint.effect)
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
    }
}

impl Toleration<'static> {
    pub fn read_all(list: Field<'_>) -> Vec<Self> {
        let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        let keep = |Toleration { key, effect, value }| Self {
            key: owned(key),
            effect: owned(effect),
            value: value.map(owned),
        };
        list.items().map(Toleration::read).map(keep).collect()
    }
}
