//! Namespaces and pods, drawn from few enough values that they often meet at a bound.

use fastrand::Rng;
use serde_json::{Value, json};

const RESOURCES: [(&str, [&str; 6]); 5] = [
    ("cpu", ["0", "100m", "250m", "500m", "1", "2"]),
    ("memory", ["0", "64Mi", "128Mi", "500M", "512Mi", "1Gi"]),
    ("ephemeral-storage", ["0", "1G", "1Gi", "2Gi", "3Gi", "4Gi"]),
    ("example.com/gpu", ["0", "1", "1", "2", "2", "4"]),
    ("hugepages-2Mi", ["0", "2Mi", "2Mi", "4Mi", "4Mi", "8Mi"]),
];

pub struct Generator(pub Rng);

pub fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    crate::rig::with(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}), rest)
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.0.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    pub fn labels(&mut self) -> Value {
        let level = self.pick(&["privileged", "privileged", "privileged", "baseline", "restricted"]);
        let version = self.pick(&["latest", "v1.0", "v1.18", "v1.22", "v1.25", "v1.30"]);
        json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version})
    }

    /// The API server refuses some of these, which are then left out.
    pub fn policies(&mut self) -> Vec<Value> {
        let mut all = Vec::new();
        for index in 0..self.pick(&[0, 0, 1, 1, 1, 2]) {
            let types = self.pick(&[&["Container"][..], &["Container"], &["Pod"], &["Container", "Pod"]]);
            let limits: Vec<Value> = types.iter().map(|applies_to| self.range_item(applies_to)).collect();
            all.push(object("v1", "LimitRange", &format!("range-{index}"), json!({"spec": {"limits": limits}})));
        }
        for index in 0..self.pick(&[0, 1, 1, 2]) {
            all.push(object("v1", "ResourceQuota", &format!("quota-{index}"), json!({"spec": self.quota()})));
        }
        all
    }

    fn range_item(&mut self, applies_to: &str) -> Value {
        let mut item = json!({"type": applies_to});
        for ((resource, amounts), chance) in RESOURCES.into_iter().zip([70, 50, 10, 8, 5]) {
            if !self.percent(chance) {
                continue;
            }
            for (key, places) in [("min", 0..3), ("defaultRequest", 2..4), ("default", 3..5), ("max", 4..6)] {
                if self.percent(40) && (applies_to == "Container" || !key.starts_with("default")) {
                    item[key][resource] = json!(amounts[self.0.usize(places)]);
                }
            }
            if self.percent(15) {
                item["maxLimitRequestRatio"][resource] = json!(self.pick(&["1", "2", "2500m", "4"]));
            }
        }
        item
    }

    fn quota(&mut self) -> Value {
        let mut spec =
            json!({"hard": {self.pick(&["pods", "count/pods"]): self.pick(&["0", "1", "1", "5", "5", "5"])}});
        let scopes = ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"];
        match self.0.u32(..4) {
            0 => spec["scopes"] = json!([self.pick(&scopes)]),
            1 => {
                let operator = self.pick(&["In", "NotIn", "Exists", "DoesNotExist"]);
                let values = if operator.ends_with("In") { vec![self.pick(&["high", "usual"])] } else { Vec::new() };
                let term = json!({"scopeName": "PriorityClass", "operator": operator, "values": values});
                spec["scopeSelector"] = json!({"matchExpressions": [term]});
            }
            _ => {}
        }
        if spec["scopes"][0] == "BestEffort" {
            return json!({"scopes": ["BestEffort"], "hard": {"pods": "0"}});
        }
        for (resource, amounts) in RESOURCES {
            if self.percent(30) {
                let key = format!("{}{resource}", self.pick(&["", "requests.", "requests.", "limits."]));
                spec["hard"][key] = json!(amounts[self.0.usize(3..6)]);
            }
        }
        spec
    }

    fn resources(&mut self, chances: [u32; 5]) -> Value {
        let mut resources = json!({});
        for (index, ((resource, amounts), chance)) in RESOURCES.into_iter().zip(chances).enumerate() {
            if !self.percent(chance) {
                continue;
            }
            let is_exact = index >= 3;
            let request = self.0.usize(..5);
            let limit = if is_exact { request } else { self.0.usize(request..6) };
            if self.percent(75) {
                resources["requests"][resource] = json!(amounts[request]);
            }
            if is_exact || self.percent(70) {
                resources["limits"][resource] = json!(amounts[limit]);
            }
        }
        resources
    }

    fn container(&mut self, name: String) -> Value {
        let mut security = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        if self.percent(25) {
            let change = self.pick(&[
                json!({"privileged": true, "allowPrivilegeEscalation": true}),
                json!({"allowPrivilegeEscalation": null}),
                json!({"capabilities": {"drop": ["NET_RAW"]}}),
                json!({"capabilities": {"add": ["SYS_ADMIN"]}}),
                json!({"capabilities": {"add": ["CHOWN"]}}),
                json!({"capabilities": {"add": ["NET_BIND_SERVICE"]}}),
                json!({"runAsNonRoot": false}),
                json!({"runAsUser": 0}),
                json!({"seccompProfile": {"type": "Unconfined"}}),
                json!({"appArmorProfile": {"type": "Unconfined"}}),
                json!({"seLinuxOptions": {"type": "container_engine_t"}}),
            ]);
            security = crate::rig::with(&security, change);
        }
        let resources = self.resources([75, 70, 10, 10, 5]);
        json!({"name": name, "image": "busybox:1", "resources": resources, "securityContext": security})
    }

    pub fn pod(&mut self) -> Value {
        let containers: Vec<Value> = (0..self.pick(&[1, 1, 2])).map(|n| self.container(format!("c{n}"))).collect();
        let mut init: Vec<Value> = (0..self.pick(&[0, 0, 0, 1, 2])).map(|n| self.container(format!("i{n}"))).collect();
        for container in &mut init {
            if self.percent(50) {
                container["restartPolicy"] = json!("Always");
            }
        }
        let security = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
        let mut pod = json!({"restartPolicy": "Never", "containers": containers, "initContainers": init, "securityContext": security});
        let term = json!({"topologyKey": "zone", "labelSelector": {}, "namespaceSelector": {}});
        for (chance, change) in [
            (30, json!({"activeDeadlineSeconds": 60})),
            (30, json!({"priorityClassName": "high"})),
            (20, json!({"runtimeClassName": "sandbox"})),
            (20, json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}})),
            (10, json!({"resources": self.resources([70, 70, 0, 0, 0])})),
            (3, json!({"hostNetwork": true})),
            (3, json!({"volumes": [{"name": "v", "hostPath": {"path": "/data"}}]})),
            (3, json!({"volumes": [{"name": "v", "nfs": {"server": "files", "path": "/"}}]})),
            (3, json!({"securityContext": {"seccompProfile": null}})),
            (3, json!({"securityContext": {"runAsNonRoot": null}})),
            (3, json!({"securityContext": {"sysctls": [{"name": "net.ipv4.tcp_keepalive_time", "value": "60"}]}})),
        ] {
            if self.percent(chance) {
                pod = crate::rig::with(&pod, change);
            }
        }
        pod
    }
}
