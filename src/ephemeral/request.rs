//! From what `jobgate run` is asked for to the EphemeralJob that it creates.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{bail, ensure};
use serde_json::{Map, Value, json};

use crate::api::ephemeral_job::KIND;
use crate::api::ephemeral_job::annotation::{PER, REPORT_NODE_CONDITION};
use crate::api::jobset::label;
use crate::api::pod::Pod;
use crate::api::{kinds, marker};
use crate::document::Field;
use crate::text::words::some_of;

/// What the container may do, under the names that `kubectl debug` uses.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Profile {
    /// May trace processes (SYS_PTRACE)
    #[default]
    General,
    /// No added rights
    Baseline,
    /// Meets the restricted Pod Security Standard
    Restricted,
    /// May change the network and capture packets (NET_ADMIN, NET_RAW)
    Netadmin,
    /// Privileged
    Sysadmin,
}

impl Profile {
    /// Which profile to use instead, if `refusal` comes from Pod Security.
    pub fn advice_after(self, refusal: &str) -> Option<&'static str> {
        if !refusal.contains("PodSecurity") && !refusal.contains("preflight/pod-security") {
            return None;
        }
        match self {
            Self::Restricted => None,
            Self::Baseline => Some("Pod Security refused the container; try --profile restricted"),
            _ if refusal.contains("restricted") => Some("Pod Security refused the container; try --profile restricted"),
            _ => Some("Pod Security refused the container; try --profile baseline, which adds no privileges"),
        }
    }

    fn security_context(self) -> Option<Value> {
        match self {
            Self::General => Some(json!({"capabilities": {"add": ["SYS_PTRACE"]}})),
            Self::Baseline => None,
            Self::Restricted => Some(json!({
                "runAsNonRoot": true,
                "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            })),
            Self::Netadmin => Some(json!({"capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}})),
            Self::Sysadmin => Some(json!({"privileged": true})),
        }
    }
}

#[derive(Default)]
pub struct Request {
    pub namespace: String,
    /// Of both the job and its container.
    pub name: String,
    pub image: String,
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
    pub profile: Profile,
    pub target: Option<String>,
    pub max_pods: Option<usize>,
    pub timeout: Duration,
    pub per_node: bool,
    pub node_condition: Option<String>,
}

impl Request {
    /// The job starts one pod wide, whatever width it is given later.
    pub fn manifest(&self, selector: &Value) -> Value {
        let command: Vec<String> = self.command.iter().map(|word| marker::escape(word)).collect();
        let mut container = json!({"name": self.name, "image": self.image});
        if !command.is_empty() {
            container["command"] = json!(command);
        }
        if !self.env.is_empty() {
            let variables = self.env.iter().map(|(name, value)| json!({"name": name, "value": marker::escape(value)}));
            container["env"] = variables.collect();
        }
        if let Some(target) = &self.target {
            container["targetContainerName"] = json!(target);
        }
        if let Some(context) = self.profile.security_context() {
            container["securityContext"] = context;
        }

        let mut spec = json!({
            "selector": selector,
            "parallelism": 1,
            "activeDeadlineSeconds": self.timeout.as_millis().div_ceil(1000),
            "template": {"ephemeralContainers": [container]},
        });
        if let Some(most) = self.max_pods {
            spec["replicas"] = json!(most);
        }

        let mut annotations = Map::new();
        if self.per_node {
            annotations.insert(PER.to_owned(), json!("node"));
        }
        if let Some(name) = &self.node_condition {
            annotations.insert(REPORT_NODE_CONDITION.to_owned(), json!(name));
        }
        let mut metadata = json!({"name": self.name, "namespace": self.namespace});
        if !annotations.is_empty() {
            metadata["annotations"] = annotations.into();
        }
        json!({"apiVersion": kinds::EPHEMERAL_JOB.api_version(), "kind": KIND, "metadata": metadata, "spec": spec})
    }

    /// Fails if the request needs what Kruise's controller would ignore.
    pub fn suits_kruise(&self) -> anyhow::Result<()> {
        let flags = match (self.per_node, self.node_condition.is_some()) {
            (false, false) => return Ok(()),
            (true, false) => "--per-node",
            (false, true) => "--node-condition",
            (true, true) => "--per-node and --node-condition",
        };
        bail!("Kruise runs this cluster's EphemeralJobs, and only jobgate's reconciler supports {flags}")
    }
}

/// The container that a pod names as its default, or its only one.
pub fn default_container(pod: Field<'_>) -> Option<&str> {
    let names: Vec<&str> = pod.get("spec").get("containers").each("name").map(Field::text).collect();
    let named = pod.get("metadata").get("annotations").get("kubectl.kubernetes.io/default-container").text();
    match names.as_slice() {
        [only] => Some(only),
        _ => names.contains(&named).then_some(named),
    }
}

/// A job has one target for all of its pods, so their defaults must agree.
pub fn common_target<'a>(defaults: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> anyhow::Result<Option<String>> {
    let mut names = BTreeSet::new();
    for (pod, default) in defaults {
        let Some(name) = default else { bail!("{pod} has several containers and no default; name one with --target") };
        names.insert(name);
    }
    ensure!(names.len() <= 1, "the pods have different containers ({}); name one with --target", some_of(names));
    Ok(names.pop_first().map(str::to_owned))
}

/// Selects the latest restart attempt among a JobSet's pods, and no pod of an earlier JobSet of that name.
pub fn latest_attempt<'a>(name: &str, uid: &str, pods: impl Iterator<Item = &'a Pod>) -> Value {
    let own: Vec<&Pod> = pods.filter(|pod| pod.label(label::UID).is_none_or(|owner| owner == uid)).collect();
    let mut labels = json!({label::NAME: name});
    if own.is_empty() || own.iter().any(|pod| pod.label(label::UID).is_some()) {
        labels[label::UID] = json!(uid);
    }
    if let Some(latest) = own.iter().filter_map(|pod| pod.label(label::RESTART_ATTEMPT)?.parse::<u64>().ok()).max() {
        labels[label::RESTART_ATTEMPT] = json!(latest.to_string());
    }
    json!({"matchLabels": labels})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;
    use crate::ephemeral::targets::tests::pod;

    fn per_node_request() -> Request {
        Request {
            name: "run-1".to_owned(),
            image: "busybox:1".to_owned(),
            command: vec!["echo $$ $(id)".to_owned()],
            profile: Profile::Sysadmin,
            timeout: Duration::from_millis(1500),
            per_node: true,
            ..Request::default()
        }
    }

    #[test]
    fn the_manifest_holds_the_request_as_typed() {
        let job = per_node_request().manifest(&json!({"matchLabels": {"a": "b"}}));
        let container = json!({"name": "run-1", "image": "busybox:1", "command": ["echo $$$ $$(id)"], "securityContext": {"privileged": true}});
        assert_eq!(
            job["spec"],
            json!({"selector": {"matchLabels": {"a": "b"}}, "parallelism": 1, "activeDeadlineSeconds": 2, "template": {"ephemeralContainers": [container]}})
        );
        assert_eq!(job["metadata"]["annotations"], json!({"jobgate.dev/per": "node"}));
    }

    #[test]
    fn only_a_plain_request_suits_kruise() {
        assert!(per_node_request().suits_kruise().unwrap_err().to_string().ends_with("--per-node"));
        assert!(Request::default().suits_kruise().is_ok());
    }

    #[test]
    fn the_target_is_the_default_that_all_pods_share() {
        let default = |named: &str, containers: Value| {
            let annotations = json!({"kubectl.kubernetes.io/default-container": named});
            let text =
                json!({"metadata": {"annotations": annotations}, "spec": {"containers": containers}}).to_string();
            default_container(Document::parse(text.as_bytes()).unwrap().root()).map(str::to_owned)
        };
        assert_eq!(default("", json!([{"name": "a"}])).unwrap(), "a");
        assert_eq!(default("b", json!([{"name": "a"}, {"name": "b"}])).unwrap(), "b");
        assert_eq!(default("c", json!([{"name": "a"}, {"name": "b"}])), None);
        assert_eq!(common_target([("p", Some("a")), ("q", Some("a"))].into_iter()).unwrap().unwrap(), "a");
        assert!(common_target([("p", Some("a")), ("q", Some("b"))].into_iter()).is_err());
        assert!(common_target([("p", None)].into_iter()).is_err());
    }

    #[test]
    fn a_jobset_means_its_own_latest_attempt() {
        let pods = [("new", "9"), ("new", "10"), ("old", "11")].map(|(uid, attempt)| {
            let text = json!({"metadata": {"labels": {label::UID: uid, label::RESTART_ATTEMPT: attempt}}}).to_string();
            Pod::read(Document::parse(text.as_bytes()).unwrap().root())
        });
        assert_eq!(
            latest_attempt("train", "new", pods.iter())["matchLabels"],
            json!({label::NAME: "train", label::UID: "new", label::RESTART_ATTEMPT: "10"})
        );
    }

    #[test]
    fn a_jobsets_uid_is_selected_unless_its_pods_lack_the_label() {
        let selected = |labels: &[Value]| {
            let pods: Vec<_> = labels.iter().map(|labels| pod("a", json!({"metadata": {"labels": labels}}))).collect();
            latest_attempt("train", "new", pods.iter().map(AsRef::as_ref))["matchLabels"].take()
        };
        assert_eq!(selected(&[]), json!({label::NAME: "train", label::UID: "new"}));
        assert_eq!(selected(&[json!({})]), json!({label::NAME: "train"}));
    }

    #[test]
    fn pod_security_refusals_get_the_next_profile_down() {
        let [restricted, baseline] = [
            "Pod Security refused the container; try --profile restricted",
            "Pod Security refused the container; try --profile baseline, which adds no privileges",
        ]
        .map(Some);
        for (profile, refusal, expected) in [
            (Profile::General, "exceeded quota", None),
            (Profile::General, "violates PodSecurity \"baseline:latest\"", baseline),
            (Profile::Sysadmin, "[preflight/pod-security]", baseline),
            (Profile::General, "violates PodSecurity \"restricted:latest\"", restricted),
            (Profile::Baseline, "[preflight/pod-security]", restricted),
            (Profile::Restricted, "violates PodSecurity \"restricted:latest\"", None),
        ] {
            assert_eq!(profile.advice_after(refusal), expected, "{refusal}");
        }
    }

    #[test]
    fn each_profile_gives_the_rights_that_kubectl_debug_does() {
        let context = |profile: Profile| profile.security_context().unwrap_or_default();
        assert_eq!(context(Profile::General), json!({"capabilities": {"add": ["SYS_PTRACE"]}}));
        assert_eq!(context(Profile::Netadmin), json!({"capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}}));
        assert_eq!(context(Profile::Restricted)["capabilities"], json!({"drop": ["ALL"]}));
        assert_eq!(context(Profile::Baseline), Value::Null);
    }

    #[test]
    fn the_manifest_has_only_the_options_that_were_given() {
        let bare = Request { profile: Profile::Baseline, ..Request::default() }.manifest(&json!({}));
        assert_eq!(bare["metadata"], json!({"name": "", "namespace": ""}));
        assert_eq!(bare["spec"]["template"]["ephemeralContainers"], json!([{"name": "", "image": ""}]));

        let full = Request {
            env: vec![("A".to_owned(), "$(B)".to_owned())],
            target: Some("app".to_owned()),
            max_pods: Some(3),
            node_condition: Some("gpu".to_owned()),
            ..Request::default()
        }
        .manifest(&json!({}));
        let container = &full["spec"]["template"]["ephemeralContainers"][0];
        assert_eq!(container["env"], json!([{"name": "A", "value": "$$(B)"}]));
        assert_eq!((&container["targetContainerName"], &full["spec"]["replicas"]), (&json!("app"), &json!(3)));
        assert_eq!(full["metadata"]["annotations"], json!({"jobgate.dev/report-node-condition": "gpu"}));
    }

    #[test]
    fn each_flag_that_kruise_would_ignore_is_named() {
        for (per_node, flags) in [(false, "--node-condition"), (true, "--per-node and --node-condition")] {
            let request = Request { per_node, node_condition: Some("gpu".to_owned()), ..Request::default() };
            assert!(request.suits_kruise().unwrap_err().to_string().ends_with(&format!("supports {flags}")));
        }
    }

    #[test]
    fn no_pods_have_no_target() {
        assert_eq!(common_target(std::iter::empty()).unwrap(), None);
    }
}
