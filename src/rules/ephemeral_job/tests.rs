//! An EphemeralJob before a server that can look things up.

use serde_json::{Value, json};

use super::stored;
use crate::api::node::NodeHealth;
use crate::api::review::Request;
use crate::document::Document;
use crate::ephemeral::targets::tests::{at, merged, read};
use crate::facts::{FactId, Facts, LookUpMode, Question, Replies, Reply, Store, Subscription};
use crate::policy::Settings;
use crate::rules::Report;

const NAME: &str = "spec.template.ephemeralContainers[0].name";

#[derive(Default)]
struct Cluster {
    objects: Vec<Value>,
    config: &'static str,
    /// Lists of this kind time out.
    slow_kind: &'static str,
    is_forbidden: bool,
    is_dry_run: bool,
    store: Store,
}

impl Cluster {
    fn with(objects: &[Value]) -> Self {
        Self { objects: objects.to_vec(), ..Self::default() }
    }

    fn reply(&self, question: &Question) -> Reply {
        let (Question::Get { fact, .. } | Question::List { fact, .. }) = question else {
            return Reply::Allowed(!self.is_forbidden);
        };
        let source = fact.declaration().unwrap().source;
        if source.kind.name == self.slow_kind {
            return Reply::Failed("timed out".to_owned());
        }
        let (_, keep) = Subscription::new(source, &[*fact]).tables.remove(0);
        let of_the_kind = self.objects.iter().filter(|object| object["kind"] == source.kind.name);
        Reply::Objects(of_the_kind.filter_map(|object| read(object, |object| keep("shop", object))).collect())
    }

    /// The findings about EphemeralJobs and debugging, once every question has its reply.
    fn judge(&self, rules: fn(&Report<'_>, &Request<'_>, &Facts<'_>), job: &Value, old: Option<&Value>) -> Vec<String> {
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
            "uid": "1", "operation": if old.is_some() { "UPDATE" } else { "CREATE" }, "namespace": "shop",
            "userInfo": {"username": "alice"}, "dryRun": self.is_dry_run, "object": job, "oldObject": old,
            "kind": {"group": "apps.kruise.io", "version": "v1alpha1", "kind": "EphemeralJob"},
        }});
        let (settings, mut replies) = (Settings::from_yaml(self.config).unwrap(), Replies::new());
        loop {
            let facts = Facts::new(&self.store, LookUpMode::BehindWatches(&replies), None, at(0));
            let report = Report::new(&settings, "shop", None);
            read(&review, |review| rules(&report, &Request::read(review).ok().unwrap(), &facts));
            let questions = facts.into_questions();
            if questions.is_empty() {
                let findings = report.finish().listed;
                let ours = findings
                    .iter()
                    .filter(|it| it.rule.id.starts_with("ephemeraljob/") || it.rule.id.starts_with("debug/"));
                return ours
                    .map(|it| format!("{:?} {}: {}; {}", it.mode, it.path, it.problem, it.fix.advice))
                    .collect();
            }
            for question in questions {
                let reply = self.reply(&question);
                replies.insert(question, reply);
            }
        }
    }

    fn create(&self, change: Value) -> Vec<String> {
        self.judge(super::check, &job(change), None)
    }
}

fn job(change: Value) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "shop"}}});
    merged(
        merged(json!({"kind": "EphemeralJob", "metadata": {"name": "look"}, "spec": spec}), container(json!({}))),
        change,
    )
}

fn container(change: Value) -> Value {
    json!({"spec": {"template": {"ephemeralContainers": [merged(json!({"name": "trace", "image": "busybox:1"}), change)]}}})
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {format!("jobgate.dev/{key}"): value}}})
}

fn pod(name: &str, change: Value) -> Value {
    let spec = json!({"nodeName": "n1", "containers": [{"name": "app"}], "volumes": [{"name": "data"}]});
    merged(
        json!({"kind": "Pod", "metadata": {"name": name, "uid": name, "labels": {"app": "shop"}}, "spec": spec}),
        change,
    )
}

fn one_pod() -> Cluster {
    Cluster::with(&[pod("a", json!({}))])
}

/// The part of a pod that has containers of these names from the job with this uid.
fn debugged(uid: &str, names: &[&str]) -> Value {
    let added = names.iter().map(|name| json!({"name": name, "env": [{"name": "KRUISE_EJOB_ID", "value": uid}]}));
    json!({"spec": {"ephemeralContainers": added.collect::<Vec<_>>()}})
}

/// Only `n1` has the condition `Deadlock`.
fn node(name: &str, ready: &str) -> Value {
    let mut conditions = vec![json!({"type": "Ready", "status": ready})];
    conditions
        .extend((name == "n1").then(|| json!({"type": "Deadlock", "status": "False", "lastHeartbeatTime": at(0)})));
    json!({"kind": "Node", "metadata": {"name": name}, "status": {"conditions": conditions}})
}

