//! The variables that a container gets without asking for them.

use super::model::PodSet;
use super::properties::Label;
use crate::api::marker;

pub const INDEX_VARIABLE: &str = "JOB_COMPLETION_INDEX";
pub const OWNER_MARKERS: [&str; 3] = [marker::OWNER_KIND, marker::OWNER_NAME, marker::OWNER_UID];

/// Whether the Job controller, the set's operator or jobgate sets it.
pub fn is_added(name: &str, set: PodSet<'_>) -> bool {
    (name == INDEX_VARIABLE && set.is_indexed)
        || set.workload.kind.added_variable(name).is_some()
        || OWNER_MARKERS.contains(&name)
        || marker::FROM_LABELS.iter().any(|(marker, key)| *marker == name && set.label(key) != Label::Absent)
}

/// Whether the kubelet may set it for a Service. With no `set`, the container may be in any pod.
pub fn may_be_a_service_link(name: &str, set: Option<PodSet<'_>>) -> bool {
    let is_of_a_service = name.ends_with("_SERVICE_HOST") || name.ends_with("_PORT") || name.contains("_PORT_");
    let has_links = set.is_none_or(|set| set.pod.get("enableServiceLinks").bool() != Some(false));
    is_of_a_service && (has_links || name.starts_with("KUBERNETES_"))
}
