//! Pod Security and the kubelet's refusals, for JobSets and for debug containers.

use serde_json::{Value, json};

use crate::rig::answer::{Answer, assert_says};
use crate::rig::cluster::Api;
use crate::rig::objects::{POD, ephemeral_job, jobset_of, pod};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{until, with, yaml};

const POD_SECURITY: &str = "preflight/pod-security";
const KUBELET: &str = "preflight/kubelet";
const ADDED: &str = "spec.template.ephemeralContainers[0]";

/// A namespace at this level, once jobgate has seen it.
fn enforcing(name: &'static str, level: &str, version: &str) -> Api<'static> {
    let labels =
        json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
    SHARED.cluster.add_namespace(name, labels);
    let api = SHARED.cluster.api().within(name);
    let probe = jobset_of(json!({"hostPID": true}));
    until("the namespace to be seen", || !fields(&api.dry_run().create(&probe), POD_SECURITY).is_empty());
    api
}

/// The fields that a rule warns about.
fn fields<'a>(answer: &'a Answer, rule: &str) -> Vec<&'a str> {
    let of_rule = answer.warnings.iter().filter(|warning| warning.ends_with(&format!("[{rule}]")));
    of_rule.map(|warning| warning.split_once(": ").unwrap().0).collect()
}

/// A pod's spec with one container, from the YAML of each.
fn spec(pod: &str, container: &str) -> Value {
    let container = with(&json!({"name": "main", "image": "busybox:1"}), yaml(&format!("{{{container}}}")));
    with(&json!({"containers": [container]}), yaml(&format!("{{{pod}}}")))
}

#[track_caller]
fn assert_warns_at(api: Api<'_>, spec: &Value, rule: &str, expected: &[&str]) {
    let answer = api.dry_run().create(&jobset_of(spec.clone()));
    assert!(answer.is_allowed(), "{answer:#?}");
    let expected: Vec<String> = expected.iter().map(|field| format!("{POD}.{field}")).collect();
    assert_eq!(fields(&answer, rule), expected, "{spec}");
}

#[test]
fn a_jobset_is_warned_exactly_when_pod_security_refuses_its_pod() {
    let baseline = enforcing("psa-baseline", "baseline", "latest");
    let restricted = enforcing("psa-restricted", "restricted", "latest");
    let old = enforcing("psa-old", "restricted", "v1.7");
    let safe_pod = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}";
    let safe = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}";
    let sysctl = |name: &str| format!("securityContext: {{sysctls: [{{name: {name}, value: '1'}}]}}");
    let sidecar = "initContainers: [{name: s, image: busybox, restartPolicy: Always, ports: [{containerPort: 80, hostPort: 80}]}]";
    let volume = |source: &str| format!("{safe_pod}, volumes: [{{name: v, {source}}}]");
    let cases: &[(Api<'_>, &str, &str, &[&str])] = &[
        (baseline, "", "", &[]),
        (baseline, "hostNetwork: true", "ports: [{containerPort: 80}]", &["hostNetwork"]),
        (baseline, sidecar, "", &["initContainers[0].ports[0].hostPort"]),
        (baseline, "", "securityContext: {capabilities: {add: [CHOWN]}}", &[]),
        (
            baseline,
            "",
            "securityContext: {capabilities: {add: [CHOWN, IPC_LOCK]}}",
            &["containers[0].securityContext.capabilities.add[1]"],
        ),
        (baseline, &sysctl("net.ipv4.tcp_syncookies"), "", &[]),
        (baseline, &sysctl("net.core.somaxconn"), "", &["securityContext.sysctls[0].name"]),
        (restricted, safe_pod, safe, &[]),
        (restricted, "", "", &["containers[0].securityContext", "securityContext", "securityContext"]),
        (restricted, &volume(""), safe, &[]),
        (restricted, &volume("nfs: {server: files, path: /}"), safe, &["volumes[0].nfs"]),
        (restricted, "os: {name: windows}, securityContext: {runAsNonRoot: true}", "", &[]),
        (old, "securityContext: {runAsNonRoot: true}", "", &[]),
        (old, "securityContext: {runAsNonRoot: false}", "", &["securityContext.runAsNonRoot"]),
    ];
    for (api, of_pod, of_container, expected) in cases {
        let spec = spec(of_pod, of_container);
        assert_warns_at(*api, &spec, POD_SECURITY, expected);
        let real = api.dry_run().create(&with(&pod("real"), json!({"spec": spec})));
        assert_eq!(
            real.body["message"].to_string().contains("violates PodSecurity"),
            !expected.is_empty(),
            "{real:#?}"
        );
    }
    assert_warns_at(api_in("psa-none"), &spec("hostNetwork: true", ""), POD_SECURITY, &[]);
}