fn lease(renewed: i64) -> Value {
    json!({"kind": "Lease", "spec": {"holderIdentity": "kruise-0", "renewTime": at(renewed)}})
}

#[test]
fn a_list_of_pods_that_fails_is_said() {
    assert_eq!(
        Cluster { slow_kind: "Pod", ..one_pod() }.create(json!({})),
        [
            "Warn spec.selector: was not checked against the live pods: timed out; run `jobgate status` on the job to see which pods it runs in"
        ]
    );
}

#[test]
fn no_pods_are_listed_for_an_invalid_selector() {
    assert_eq!(
        Cluster { slow_kind: "Pod", ..one_pod() }.create(json!({"spec": {"selector": {"matchLabels": null}}})),
        ["Enforce spec.selector: does not select any pods; put the pods' labels in spec.selector.matchLabels"]
    );
}

#[test]
fn each_annotation_that_kruise_ignores_is_named_while_it_runs() {
    let targeting = "; it does not check node health either; use the selector to choose the pods instead";
    let by_node = "; remove it, or run jobs with jobgate's reconciler";
    let under = |renewed| Cluster::with(&[pod("a", json!({})), lease(renewed)]);
    for (key, value, ending) in [
        ("revision", "current", targeting),
        ("order", "newest", targeting),
        ("node-conditions", "Deadlock=False", targeting),
        ("per", "node", by_node),
        ("report-node-condition", "gpu", by_node),
    ] {
        assert_eq!(
            under(0).create(annotated(key, value)),
            [format!(
                "Warn metadata.annotations[jobgate.dev/{key}]: is ignored, because Kruise's controller runs this cluster's jobs{ending}"
            )]
        );
        assert_eq!(under(-600).create(annotated(key, value)), [""; 0]);
    }
    assert_eq!(under(0).create(annotated("revision", "all")), [""; 0]);
}

#[test]
fn a_name_in_use_gets_one_that_nothing_has() {
    let rival = job(merged(container(json!({"name": "app-3"})), json!({"metadata": {"name": "rival"}})));
    let cluster = Cluster::with(&[pod("b", debugged("u-9", &["app-2"])), pod("a", json!({})), rival]);
    let own = ["app", "app-4"].map(|name| json!({"name": name, "image": "busybox:1"}));
    assert_eq!(
        cluster.create(json!({"spec": {"template": {"ephemeralContainers": own}}})),
        [format!(
            "Enforce {NAME}: \"app\" is already in use on a, b, where it belongs to the pod itself; rename it, for example to \"app-5\""
        )]
    );
}

#[test]
fn a_jobs_own_containers_are_no_clash() {
    let stored =
        |name: &str, uid: &str| job(json!({"metadata": {"name": name, "uid": uid}, "status": {"phase": "Succeeded"}}));
    for (uid, others, clashes) in [
        ("u-1", vec![], 0),
        ("u-2", vec![], 1),
        ("", vec![], 1),
        ("", vec![stored("look", "u-1")], 0),
        ("", vec![stored("look", ""), stored("look", "u-1")], 0),
        ("", vec![stored("other", "u-1")], 1),
        ("u-2", vec![stored("look", "u-1")], 1),
    ] {
        let cluster = Cluster::with(&[vec![pod("a", debugged("u-1", &["trace"]))], others.clone()].concat());
        assert_eq!(cluster.create(json!({"metadata": {"uid": uid}})).len(), clashes, "{uid} {others:?}");
    }
}

#[test]
fn a_name_is_reserved_only_by_another_unfinished_job_on_the_same_pods() {
    let against = |change: Value| {
        let rival = job(merged(
            json!({"metadata": {"name": "rival"}, "spec": {"selector": {"matchLabels": {"tier": "web"}}}}),
            change,
        ));
        Cluster::with(&[pod("a", json!({})), pod("b", json!({"metadata": {"labels": {"tier": "web"}}})), rival])
            .create(json!({}))
    };
    assert_eq!(
        against(json!({})),
        [format!(
            "Enforce {NAME}: \"trace\" is reserved on b by EphemeralJob rival; rename it, for example to \"trace-2\""
        )]
    );
    for change in [
        json!({"metadata": {"name": "look"}}),
        json!({"status": {"phase": "Succeeded"}}),
        json!({"spec": {"selector": {"matchLabels": {"tier": "db"}}}}),
    ] {
        assert_eq!(against(change), [""; 0]);
    }
}

