//! What a write came to, whether an API server or the library alone judged it.

use base64::Engine;
use jobgate::{Settings, Stage};
use serde_json::{Value, json};

use super::{items, text};

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    /// The object as admitted, or the Status.
    pub body: Value,
    pub warnings: Vec<String>,
}

fn rule_of(message: &str) -> &str {
    message.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')).map_or("", |(_, rule)| rule)
}

impl Answer {
    pub fn is_allowed(&self) -> bool {
        self.code < 300
    }

    #[track_caller]
    pub fn allowed(self) -> Value {
        assert!(self.is_allowed(), "{self:#?}");
        self.body
    }

    /// Each cause's rule and field.
    pub fn denials(&self) -> Vec<(&str, &str)> {
        items(&self.body["details"]["causes"])
            .iter()
            .map(|cause| (rule_of(text(&cause["message"])), text(&cause["field"])))
            .collect()
    }

    /// Asserts exactly one denial, and returns its message.
    #[track_caller]
    pub fn denied(&self, rule: &str, field: &str) -> &str {
        assert_eq!((self.code, self.denials()), (422, vec![(rule, field)]), "{self:#?}");
        text(&self.body["details"]["causes"][0]["message"])
    }

    /// Asserts that it was admitted with this warning, and returns the warning.
    #[track_caller]
    pub fn warned(&self, rule: &str, field: &str) -> &str {
        let found =
            self.warnings.iter().find(|warning| rule_of(warning) == rule && warning.starts_with(&format!("{field}: ")));
        found.filter(|_| self.is_allowed()).unwrap_or_else(|| panic!("expected {rule} at {field} in {self:#?}"))
    }

    #[track_caller]
    pub fn silent(&self) {
        assert!(self.is_allowed() && self.warnings.is_empty(), "{self:#?}");
    }
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in {message}");
}

/// The library with no server around it.
#[derive(Default)]
pub struct Offline {
    pub settings: Settings,
    pub kubernetes: Option<jobgate::KubeVersion>,
    pub user: &'static str,
}

pub fn review(object: &Value, old: Option<&Value>, user: &str) -> Value {
    let (group, version) = text(&object["apiVersion"]).rsplit_once('/').unwrap_or(("", "v1"));
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "7", "kind": {"group": group, "version": version, "kind": object["kind"]}, "namespace": "default",
        "subResource": if object["kind"] == "Pod" && old.is_some() { "ephemeralcontainers" } else { "" },
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "userInfo": {"username": user}, "object": object, "oldObject": old,
    }})
}

/// The recorded cases ran against a JobSet controller with these.
pub const GATES_OFF: &str = "jobSetFeatureGates: {InPlaceRestart: false, RestartJob: false, ElasticJobSet: false}";

impl Offline {
    pub fn with_config(config: &str) -> Self {
        Self { settings: Settings::from_yaml(config).unwrap(), ..Self::default() }
    }

    pub fn on(version: &str) -> Self {
        Self { kubernetes: Some(version.parse().unwrap()), ..Self::default() }
    }

    pub fn respond(&self, stage: Stage, review: &Value) -> Value {
        let answer = jobgate::review(stage, review.to_string().as_bytes(), &self.settings, self.kubernetes).unwrap();
        serde_json::from_slice::<Value>(&answer).unwrap()["response"].take()
    }

    pub fn stage(&self, stage: Stage, object: &Value, old: Option<&Value>) -> Answer {
        let response = self.respond(stage, &review(object, old, self.user));
        let warnings = items(&response["warnings"]).iter().map(|warning| text(warning).to_owned()).collect();
        if response["allowed"] == false {
            return Answer {
                code: response["status"]["code"].as_u64().unwrap() as u16,
                body: response["status"].clone(),
                warnings,
            };
        }
        let mut body = object.clone();
        if let Some(patch) = response["patch"].as_str() {
            let patch: json_patch::Patch =
                serde_json::from_slice(&base64::prelude::BASE64_STANDARD.decode(patch).unwrap()).unwrap();
            json_patch::patch(&mut body, &patch).unwrap_or_else(|error| panic!("{error}: {patch} on {object}"));
        }
        Answer { code: 200, body, warnings }
    }

    /// Mutates and then validates, as the API server does.
    pub fn admit(&self, object: &Value, old: Option<&Value>) -> Answer {
        let mutated = self.stage(Stage::Mutate, object, old);
        if mutated.is_allowed() { self.stage(Stage::Validate, &mutated.body, old) } else { mutated }
    }

    /// Asserts that it is admitted with no warning, and that the audit log is told of this one note.
    #[track_caller]
    pub fn assert_notes(&self, object: &Value, old: Option<&Value>, rule: &str, field: &str) {
        let answer = self.admit(object, old);
        answer.silent();
        let response = self.respond(Stage::Validate, &review(&answer.body, old, self.user));
        let audited: Value =
            serde_json::from_str(text(&response["auditAnnotations"]["violations"])).unwrap_or_default();
        assert_eq!(audited, json!([{"rule": rule, "mode": "audit", "field": field}]));
    }

    pub fn create(&self, object: &Value) -> Answer {
        self.admit(object, None)
    }
}
