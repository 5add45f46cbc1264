//! Plays the kubelets of the nodes that have none. Each pod goes through its script, by the clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::job::{IMAGE, SCRIPT_ANNOTATION, Script, name};
use super::nodes::PLAYED_LABEL;
use crate::rig::cluster::Api;
use crate::rig::{items, text, with};

pub const INTERVAL: Duration = Duration::from_secs(1);
const BACK_OFF_SECONDS: u32 = 3;

pub fn play(api: Api<'_>, ticks: impl Iterator<Item = Instant>) {
    let mut first_seen: HashMap<String, Timestamp> = HashMap::new();
    for _ in ticks {
        for node in items(&api.fetch(&format!("/api/v1/nodes?labelSelector={PLAYED_LABEL}")).allowed()["items"]) {
            let selector = format!("spec.nodeName={},status.phase!=Succeeded,status.phase!=Failed", name(node));
            for pod in items(&api.fetch(&format!("/api/v1/pods?fieldSelector={selector}")).allowed()["items"]) {
                let since = *first_seen.entry(text(&pod["metadata"]["uid"]).to_owned()).or_insert_with(Timestamp::now);
                report(api, &with(pod, json!({"apiVersion": "v1", "kind": "Pod"})), since);
            }
        }
    }
}

fn report(api: Api<'_>, pod: &Value, since: Timestamp) {
    let annotations = &pod["metadata"]["annotations"];
    let script: Script = serde_json::from_str(text(&annotations[SCRIPT_ANNOTATION])).unwrap();
    let attempt = script.attempt_annotation.as_ref().map_or(0, |key| text(&annotations[key]).parse().unwrap());
    let is_deleted = pod["metadata"]["deletionTimestamp"].is_string();
    let age = u32::try_from(Timestamp::now().duration_since(since).as_secs()).unwrap_or(0);
    let status = PlayedPod { script, attempt, since, age, is_deleted }.status();

    let is_news = ["phase", "containerStatuses"].iter().any(|key| status[key] != pod["status"][key]);
    if is_news {
        // This kind of patch keeps the scheduler's conditions. It fails if the pod has gone since the list.
        let url = format!("/api/v1/namespaces/{}/pods/{}/status", text(&pod["metadata"]["namespace"]), name(pod));
        api.send("PATCH", &url, "application/strategic-merge-patch+json", &json!({"status": status}));
    }
    if is_deleted {
        api.delete(pod);
    }
}

struct PlayedPod {
    script: Script,
    /// How many pods came before it.
    attempt: u32,
    since: Timestamp,
    /// All times are seconds from `since`.
    age: u32,
    is_deleted: bool,
}

impl PlayedPod {
    fn status(&self) -> Value {
        let Script { init_seconds, unready_seconds, run_seconds, failures, .. } = self.script;
        let (is_initialized, cycle) = (self.age >= init_seconds, run_seconds + BACK_OFF_SECONDS);
        let most_restarts = if self.script.restarts_in_place() { failures } else { 0 };
        let restarts = (self.age.saturating_sub(init_seconds) / cycle).min(most_restarts);
        let start = init_seconds + restarts * cycle;
        let end = start + run_seconds;
        let mut last_state =
            start.checked_sub(cycle).filter(|_| restarts > 0).map(|it| self.ended(it, it + run_seconds, 1));

        let (phase, state) = if self.is_deleted {
            ("Failed", self.ended(start.min(self.age), self.age, 143))
        } else if !is_initialized {
            ("Pending", json!({"waiting": {"reason": "PodInitializing"}}))
        } else if self.age < end {
            ("Running", self.running(start))
        } else if restarts < most_restarts {
            last_state = Some(self.ended(start, end, 1));
            ("Running", json!({"waiting": {"reason": "CrashLoopBackOff"}}))
        } else if self.attempt + restarts < failures {
            ("Failed", self.ended(start, end, 1))
        } else {
            ("Succeeded", self.ended(start, end, 0))
        };
        let is_running = state["running"].is_object();
        let is_ready = is_running && self.age >= start + unready_seconds;
        let ready_changed = if is_ready {
            start + unready_seconds
        } else if self.age >= end {
            end
        } else {
            0
        };

        let mut main = container_status("main", state, is_ready);
        main["restartCount"] = restarts.into();
        main["lastState"] = last_state.unwrap_or(json!({}));
        let conditions = [
            self.condition("PodReadyToStartContainers", true, 0),
            self.condition("Initialized", is_initialized, if is_initialized { init_seconds } else { 0 }),
            self.condition("Ready", is_ready, ready_changed),
        ];
        let mut status =
            json!({"phase": phase, "startTime": self.time(0), "conditions": conditions, "containerStatuses": [main]});
        if init_seconds > 0 {
            let state = if is_initialized { self.ended(0, init_seconds, 0) } else { self.running(0) };
            status["initContainerStatuses"] = json!([container_status("download", state, is_initialized)]);
        }
        status
    }

    fn time(&self, seconds: u32) -> String {
        format!("{:.0}", self.since + SignedDuration::from_secs(seconds.into()))
    }

    fn running(&self, start: u32) -> Value {
        json!({"running": {"startedAt": self.time(start)}})
    }

    fn ended(&self, start: u32, end: u32, code: i32) -> Value {
        let reason = if code == 0 { "Completed" } else { "Error" };
        json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": self.time(start), "finishedAt": self.time(end)}})
    }

    fn condition(&self, kind: &str, is_true: bool, changed: u32) -> Value {
        json!({"type": kind, "status": if is_true { "True" } else { "False" }, "lastTransitionTime": self.time(changed)})
    }
}

fn container_status(name: &str, state: Value, is_ready: bool) -> Value {
    let is_started = state["running"].is_object();
    json!({"name": name, "image": IMAGE, "imageID": "", "ready": is_ready, "started": is_started, "restartCount": 0, "state": state})
}