#[test]
fn a_missing_target_denies_only_if_every_pod_lacks_it() {
    let bare = pod("c", json!({"spec": {"containers": [{"name": "web"}], "volumes": null}}));
    let whole = [pod("a", json!({})), pod("b", json!({}))];
    for (change, field, noun, name) in [
        (json!({"targetContainerName": "app"}), "targetContainerName", "container", "app"),
        (json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]}), "volumeMounts[0].name", "volume", "data"),
    ] {
        let among = |pods: &[Value]| Cluster::with(pods).create(container(change.clone()));
        let path = format!("spec.template.ephemeralContainers[0].{field}");
        assert_eq!(among(&whole), [""; 0]);
        assert_eq!(
            among(&[whole[0].clone(), bare.clone()]),
            [format!(
                "Warn {path}: the {noun} \"{name}\" is missing from c, which will be left out; narrow the selector if that is not intended"
            )]
        );
        assert_eq!(
            among(std::slice::from_ref(&bare)),
            [format!("Enforce {path}: no selected pod has a {noun} \"{name}\"; correct the name, or the selector")]
        );
    }
}

#[test]
fn the_cap_counts_the_fullest_pod_that_is_still_to_be_entered() {
    let capped = |config, fullest: Value| {
        let cluster = Cluster { config, ..Cluster::with(&[pod("a", debugged("u-9", &["x"])), pod("b", fullest)]) };
        cluster.create(json!({"metadata": {"uid": "u-1"}}))
    };
    assert_eq!(capped("debugPolicy: {maxPerPod: 3}", debugged("u-9", &["x", "y"])), [""; 0]);
    assert_eq!(capped("debugPolicy: {maxPerPod: 2}", debugged("u-1", &["x", "y"])), [""; 0]);
    assert_eq!(
        capped("debugPolicy: {maxPerPod: 2}", debugged("u-9", &["x", "y"])),
        [
            "Enforce spec.template.ephemeralContainers: would give pod b 3 ephemeral containers, but at most 2 are allowed; add fewer containers, or replace the pod"
        ]
    );
}

#[test]
fn replicas_are_compared_with_the_matching_pods_that_live() {
    let cluster = Cluster::with(&[
        pod("a", json!({})),
        pod("b", json!({})),
        pod("finished", json!({"status": {"phase": "Failed"}})),
        pod("deleting", json!({"metadata": {"deletionTimestamp": at(0)}})),
        pod("unrelated", json!({"metadata": {"labels": {"app": "cart"}}})),
    ]);
    let with = |replicas: u32| cluster.create(json!({"spec": {"replicas": replicas}}));
    assert_eq!([with(1), with(2)], [[""; 0]; 2]);
    assert_eq!(with(3), ["Warn spec.replicas: is 3, but the selector matches 2 pods; lower or remove it"]);
}

#[test]
fn only_a_job_that_is_admitted_is_said_to_wait_for_a_pod() {
    let no_match = "spec.selector: matches no running pod; check the labels and the namespace";
    assert_eq!(
        Cluster::default().create(json!({})),
        [format!("Warn {no_match}; the job will wait for a matching pod")]
    );
    let strict = Cluster { config: "rules: {ephemeraljob/few-matches: enforce}", ..Cluster::default() };
    assert_eq!(strict.create(json!({})), [format!("Enforce {no_match}")]);
    let denied = Cluster::default().create(json!({"spec": {"parallelism": 0}}));
    assert!(denied.len() == 1 && denied[0].starts_with("Enforce spec.parallelism"), "{denied:?}");
}

#[test]
fn a_job_that_is_over_is_not_checked_against_pods() {
    assert_eq!(Cluster::default().create(json!({"status": {"phase": "Succeeded"}})), [""; 0]);
}

#[test]
fn a_dry_run_of_a_job_that_would_be_admitted_says_where_it_will_run() {
    let cluster =
        Cluster { is_dry_run: true, ..Cluster::with(&[pod("a", json!({})), pod("b", json!({})), node("n1", "True")]) };
    assert_eq!(cluster.create(json!({})), ["Warn spec.selector: the job will run in 2 pods; none is left out"]);
    assert_eq!(
        cluster.create(json!({"spec": {"replicas": 1}})),
        ["Warn spec.selector: the job will run in 1 pod; left out: 1 over the replicas limit"]
    );
    assert_eq!(cluster.create(json!({"spec": {"parallelism": 0}})).len(), 1);
    assert_eq!(Cluster { slow_kind: "Node", ..cluster }.create(json!({})).len(), 1);
}

#[test]
fn without_a_dry_run_only_a_pod_that_its_node_keeps_out_is_worth_saying() {
    let with_node = |ready: &str, change: Value| {
        let mut cluster = Cluster::with(&[
            pod("a", json!({})),
            pod("b", json!({"spec": {"nodeName": "n2"}})),
            node("n1", "True"),
            node("n2", ready),
        ]);
        cluster.store.complete(FactId::for_type::<NodeHealth>(), None);
        cluster.create(change)
    };
    assert_eq!(with_node("True", json!({"spec": {"replicas": 1}})), [""; 0]);
    assert_eq!(
        with_node("False", json!({})),
        ["Warn spec.selector: the job will run in 1 pod; left out: 1 on a node that is not Ready"]
    );
    assert_eq!(
        with_node("True", annotated("node-conditions", "Deadlock=False")),
        ["Warn spec.selector: the job will run in 1 pod; left out: 1 on a node with Deadlock=Unknown"]
    );
}

