//! What a pod set asks of topology-aware scheduling, by its annotations.

use serde::Deserialize;

use crate::document::Field;
use crate::workload::PodSet;

pub const REQUIRED: &str = "kueue.x-k8s.io/podset-required-topology";
pub const PREFERRED: &str = "kueue.x-k8s.io/podset-preferred-topology";
pub const UNCONSTRAINED: &str = "kueue.x-k8s.io/podset-unconstrained-topology";
pub const SLICE_LEVEL: &str = "kueue.x-k8s.io/podset-slice-required-topology";
pub const SLICE_SIZE: &str = "kueue.x-k8s.io/podset-slice-size";
pub const SLICE_LAYERS: &str = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
pub const GROUP: &str = "kueue.x-k8s.io/podset-group-name";

pub fn annotation<'a>(set: PodSet<'a>, key: &'static str) -> Field<'a> {
    set.pod_metadata.get("annotations").get(key)
}

/// What a pod set asks of topology-aware scheduling.
pub struct TopologyRequest<'a> {
    /// The first annotation that asks for anything.
    pub any: Option<Field<'a>>,
    pub required: Option<Field<'a>>,
    preferred: Option<Field<'a>>,
    pub slices: Vec<Slice<'a>>,
}

/// The pods go in groups of `size`, each within one domain of `level`.
pub struct Slice<'a> {
    pub at: Field<'a>,
    pub level: String,
    pub size: i64,
}

impl<'a> TopologyRequest<'a> {
    pub fn read(set: PodSet<'a>) -> Self {
        let written = |key| annotation(set, key).present();
        let mut slices = Vec::new();
        if let Some(at) = written(SLICE_LEVEL) {
            slices.push(Slice {
                at,
                level: at.text().to_owned(),
                size: annotation(set, SLICE_SIZE).text().parse().unwrap_or(1),
            });
        }
        if let Some(at) = written(SLICE_LAYERS) {
            let layers: Vec<Layer> = serde_json::from_str(at.text()).unwrap_or_default();
            slices.extend(layers.into_iter().take(3).map(|layer| Slice {
                at,
                level: layer.topology,
                size: layer.size.into(),
            }));
        }
        let any = [REQUIRED, PREFERRED, UNCONSTRAINED, SLICE_LEVEL, SLICE_LAYERS].into_iter().find_map(written);
        Self { any, required: written(REQUIRED), preferred: written(PREFERRED), slices }
    }

    /// Each level that it names, and where.
    pub fn levels(&self) -> impl Iterator<Item = (Field<'a>, &str)> {
        let of_the_set = self.required.into_iter().chain(self.preferred).map(|at| (at, at.text()));
        of_the_set.chain(self.slices.iter().map(|slice| (slice.at, slice.level.as_str())))
    }
}

/// Kueue reads these with Go's JSON decoder, which takes capitals too.
#[derive(Deserialize)]
pub struct Layer {
    #[serde(alias = "Topology")]
    pub topology: String,
    #[serde(alias = "Size")]
    pub size: i32,
}