#[test]
fn a_jobset_is_warned_of_what_the_kubelet_refuses() {
    let api = api_in("kubelet-refusals");
    let root = "securityContext: {runAsNonRoot: true, runAsUser: 0}";
    let mount = |name: &str, rest: &str| {
        format!("volumeMounts: [{{name: v, mountPath: /v, subPathExpr: '$({name})'}}], {rest}")
    };
    let (volume, expression) = ("volumes: [{name: v, emptyDir: {}}]", &["containers[0].volumeMounts[0].subPathExpr"]);
    let cases: &[(&str, &str, &[&str])] = &[
        ("", "image: 'team/App:1'", &["containers[0].image"]),
        ("", "image: 'team/app:V1'", &[]),
        (root, "", &["securityContext.runAsUser"]),
        (root, "securityContext: {runAsUser: 1000}", &[]),
        (root, "securityContext: {runAsNonRoot: false}", &[]),
        (
            "securityContext: {runAsNonRoot: true}",
            "securityContext: {runAsUser: 0}",
            &["containers[0].securityContext.runAsUser"],
        ),
        (volume, &mount("RUN_NMAE", "env: [{name: RUN_NAME, value: a}]"), expression),
        (volume, &mount("RUN", "env: [{name: RUN}]"), expression),
        (volume, &mount("RUN", "env: [{name: RUN, value: a}]"), &[]),
        (volume, &mount("RUN", "envFrom: [{configMapRef: {name: c}}]"), &[]),
        (volume, &mount("JOB_COMPLETION_INDEX", ""), &[]),
        (volume, &mount("JOBSET_NAME", ""), &[]),
        (volume, &mount("DB_SERVICE_HOST", ""), &[]),
    ];
    for (of_pod, of_container, expected) in cases {
        assert_warns_at(api, &spec(of_pod, of_container), KUBELET, expected);
    }
}

#[test]
fn a_debug_container_is_warned_of_what_would_stop_it() {
    let api = enforcing("psa-debug", "restricted", "latest");
    let safe = json!({"securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}});
    let mut shop = pod("shop-0");
    shop["spec"]["securityContext"] = yaml("{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}");
    shop["spec"]["containers"][0]["securityContext"] = safe["securityContext"].clone();
    api.create(&shop).allowed();

    let good = with(&safe, json!({"name": "probe", "image": "busybox:1", "securityContext": {"runAsUser": 1000}}));
    for (change, rule, field) in [
        ("securityContext: {capabilities: {add: [NET_ADMIN]}}", POD_SECURITY, "securityContext.capabilities.add[0]"),
        ("securityContext: {runAsUser: null}", KUBELET, "securityContext.runAsUser"),
        ("image: BusyBox", KUBELET, "image"),
    ] {
        let container = with(&good, yaml(change));
        api.dry_run().create(&ephemeral_job("probe", container.clone())).warned(rule, &format!("{ADDED}.{field}"));
        let by_hand = api.dry_run().add_ephemeral(&shop, json!([container]));
        assert_eq!(fields(&by_hand, rule), [format!("spec.ephemeralContainers[0].{field}")], "{by_hand:#?}");
        assert_eq!(by_hand.is_allowed(), rule == KUBELET, "{by_hand:#?}");
    }
    api.dry_run().add_ephemeral(&shop, json!([good])).silent();
    let job = api.dry_run().create(&ephemeral_job("probe", good));
    assert!(job.is_allowed() && fields(&job, POD_SECURITY).is_empty() && fields(&job, KUBELET).is_empty(), "{job:#?}");
}

#[test]
fn a_denied_job_is_not_told_that_it_will_wait() {
    let api = api_in("denied-and-waiting").dry_run();
    let admitted = api.create(&ephemeral_job("probe", json!({})));
    assert_says(admitted.warned("ephemeraljob/few-matches", "spec.selector"), &["will wait"]);
    let denied = api.create(&ephemeral_job("probe", json!({"ports": [{"containerPort": 80}]})));
    denied.denied("ephemeraljob/forbidden-field", &format!("{ADDED}.ports"));
    assert!(denied.warnings.is_empty(), "{denied:#?}");
}
