//! What the server holds, and what a review costs, in a cluster with many devices and volumes.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::rig::answer::review;
use common::rig::cluster::Cluster;
use common::rig::objects::jobset_of;
use common::rig::tls::Connection;
use common::rig::{items, text};
use common::{cpu_time, seconds};
use serde_json::{Value, json};

const NODES: usize = 5000;
const VOLUMES: usize = 10_000;
const REVIEWS: u32 = 5000;
const RESOURCE: &str = "resource.k8s.io/v1";

fn main() {
    let cluster = Cluster::bare();
    cluster.install_crds(".yaml");
    cluster.api().create_all(&(0..NODES).flat_map(|index| [node(index), slice(index)]).collect::<Vec<_>>());
    cluster.api().create_all(&(0..VOLUMES).map(volume).chain(claims()).collect::<Vec<_>>());
    cluster.install_chart(json!({}));
    let server = cluster.serve(&[]);
    server.await_watches();

    let secret = cluster.api().fetch("/api/v1/namespaces/jobgate-system/secrets/jobgate-tls").allowed();
    let authority = String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"]["ca.crt"])).unwrap()).unwrap();
    let mut connection =
        Connection::open(&server.address("address"), "jobgate.jobgate-system.svc", &authority, None).unwrap();
    let claiming =
        |template: &str| json!({"resourceClaims": [{"name": "gpus", "resourceClaimTemplateName": template}]});
    let mounting = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
    println!("| Job | First review, ms | CPU of each later one, µs |\n|---|---|---|");
    for (name, pod, warnings) in [
        ("No claim", json!({}), 0),
        ("A claim for 8 devices", claiming("h100"), 0),
        ("A claim that no device meets", claiming("b200"), 1),
        ("A claim for a volume", mounting, 0),
    ] {
        let body = review(&jobset_of(pod), None, "researcher").to_string();
        let mut ask = || {
            let reply = connection.post("/validate", body.as_bytes()).unwrap();
            assert_eq!(
                items(&serde_json::from_str::<Value>(&reply.body).unwrap()["response"]["warnings"]).len(),
                warnings,
                "{reply:?}"
            );
        };
        let first = 1e3 * seconds(&mut ask);
        let before = cpu_time(server.id());
        (0..REVIEWS).for_each(|_| ask());
        let each = 1e6 * (cpu_time(server.id()) - before).as_secs_f64() / f64::from(REVIEWS);
        println!("| {name} | {first:.0} | {each:.0} |");
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    status
        .lines()
        .filter(|line| line.starts_with("VmHWM") || line.starts_with("VmRSS"))
        .for_each(|line| println!("\n{line}"));
}

fn node(index: usize) -> Value {
    let name = format!("gpu-{index}");
    let labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": format!("z{}", index % 3), "pool": "gpu"});
    let status = json!({"allocatable": {"cpu": "96", "memory": "768Gi", "pods": "110"}});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status})
}

/// With as many attributes as NVIDIA's driver publishes, three of which differ from device to device.
fn slice(node: usize) -> Value {
    let device = |index: usize| {
        let attributes = json!({
            "type": {"string": "gpu"}, "brand": {"string": "Nvidia"}, "architecture": {"string": "Hopper"},
            "productName": {"string": "NVIDIA H100 80GB HBM3"}, "cudaComputeCapability": {"version": "9.0.0"},
            "driverVersion": {"version": "570.1.0"}, "cudaDriverVersion": {"version": "12.8.0"},
            "uuid": {"string": format!("GPU-{:036}", node * 8 + index)}, "pcieBusID": {"string": format!("0000:{index:02}:00.0")},
            "resource.kubernetes.io/pcieRoot": {"string": format!("pci0000:{:02}", index / 2)},
        });
        json!({"name": format!("gpu-{index}"), "attributes": attributes, "capacity": {"memory": {"value": "80Gi"}}})
    };
    let name = format!("gpu-{node}");
    let pool = json!({"name": name, "generation": 1, "resourceSliceCount": 1});
    let spec = json!({"driver": "gpu.nvidia.com", "nodeName": name, "pool": pool, "devices": (0..8).map(device).collect::<Vec<_>>()});
    json!({"apiVersion": RESOURCE, "kind": "ResourceSlice", "metadata": {"name": name}, "spec": spec})
}

fn volume(index: usize) -> Value {
    let name = format!("pvc-{index:036}");
    let term = json!({"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": [format!("z{}", index % 3)]}]});
    let spec = json!({
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "100Gi"}, "storageClassName": "fast",
        "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": name}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        "claimRef": {"namespace": "default", "name": format!("data-{index}")},
    });
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
}

fn claims() -> [Value; 4] {
    let cel = |expression: String| json!([{"cel": {"expression": expression}}]);
    let template = |model: &str| {
        let selectors =
            cel(format!("device.attributes['gpu.nvidia.com'].productName.lowerAscii().contains('{model}')"));
        let devices = json!({"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu", "count": 8, "selectors": selectors}}]});
        json!({"apiVersion": RESOURCE, "kind": "ResourceClaimTemplate", "metadata": {"name": model}, "spec": {"spec": {"devices": devices}}})
    };
    let class = json!({"selectors": cel("device.driver == 'gpu.nvidia.com'".to_owned())});
    let request = json!({"accessModes": ["ReadWriteOnce"], "volumeName": volume(0)["metadata"]["name"], "resources": {"requests": {"storage": "1Gi"}}});
    [
        json!({"apiVersion": RESOURCE, "kind": "DeviceClass", "metadata": {"name": "gpu"}, "spec": class}),
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": request}),
        template("h100"),
        template("b200"),
    ]
}
