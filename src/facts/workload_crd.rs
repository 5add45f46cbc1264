//! The CRD of Kueue's Workload, whose limit on pod sets differs between releases.

use super::{Fact, Feed, Names, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

pub const NAME: &str = "workloads.kueue.x-k8s.io";

#[derive(PartialEq)]
pub struct WorkloadCrd {
    pub max_pod_sets: Option<usize>,
}

impl Fact for WorkloadCrd {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"),
        Feed::Watch,
        "To read how many pod sets a Workload can have",
    )
    .only(Names::Only(NAME));

    fn read(crd: Field<'_>) -> Self {
        let stored = crd.get("spec").get("versions").items().find(|version| version.get("storage").is_true());
        let path = ["schema", "openAPIV3Schema", "properties", "spec", "properties", "podSets", "maxItems"];
        let limit = stored.and_then(|version| path.into_iter().fold(version, Field::get).int());
        Self { max_pod_sets: limit.and_then(|limit| limit.try_into().ok()) }
    }
}
