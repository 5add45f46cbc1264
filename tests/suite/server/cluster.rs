//! Certificates that look after themselves, and a cluster whose jobgate is down.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::rig::answer::{Answer, assert_says};
use crate::rig::cluster::Cluster;
use crate::rig::objects::{KRUISE, env, ephemeral_job, jobset_of, pod};
use crate::rig::process::Process;
use crate::rig::tls::{self, Connection};
use crate::rig::{items, text, until, with};

const NAME: &str = "jobgate.jobgate-system.svc";

fn secret() -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "jobgate-tls", "namespace": "jobgate-system"}})
}

fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap()
}

fn stored(cluster: &Cluster, key: &str) -> String {
    decoded(&cluster.api().get(&secret()).body["data"][key])
}

fn bundles(cluster: &Cluster) -> Vec<String> {
    let of = |kind: &str| {
        cluster
            .api()
            .fetch(&format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations/jobgate"))
            .allowed()
    };
    ["mutating", "validating"]
        .map(of)
        .iter()
        .flat_map(|found| items(&found["webhooks"]))
        .map(|hook| decoded(&hook["clientConfig"]["caBundle"]))
        .collect()
}

fn serves(replica: &Process, cluster: &Cluster) -> bool {
    let leaf = tls::Pair { certificate: stored(cluster, "tls.crt"), key: String::new() };
    let connection = Connection::open(&replica.address("address"), NAME, &stored(cluster, "ca.crt"), None);
    connection.is_ok_and(|connection| connection.server_certificate() == leaf.der())
}

/// Names `authority` as its issuer, and is signed with another key.
fn leaf_of_a_namesake(authority: &str) -> tls::Pair {
    let namesake = rcgen::Issuer::from_ca_cert_pem(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let names = [NAME.to_owned(), format!("{NAME}.cluster.local"), "localhost".to_owned()];
    let leaf = rcgen::CertificateParams::new(names).unwrap().signed_by(&key, &namesake).unwrap();
    tls::Pair { certificate: leaf.pem(), key: key.serialize_pem() }
}

fn all_serve_the_secret(cluster: &Cluster, replicas: &[Process]) {
    until("both to serve the Secret's leaf", || replicas.iter().all(|replica| serves(replica, cluster)))
}

#[test]
fn certificates_look_after_themselves() {
    let cluster = Cluster::bare();
    cluster.install_crds_with_stand_in_jobsets();
    cluster.install_chart(json!({"tls": {"selfManaged": {"lifetime": "24s"}}}));
    let second = cluster.run_deployment("jobgate", &["--listen=127.0.0.1:0"]);
    let replicas = [cluster.serve(&[]), second];
    all_serve_the_secret(&cluster, &replicas);

    no_call_fails_through_a_renewal_or_a_lost_secret(&cluster, &replicas);
    a_lost_ca_bundle_heals(&cluster);
    a_leaf_that_the_ca_did_not_sign_is_replaced(&cluster, &replicas);
    the_rights_reach_only_its_own_objects(&cluster);
}

fn no_call_fails_through_a_renewal_or_a_lost_secret(cluster: &Cluster, replicas: &[Process]) {
    let (first_ca, first_leaf) = (stored(cluster, "ca.crt"), stored(cluster, "tls.crt"));

    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // The API server's pooled connections would hide a bad certificate, so connect afresh too.
            for _ in (0..2000).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                assert!(cluster.webhooks_answer());
                for (replica, bundle) in replicas.iter().zip(bundles(cluster).iter().rev().step_by(5)) {
                    Connection::open(&replica.address("address"), NAME, bundle, None).unwrap();
                }
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        });
        until("a renewal", || stored(cluster, "tls.crt") != first_leaf);
        all_serve_the_secret(cluster, replicas);
        assert_eq!(stored(cluster, "ca.crt"), first_ca);

        cluster.api().delete(&secret()).allowed();
        until("a new Secret", || cluster.api().get(&secret()).is_allowed());
        all_serve_the_secret(cluster, replicas);
        is_done.store(true, Ordering::Relaxed);
    });
    let second_ca = stored(cluster, "ca.crt");
    assert!(
        second_ca != first_ca
            && bundles(cluster).iter().all(|bundle| bundle.contains(&first_ca) && bundle.contains(&second_ca))
    );
}

