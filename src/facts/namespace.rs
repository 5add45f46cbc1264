//! Namespaces' labels, and what their annotations have admission plugins add to a pod.

use super::{Fact, Feed, Source};
use crate::api::Labels;
use crate::api::helpers::mesh_of_namespace;
use crate::api::kinds::Kind;
use crate::api::taints::Toleration;
use crate::document::{Document, Field};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The PodTolerationRestriction plugin adds these to every pod.
const DEFAULT_TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/defaultTolerations";
const OPENSHIFT_USERS: &str = "openshift.io/sa.scc.uid-range";

#[derive(Default, PartialEq)]
pub struct Namespace {
    pub labels: Labels,
    pub default_tolerations: Vec<Toleration<'static>>,
    /// OpenShift's SecurityContextConstraints fill in a pod's security settings before Pod Security looks at them.
    pub has_security_defaults: bool,
    /// The service mesh that adds its proxy to the pods.
    pub mesh: Option<&'static str>,
}

impl Fact for Namespace {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("", "v1", "Namespace", "namespaces"),
        Feed::WatchMetadata,
        "To read the Pod Security level, and the labels that a queue selects on",
    );

    fn read(namespace: Field<'_>) -> Self {
        let metadata = namespace.get("metadata");
        let own = metadata.get("labels").fields().map(|label| (label.key(), label.text()));
        // The API server adds this one, and a manifest leaves it out.
        let name = (NAME_LABEL, metadata.get("name").text());
        let annotations = metadata.get("annotations");
        let tolerations = Document::parse(annotations.get(DEFAULT_TOLERATIONS).text().as_bytes());
        Self {
            labels: Labels::from_pairs(own.filter(|(key, _)| *key != NAME_LABEL).chain([name])),
            default_tolerations: tolerations.map(|list| Toleration::read_all(list.root())).unwrap_or_default(),
            has_security_defaults: annotations.get(OPENSHIFT_USERS).exists(),
            mesh: mesh_of_namespace(metadata),
        }
    }
}
