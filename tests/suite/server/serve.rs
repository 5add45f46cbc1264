use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::rig::answer::assert_says;
use crate::rig::process::jobgate;
use crate::rig::server::{ON_FREE_PORTS, Server, recorded_review};
use crate::rig::{eventually, run, until};

#[test]
fn with_no_flags_it_prints_a_curl_line_that_gets_a_denial() {
    let server = Server::start(&[]);
    let curl = eventually("the curl line", || {
        server.process.output().lines().find(|line| line.starts_with("curl ")).map(str::to_owned)
    });
    for (flag, version) in [("--http1.1", "1.1"), ("--http2", "2")] {
        let answer = run(
            Command::new("sh").arg("-c").arg(format!("{curl} --noproxy '*' {flag} -w ' HTTP/%{{http_version}}.'")),
            "",
        )
        .ok();
        assert_says(&answer, &["\"allowed\":false", "[ephemeraljob/duplicate-name]", &format!(" HTTP/{version}.")]);
    }
    assert_eq!(
        server
            .process
            .metric("jobgate_requests_total{webhook=\"validate\",subject=\"ephemeraljob\",verdict=\"denied\"}"),
        2
    );
}

#[test]
fn its_own_key_is_private() {
    let server = Server::start(&[]);
    assert_eq!(std::fs::metadata(server.certs.path().join("tls.key")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn with_no_cluster_it_names_the_idle_rules() {
    let server = Server::start(&[]);
    until("the curl line", || server.process.output().contains("curl "));
    assert_says(&server.process.output(), &["the rules that need a cluster are skipped", "ephemeraljob/rights"]);
}

#[test]
fn with_no_cluster_it_is_healthy() {
    let server = Server::start(&[]);
    until("readiness", || server.process.is_ready());
    assert!(server.process.is_ready() && server.process.admin("/livez").ends_with("ok\n"));
}

#[test]
fn its_certificates_expiry_is_a_metric() {
    let server = Server::start(&[]);
    until("readiness", || server.process.is_ready());
    assert!(server.process.metric("jobgate_certificate_expiry_timestamp_seconds") > 1_700_000_000);
}

#[test]
fn a_body_that_is_no_review_gets_a_4xx_that_says_why() {
    let server = Server::start(&[]);
    let whole = recorded_review("pod-create-mutate");
    let no_uid = br#"{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {}}"#;
    for (path, body, status, why) in [
        ("/mutate", &whole[..900], 400, "it is not JSON: EOF"),
        ("/mutate", b"", 400, "it is not JSON"),
        ("/mutate", b"{\"a\": \"\xff\"}", 400, "it is not UTF-8"),
        ("/validate", &[b'['; 100_000], 400, "nested more than 100 levels"),
        ("/validate", b"[]", 400, "apiVersion and kind"),
        ("/validate", no_uid, 400, "no request.uid"),
        ("/", &whole, 404, "/mutate or /validate"),
    ] {
        let reply = server.connect().post(path, body).unwrap();
        assert!(reply.status == status && reply.body.contains(why), "{why}: {reply:?}");
    }
    let deep = format!(r#"{{"request": {{"uid": "known", "object": {}{}}}}}"#, "[".repeat(5000), "]".repeat(5000));
    let reply = server.connect().post("/validate?timeout=10s", deep.as_bytes()).unwrap();
    assert_says(&reply.body, &["\"uid\":\"known\",\"allowed\":false", "nested more than 100 levels"]);
}

#[test]
fn on_sigterm_it_drains_before_it_exits() {
    let mut server = Server::start(&["--shutdown-delay=5s"]);
    let (review, mut open, mut slow) = (recorded_review("jobset-create-validate"), server.connect(), server.connect());
    assert!(!open.post("/validate", &review).unwrap().head.contains("connection: close"));
    slow.send_head("/validate", review.len()).unwrap();

    server.process.signal("TERM");
    until("it to go unready", || !server.process.is_ready());
    for connection in [&mut open, &mut server.connect()] {
        let reply = connection.post("/validate", &review).unwrap();
        assert!(reply.status == 200 && reply.head.contains("connection: close"), "{reply:?}");
    }
    let address = server.process.address("address");
    until("the port to close", || std::net::TcpStream::connect(&address).is_err());
    slow.send(&review).unwrap();
    assert_eq!(slow.reply().unwrap().status, 200);
    assert_eq!(server.process.exit_code(), Some(0));
}

#[test]
fn a_mistake_at_start_up_names_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.yaml"), "rules: {jobset/imutable: warn}").unwrap();
    let start = |flags: &[&str]| run(jobgate().current_dir(&folder).args(ON_FREE_PORTS).args(flags), "");
    start(&["--config", "config.yaml"]).failed_with(&["config.yaml", "\"jobset/immutable\""]);
    start(&["--tls-cert", "none.crt", "--tls-key", "none.key"]).failed_with(&["cannot read none.crt"]);
    start(&["--tls-cert", "config.yaml", "--tls-key", "config.yaml"]).failed_with(&["not a PEM X.509 certificate"]);
    start(&["--in-cluster"]).failed_with(&["only in a pod"]);
    run(jobgate().env("JOBGATE_KUBE_VERSION", "1.20").arg("serve"), "")
        .failed_with(&["the oldest supported version is 1.32"]);
    run(jobgate().arg("reconcile"), "").failed_with(&["--kubeconfig or --in-cluster"]);
}