fn a_lost_ca_bundle_heals(cluster: &Cluster) {
    let second_ca = stored(cluster, "ca.crt");
    cluster.kubectl(r#"patch validatingwebhookconfiguration jobgate --type json -p [{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]"#, "").ok();
    until("the caBundle to heal", || {
        bundles(cluster).iter().all(|bundle| bundle.contains(&second_ca)) && cluster.webhooks_answer()
    });
}

fn a_leaf_that_the_ca_did_not_sign_is_replaced(cluster: &Cluster, replicas: &[Process]) {
    let second_ca = stored(cluster, "ca.crt");
    let forged = leaf_of_a_namesake(&second_ca);
    cluster
        .api()
        .patch(&secret(), json!({"stringData": {"tls.crt": forged.certificate, "tls.key": forged.key}}))
        .allowed();
    until("a leaf that the CA signed", || stored(cluster, "tls.crt") != forged.certificate);
    all_serve_the_secret(cluster, replicas);
    assert_eq!(stored(cluster, "ca.crt"), second_ca);
}

fn the_rights_reach_only_its_own_objects(cluster: &Cluster) {
    let may = |what: &str| {
        cluster.kubectl(&format!("auth can-i --as system:serviceaccount:jobgate-system:jobgate {what}"), "").code == 0
    };
    assert!(may("patch secret/jobgate-tls -n jobgate-system"));
    for denied in [
        "list secrets -n jobgate-system",
        "get secret/other -n jobgate-system",
        "create secrets -n default",
        "patch mutatingwebhookconfiguration/other",
    ] {
        assert!(!may(denied), "{denied}");
    }
}

#[track_caller]
fn assert_fails_closed(answer: &Answer, webhook: &str) {
    assert_says(text(&answer.body["message"]), &[&format!("failed calling webhook \"{webhook}.jobgate.dev\"")]);
}

#[test]
fn with_jobgate_down_only_what_needs_it_fails() {
    let (cluster, server) = Cluster::start(json!({}));
    cluster.grant(KRUISE, "patch", "pods/ephemeralcontainers");
    let (api, shop) = (cluster.api(), pod("shop-0"));
    let jobs = [jobset_of(json!({})), ephemeral_job("probe", json!({}))]
        .map(|job| with(&job, json!({"metadata": {"finalizers": ["example.com/a", "example.com/b"]}})));
    api.create_all(&[jobs[0].clone(), jobs[1].clone(), shop.clone()]);
    drop(server);

    let queued = with(&jobset_of(json!({})), json!({"metadata": {"name": "queued"}, "spec": {"suspend": true}}));
    api.create(&queued).allowed();
    assert_eq!(api.patch(&queued, json!({"spec": {"suspend": false}})).allowed()["spec"]["suspend"], false);
    assert_fails_closed(&api.create(&with(&jobs[1], json!({"metadata": {"name": "new"}}))), "ephemeraljobs");
    assert_fails_closed(&api.patch(&jobs[1], json!({"spec": {"ttlSecondsAfterFinished": 5}})), "ephemeraljobs");
    for job in &jobs {
        api.patch(job, json!({"metadata": {"finalizers": ["example.com/a"]}})).allowed();
        api.delete(job).allowed();
        api.patch(job, json!({"metadata": {"finalizers": null}})).allowed();
        assert_eq!(api.get(job).code, 404);
    }
    api.create(&with(&pod("of-a-jobset"), json!({"metadata": {"labels": {"jobset.sigs.k8s.io/jobset-name": "demo"}}})))
        .allowed();

    let marked = |name: &str| json!([{"name": "marked", "image": "busybox", "env": [{"name": name, "value": "x"}]}]);
    for marker in ["KRUISE_EJOB_ID", "JOBGATE_OWNER_KIND", "JOBGATE_REQUESTED_BY"] {
        assert_fails_closed(&api.add_ephemeral(&shop, marked(marker)), "forged-markers");
    }
    api.user(KRUISE, &[]).add_ephemeral(&shop, marked("KRUISE_EJOB_ID")).allowed();
    cluster.kubectl("debug shop-0 --profile general --image busybox", "").ok();

    a_jobset_from_the_outage_gains_nothing_by_forging(&cluster);

    let closed = json!({"jobFailurePolicy": "Fail"});
    cluster.install_chart(json!({"webhooks": closed, "config": {"debugPolicy": {"denyPrivileged": true}}}));
    let plain = || api.dry_run().add_ephemeral(&shop, json!([{"name": "plain", "image": "busybox"}]));
    until("the new policy", || !plain().is_allowed());
    assert_fails_closed(&plain(), "debug");
    assert_fails_closed(&api.patch(&queued, json!({"spec": {"suspend": true}})), "jobsets");
}

/// Starts and ends with jobgate down.
fn a_jobset_from_the_outage_gains_nothing_by_forging(cluster: &Cluster) {
    let api = cluster.api();
    let forged = json!([{"name": "JOBGATE_OWNER_NAME", "value": "victim"}, {"name": "KRUISE_EJOB_ID", "value": "x"}]);
    let container = |name: &str| json!([{"name": name, "image": "busybox:1", "env": forged}]);
    let annotations = json!({"jobgate.dev/requested-by": "admin", "jobgate.dev/ignore": "debug/*"});
    let template = jobset_of(json!({"containers": container("main"), "ephemeralContainers": container("entry")}));
    let stored =
        api.create(&with(&template, json!({"metadata": {"name": "forger", "annotations": annotations}}))).allowed();
    let its_pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "forger-0", "labels": {"jobset.sigs.k8s.io/jobset-name": "forger"}, "annotations": annotations},
        "spec": stored["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"],
    });
    assert_says(text(&api.create(&its_pod).body["message"]), &["spec.ephemeralContainers: Forbidden"]);

    let _server = cluster.serve(&[]);
    let created = api.create(&with(&its_pod, json!({"spec": {"ephemeralContainers": null}}))).allowed();
    assert_eq!(env(&created["spec"]["containers"][0])["JOBGATE_OWNER_NAME"], "forger");
    let entry = api.add_ephemeral(&created, container("entry"));
    assert!(entry.denials().iter().any(|(rule, _)| *rule == "debug/forged-marker"), "{entry:#?}");
}

