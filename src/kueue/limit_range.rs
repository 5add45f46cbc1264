//! Kueue applies a namespace's LimitRanges itself, and in another order than the API server.
//!
//! It fills in the default request before it looks at the container's limit. A pod that the API server would accept
//! then has a request above its limit, and Kueue never admits it.

use crate::api::{Quantity, pod_spec};
use crate::scheduling::Obstacle;
use crate::text::words::Plain;
use crate::workload::DefaultedPod;

pub(super) fn requests_above_limits<'a>(pod: &DefaultedPod<'a>) -> Vec<Obstacle<'a>> {
    let mut obstacles = Vec::new();
    for (&resource, default) in &pod.defaults.requests {
        for resources in pod_spec::containers(pod.set.pod).map(|container| container.get("resources")) {
            let at = resources.get("limits").get(resource);
            let Some(limit) = Quantity::read_resource(at) else { continue };
            if limit < *default && !resources.get("requests").get(resource).exists() {
                let name = Plain(resource);
                let problem = format!(
                    "the container's {name} limit is {limit}, and Kueue gives it a LimitRange's default request of {default}, so Kueue will not admit the job"
                );
                obstacles.push(Obstacle::new(at, problem, format!("set requests.{name} to {limit}")));
            }
        }
    }
    obstacles
}