#[test]
fn whoever_is_denied_entry_is_told_nothing_of_the_pods() {
    let findings =
        |config| Cluster { is_forbidden: true, config, ..one_pod() }.create(container(json!({"name": "app"})));
    let is_told = |config| findings(config).iter().any(|line| line.contains("already in use"));
    assert_eq!(["", "rules: {ephemeraljob/rights: warn}"].map(is_told), [false, true]);
}

#[test]
fn writing_the_status_needs_the_right_to_enter_pods_or_trust() {
    let write = |is_forbidden, config| {
        let job = job(json!({"status": {"phase": "Running"}}));
        Cluster { is_forbidden, config, ..Cluster::default() }.judge(super::status, &job, Some(&job))
    };
    assert_eq!(
        write(true, ""),
        [
            "Enforce status: alice is not allowed to patch pods/ephemeralcontainers in shop, and this job needs that permission; ask an administrator for that permission"
        ]
    );
    assert_eq!([write(false, ""), write(true, "trustedReconcilers: [alice]")], [[""; 0]; 2]);
}

#[test]
fn only_an_update_that_widens_a_job_needs_the_right() {
    let needs_it = |config, before: Value, after: Value| {
        let cluster = Cluster { is_forbidden: true, config, ..Cluster::default() };
        let findings = cluster.judge(super::check, &job(json!({"spec": after})), Some(&job(json!({"spec": before}))));
        findings.iter().any(|line| line.contains("is not allowed"))
    };
    for key in ["replicas", "activeDeadlineSeconds", "parallelism"] {
        assert_eq!(
            [1, 2, 3].map(|count| needs_it("", json!({key: 2}), json!({key: count}))),
            [false, false, true],
            "{key}"
        );
    }
    for (before, after) in [(json!({"replicas": 2}), json!({})), (json!({"paused": true}), json!({}))] {
        assert!(needs_it("", before.clone(), after.clone()));
        assert!(!needs_it("", after.clone(), before.clone()));
        assert!(!needs_it("", before.clone(), before.clone()));
        assert!(!needs_it("trustedReconcilers: [alice]", before, after));
    }
    assert!(needs_it("", json!({}), json!({"selector": {"matchLabels": {"app": "cart"}}})));
}

#[test]
fn a_trusted_reconciler_may_only_drop_fields_of_a_container() {
    let is_denied = |config, change: Value| {
        let old = job(merged(container(json!({"workingDir": "/data"})), annotated("order", "newest")));
        let findings =
            Cluster { config, ..Cluster::default() }.judge(super::check, &merged(old.clone(), change), Some(&old));
        findings.iter().any(|line| line.contains("cannot be changed"))
    };
    let trusted = "trustedReconcilers: [alice]";
    assert!(!is_denied(trusted, container(json!({}))));
    assert!(is_denied("", container(json!({}))));
    assert!(is_denied(trusted, container(json!({"workingDir": "/tmp"}))));
    assert!(is_denied(trusted, json!({"spec": {"template": {"ephemeralContainers": null}}})));
    assert!(is_denied(trusted, json!({"metadata": {"annotations": null}})));
}

#[test]
fn a_stored_job_that_cannot_be_read_may_not_run() {
    let error = Document::parse(b"{").err().unwrap();
    assert_eq!(
        stored::fault(Err(&error), &Settings::default()),
        Some(("Undecodable", format!("The job cannot be read: {error}")))
    );
}

fn fault(change: Value, config: &str) -> Option<(&'static str, String)> {
    read(&job(change), |job| stored::fault(Ok(job), &Settings::from_yaml(config).unwrap()))
}

#[test]
fn a_stored_job_that_no_webhook_saw_may_not_run() {
    assert_eq!(fault(json!({"metadata": {"namespace": "kube-system"}}), "").unwrap().0, "NamespaceExcluded");
}

#[test]
fn a_stored_job_that_is_invalid_may_not_run_in_any_mode() {
    let config = "rules: {ephemeraljob/counts: warn, schema/misspelt-field: warn}";
    let spec = json!({"replicas": 0, "parallelism": 0, "activeDeadlineSeconds": 0, "ttlSecondsAfterFinished": -1});
    let (reason, message) = fault(json!({"spec": spec}), config).unwrap();
    assert_eq!((reason, message.matches("[ephemeraljob/counts]").count()), ("Invalid", 3), "{message}");
}