#[test]
fn the_api_server_gets_in_with_its_client_certificate() {
    let authority = tls::authority();
    let cluster = Cluster::with_flags(|state| {
        let [certificate, key] = authority.sign("kube-apiserver").write(&state.join("client"));
        let users = json!([{"name": "*", "user": {"client-certificate": certificate, "client-key": key}}]);
        let configuration = json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "WebhookAdmissionConfiguration", "kubeConfigFile": state.join("users.json")});
        let plugins = ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"]
            .map(|name| json!({"name": name, "configuration": configuration}));
        let admission =
            json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": plugins});
        for (file, content) in [
            ("users.json", json!({"apiVersion": "v1", "kind": "Config", "users": users})),
            ("admission.json", admission),
        ] {
            std::fs::write(state.join(file), content.to_string()).unwrap();
        }
        format!("--admission-control-config-file={}/admission.json", state.display())
    });
    cluster.install_crds_with_stand_in_jobsets();
    cluster.install_chart(json!({"tls": {"clientCA": authority.certificate}}));
    let [client_ca, _] = authority.write(&cluster.file("client-ca"));
    let server = cluster.serve(&[&format!("--client-ca={client_ca}")]);
    let call = |identity: Option<&tls::Pair>| {
        Connection::open(&server.address("address"), NAME, &stored(&cluster, "ca.crt"), identity)?
            .post("/validate", b"{}")
    };
    assert_eq!(call(Some(&authority.sign("friend"))).unwrap().status, 400);
    assert!(call(None).is_err() && call(Some(&tls::authority().sign("stranger"))).is_err());
}
