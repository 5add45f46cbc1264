//! A case's devices and volumes, as the objects that drivers and controllers would have made.

use serde_json::{Value, json};

use super::case::{Case, Devices, Key, Node, Pod, Set, Volume};
use super::objects::label;

const RESOURCE: &str = "resource.k8s.io/v1";

fn driver(case: &Case) -> String {
    format!("{}.test", case.name)
}

pub fn given(case: &Case) -> Vec<Value> {
    let selectors = json!([{"cel": {"expression": format!("device.driver == '{}'", driver(case))}}]);
    let mut all = vec![
        json!({"apiVersion": RESOURCE, "kind": "DeviceClass", "metadata": {"name": case.name}, "spec": {"selectors": selectors}}),
    ];
    all.extend(case.nodes.iter().filter(|node| node.devices > 0).map(|node| slice(case, node)));
    for set in &case.sets {
        let metadata = json!({"name": set.name, "namespace": case.name});
        all.extend(set.devices.map(|devices| {
            json!({"apiVersion": RESOURCE, "kind": "ResourceClaimTemplate", "metadata": metadata, "spec": {"spec": claim_spec(case, devices)}})
        }));
        all.extend(set.volume.into_iter().flat_map(|volume| bound_volume(case, set, volume)));
    }
    all
}

/// The claims that the controller would make from the templates.
pub fn of_pods(case: &Case) -> Vec<Value> {
    let claim = |pod: Pod<'_>| {
        let (metadata, spec) =
            (json!({"name": pod.name(), "namespace": case.name}), claim_spec(case, pod.set.devices?));
        Some(json!({"apiVersion": RESOURCE, "kind": "ResourceClaim", "metadata": metadata, "spec": spec}))
    };
    case.pods().into_iter().filter_map(claim).collect()
}

/// Each two devices share a socket.
fn slice(case: &Case, node: &Node) -> Value {
    let device = |index| json!({"name": format!("d{index}"), "attributes": {"model": {"string": node.pool}, "socket": {"int": index / 2}}});
    let spec = json!({
        "driver": driver(case), "nodeName": node.name, "pool": {"name": node.name, "generation": 1, "resourceSliceCount": 1},
        "devices": (0..node.devices).map(device).collect::<Vec<_>>(),
    });
    json!({"apiVersion": RESOURCE, "kind": "ResourceSlice", "metadata": {"name": node.name}, "spec": spec})
}

fn claim_spec(case: &Case, devices: Devices) -> Value {
    let by_model =
        |model| json!({"cel": {"expression": format!("device.attributes['{}'].model == '{model}'", driver(case))}});
    let exactly = json!({"deviceClassName": case.name, "count": devices.count, "selectors": Vec::from_iter(devices.model.map(by_model))});
    let constraints =
        Vec::from_iter(devices.is_on_one_socket.then(|| json!({"matchAttribute": format!("{}/socket", driver(case))})));
    json!({"devices": {"requests": [{"name": "gpu", "exactly": exactly}], "constraints": constraints}})
}

fn bound_volume(case: &Case, set: &Set, volume: Volume) -> [Value; 2] {
    let name = format!("{}-{}", case.name, set.name);
    let modes = [if volume == Volume::ForOnePod { "ReadWriteOncePod" } else { "ReadWriteMany" }];
    let mut spec = json!({"accessModes": modes, "capacity": {"storage": "1Gi"}, "csi": {"driver": "disk.test", "volumeHandle": name}});
    let place = match volume {
        Volume::InZone(zone) => Some((Key::Zone, format!("z{zone}"))),
        Volume::OnTheFirstNode => Some((Key::Host, case.nodes[0].name.clone())),
        Volume::ForOnePod => None,
    };
    if let Some((key, value)) = place {
        let term = json!({"matchExpressions": [{"key": label(case, key), "operator": "In", "values": [value]}]});
        spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": [term]}});
    }
    let metadata =
        json!({"name": set.name, "namespace": case.name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}});
    let request = json!({"accessModes": modes, "storageClassName": "", "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}});
    [
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}),
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": request}),
    ]
}
