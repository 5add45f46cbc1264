//! A real etcd and kube-apiserver on loopback. Starting them is slow, so prefer the pair in `shared`.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use http_body_util::BodyExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::answer::Answer;
use super::process::Process;
use super::{Ran, items, objects, path, run, text, until, with};

/// The code of an answer that never came.
pub const NO_ANSWER: u16 = 599;

static TOOLS: LazyLock<String> =
    LazyLock::new(|| run(&mut Command::new(path("scripts/tools.sh")), "").ok().trim().to_owned());

/// A tool of the test set-up, which can reach no cluster unless it is told one.
pub fn tool(name: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(name);
    command.env("PATH", &*TOOLS).env("KUBECONFIG", "/dev/null");
    command
}

fn which(name: &str) -> PathBuf {
    std::env::split_paths(&*TOOLS).map(|folder| folder.join(name)).find(|file| file.exists()).unwrap()
}

/// The first of four free ports, below the range that the kernel hands out by itself.
fn free_ports() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let candidate =
        || 20_000 + ((std::process::id() % 3000 * 61 % 3000) as u16 + NEXT.fetch_add(1, Ordering::Relaxed)) % 3000 * 4;
    std::iter::repeat_with(candidate)
        .find(|base| (0..4).all(|offset| TcpListener::bind(("127.0.0.1", base + offset)).is_ok()))
        .unwrap()
}

const STAND_INS: &str = "tests/cluster/crds";

fn crd_folder() -> PathBuf {
    std::env::var_os("JOBGATE_TEST_CRDS").map_or_else(|| path(STAND_INS), PathBuf::from)
}

fn crd_files(folder: &std::path::Path, part: &str) -> Vec<PathBuf> {
    let files = std::fs::read_dir(folder).unwrap().flatten();
    files.filter(|file| file.file_name().to_string_lossy().contains(part)).map(|file| file.path()).collect()
}

pub struct Cluster {
    client: kube::Client,
    runtime: Runtime,
    state: TempDir,
    pub webhook_port: u16,
}

/// One user's requests. Objects with no namespace go to `default`, or where `within` says.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    cluster: &'a Cluster,
    user: Option<&'a str>,
    groups: &'a [&'a str],
    query: &'static str,
    namespace: &'a str,
}

impl Cluster {
    /// With no CRD and no webhook.
    pub fn bare() -> Self {
        Self::with_flags(|_| String::new())
    }

    /// `flags` may write files into the state folder, and returns more flags for the API server.
    pub fn with_flags(flags: impl FnOnce(&std::path::Path) -> String) -> Self {
        let (state, port) = (TempDir::new().unwrap(), free_ports());
        let mut up = tool(path("tests/cluster/control-plane.sh"));
        up.arg("up").env("STATE_DIR", state.path()).env("BASE_PORT", port.to_string()).env("ETCD", which("etcd"));
        up.env("BIN_DIR", which("kube-apiserver").parent().unwrap());
        run(up.env("APISERVER_FLAGS", format!("--allow-privileged {}", flags(state.path()))), "").ok();
        Self::connect(state, port + 3)
    }

    /// One that somebody else started on loopback, and that is left running.
    #[allow(dead_code, reason = "only a benchmark uses it")]
    pub fn already_running(kubeconfig: &std::path::Path) -> Self {
        let (state, kubeconfig) = (TempDir::new().unwrap(), Kubeconfig::read_from(kubeconfig).unwrap());
        for cluster in kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref()) {
            let server: hyper::Uri = cluster.server.as_deref().unwrap_or_default().parse().unwrap();
            let is_loopback = matches!(server.host(), Some("127.0.0.1" | "[::1]" | "localhost"));
            assert!(is_loopback && cluster.proxy_url.is_none(), "{server} is not on loopback");
        }
        std::fs::write(state.path().join("kubeconfig"), json!(kubeconfig).to_string()).unwrap();
        Self::connect(state, free_ports())
    }

    fn connect(state: TempDir, webhook_port: u16) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let client = runtime.block_on(async {
            let kubeconfig = Kubeconfig::read_from(state.path().join("kubeconfig")).unwrap();
            let mut config =
                kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
            config.default_retry = false;
            kube::Client::try_from(config).unwrap()
        });
        Self { client, runtime, state, webhook_port }
    }

    /// With the CRDs of JobSet and Kruise, the chart, and jobgate serving under the chart's ServiceAccount.
    pub fn start(values: Value) -> (Self, Process) {
        Self::start_with(values, crd_files(&crd_folder(), "jobsets"))
    }

    /// The same, but JobSet's CRD is always the stand-in. The real one costs an API server as much as its own start.
    pub fn start_with_stand_in_jobsets(values: Value) -> (Self, Process) {
        Self::start_with(values, crd_files(&path(STAND_INS), "jobsets"))
    }

    fn start_with(values: Value, mut crds: Vec<PathBuf>) -> (Self, Process) {
        let cluster = Self::bare();
        let chart_has_a_crd = values["reconciler"]["enabled"] == true && values["reconciler"]["installCRD"] != false;
        if !chart_has_a_crd {
            crds.extend(crd_files(&crd_folder(), "ephemeraljobs"));
        }
        cluster.create_crds(&crds);
        cluster.install_chart(values);
        let server = cluster.serve(&[]);
        (cluster, server)
    }

    /// Installs the CRD files whose names contain `part`: upstream's if `JOBGATE_TEST_CRDS` is set, or stand-ins.
    pub fn install_crds(&self, part: &str) {
        self.create_crds(&crd_files(&crd_folder(), part));
    }

    /// Kruise's CRD, and the stand-in for JobSet's that [`Self::serve`] needs.
    pub fn install_crds_with_stand_in_jobsets(&self) {
        self.create_crds(&[crd_files(&path(STAND_INS), "jobsets"), crd_files(&crd_folder(), "ephemeraljobs")].concat());
    }

    fn create_crds(&self, files: &[PathBuf]) {
        let flags: Vec<String> = files.iter().map(|file| format!("-f {}", file.display())).collect();
        self.kubectl(&format!("create --validate=false {}", flags.join(" ")), "").ok();
        self.await_crds();
    }

    /// Stand-ins for some of the operators' kinds.
    pub fn install_operator_crds(&self) {
        self.create_crds(&[path("tests/cluster/operator-crds.yaml")]);
    }

    fn await_crds(&self) {
        until("the CRDs", || self.kubectl("wait crd --all --for condition=Established", "").code == 0);
    }

    pub fn install_chart(&self, values: Value) {
        std::fs::write(self.file("values.json"), values.to_string()).unwrap();
        let mut install = tool(path("tests/cluster/install.sh"));
        install
            .env("STATE_DIR", self.state.path())
            .arg(self.webhook_port.to_string())
            .arg("--values")
            .arg(self.file("values.json"));
        run(&mut install, "").ok();
        if values["reconciler"]["enabled"] == true {
            self.await_crds();
        }
    }

    /// Returns once the new one is ready. etcd keeps the objects.
    pub fn restart_api_server(&self) {
        run(tool(path("tests/cluster/control-plane.sh")).arg("restart").env("STATE_DIR", self.state.path()), "").ok();
        until("the API server", || self.api().fetch("/readyz").is_allowed());
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.state.path().join(name)
    }

    /// Runs one of the chart's Deployments as a local process. Later flags replace earlier ones.
    pub fn run_deployment(&self, name: &str, flags: &[&str]) -> Process {
        let args = std::fs::read_to_string(self.file(&format!("{name}.args"))).unwrap();
        let is_replaced = |arg: &str| flags.iter().any(|flag| flag.split('=').next() == arg.split('=').next());
        Process::start(args.lines().filter(|arg| !is_replaced(arg)).chain(flags.iter().copied()))
    }

    pub fn serve(&self, flags: &[&str]) -> Process {
        let server = self.run_deployment("jobgate", flags);
        until("jobgate to be ready", || server.is_ready());
        until("the webhooks to answer", || self.webhooks_answer());
        server
    }

    /// Whether both configurations reach jobgate. A JobSet shows that only by its defaults, because it fails open.
    pub fn webhooks_answer(&self) -> bool {
        let answer = self.api().dry_run().create(&objects::jobset_of(json!({})));
        let fails_closed = self.api().dry_run().create(&objects::ephemeral_job("webhooks-answer", json!({})));
        (answer.body["spec"]["network"].is_object() || text(&answer.body["message"]).contains("denied the request"))
            && !text(&fails_closed.body["message"]).contains("failed calling webhook")
    }

    pub fn kubectl(&self, args: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut kubectl = tool("kubectl");
        kubectl.arg("--kubeconfig").arg(self.file("kubeconfig")).arg("--cache-dir").arg(self.file("cache"));
        run(kubectl.current_dir(path("")).args(args.split_whitespace()), input)
    }

    pub fn api(&self) -> Api<'_> {
        Api { cluster: self, user: None, groups: &[], query: "", namespace: "default" }
    }

    /// Lets a user, or a group if the name says so, use these resources everywhere.
    pub fn grant(&self, subject: &str, verbs: &str, resources: &str) {
        let name = format!("grant-{}", fastrand::u64(..));
        self.kubectl(&format!("create clusterrole {name} --verb {verbs} --resource {resources}"), "").ok();
        let subject =
            subject.strip_prefix("group:").map_or(format!("--user {subject}"), |group| format!("--group {group}"));
        self.kubectl(&format!("create clusterrolebinding {name} --clusterrole {name} {subject}"), "").ok();
    }

    /// Takes one verb on one resource out of a ClusterRole.
    pub fn revoke(&self, role: &str, resource: &str, verb: &str) {
        let url = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{role}");
        let mut rules = Vec::new();
        for rule in items(&self.api().fetch(&url).allowed()["rules"]) {
            for granted in items(&rule["resources"]) {
                let verbs: Vec<_> =
                    items(&rule["verbs"]).iter().filter(|own| granted != resource || *own != verb).collect();
                rules.extend((!verbs.is_empty()).then(|| with(rule, json!({"resources": [granted], "verbs": verbs}))));
            }
        }
        self.api().send("PATCH", &url, "application/merge-patch+json", &json!({"rules": rules})).allowed();
    }

    pub fn add_namespace(&self, name: &str, labels: Value) {
        self.api()
            .create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}))
            .allowed();
        self.api().create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}})).allowed();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        run(tool(path("tests/cluster/control-plane.sh")).arg("down").env("STATE_DIR", self.state.path()), "");
    }
}

/// The URL of the list that an object belongs to.
fn collection(namespace: &str, object: &Value) -> String {
    const CLUSTER_WIDE: &[&str] = &[
        "Namespace",
        "Node",
        "ClusterQueue",
        "ClusterTrainingRuntime",
        "Cohort",
        "DeviceClass",
        "ResourceSlice",
        "PersistentVolume",
        "PriorityClass",
        "RuntimeClass",
        "ResourceFlavor",
        "StorageClass",
        "Topology",
        "AdmissionCheck",
        "WorkloadPriorityClass",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
    ];
    let (version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let root = if version == "v1" { "api" } else { "apis" };
    let plural = match kind.to_lowercase() {
        name if name.ends_with('s') => name + "es",
        name if name.ends_with('y') => format!("{}ies", name.trim_end_matches('y')),
        name => name + "s",
    };
    match object["metadata"]["namespace"].as_str().unwrap_or(namespace) {
        _ if CLUSTER_WIDE.contains(&kind) => format!("/{root}/{version}/{plural}"),
        namespace => format!("/{root}/{version}/namespaces/{namespace}/{plural}"),
    }
}

impl<'a> Api<'a> {
    pub fn within(self, namespace: &'a str) -> Self {
        Self { namespace, ..self }
    }

    fn url(self, object: &Value) -> String {
        format!("{}/{}", collection(self.namespace, object), text(&object["metadata"]["name"]))
    }

    pub fn dry_run(self) -> Self {
        Self { query: "?dryRun=All", ..self }
    }

    pub fn user(self, user: &'a str, groups: &'a [&'a str]) -> Self {
        Self { user: Some(user), groups, ..self }
    }

    pub fn send(self, method: &str, url: &str, content_type: &str, body: &Value) -> Answer {
        let mut request = hyper::Request::builder()
            .method(method)
            .uri(format!("{url}{}", self.query))
            .header("content-type", content_type);
        for (header, value) in self
            .user
            .iter()
            .map(|user| ("impersonate-user", user))
            .chain(self.groups.iter().map(|group| ("impersonate-group", group)))
        {
            request = request.header(header, *value);
        }
        let request =
            request.body(if body.is_null() { Vec::new() } else { body.to_string().into_bytes() }.into()).unwrap();
        self.cluster.runtime.block_on(async {
            let (head, body) = match self.cluster.client.send(request).await {
                Ok(response) => response.into_parts(),
                Err(error) => {
                    return Answer {
                        code: NO_ANSWER,
                        body: json!({"message": error.to_string()}),
                        warnings: Vec::new(),
                    };
                }
            };
            let unquoted = |header: &hyper::header::HeaderValue| {
                serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ")?).ok()
            };
            let warnings = head.headers.get_all("warning").iter().filter_map(unquoted).collect();
            let body = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap_or_default();
            Answer { code: head.status.as_u16(), body, warnings }
        })
    }

    pub fn fetch(self, url: &str) -> Answer {
        self.send("GET", url, "application/json", &Value::Null)
    }

    pub fn create(self, object: &Value) -> Answer {
        self.send("POST", &collection(self.namespace, object), "application/json", object)
    }

    /// The stored version of the object that this one names.
    pub fn get(self, object: &Value) -> Answer {
        self.fetch(&self.url(object))
    }

    pub fn replace(self, object: &Value) -> Answer {
        self.send("PUT", &self.url(object), "application/json", object)
    }

    pub fn patch(self, object: &Value, patch: Value) -> Answer {
        self.send("PATCH", &self.url(object), "application/merge-patch+json", &patch)
    }

    pub fn set_status(self, object: &Value, status: Value) -> Answer {
        self.send(
            "PATCH",
            &format!("{}/status", self.url(object)),
            "application/merge-patch+json",
            &json!({"status": status}),
        )
    }

    pub fn delete(self, object: &Value) -> Answer {
        self.send("DELETE", &self.url(object), "application/json", &json!({"gracePeriodSeconds": 0}))
    }

    pub fn add_ephemeral(self, pod: &Value, containers: Value) -> Answer {
        let patch = json!({"spec": {"ephemeralContainers": containers}});
        self.send(
            "PATCH",
            &format!("{}/ephemeralcontainers", self.url(pod)),
            "application/strategic-merge-patch+json",
            &patch,
        )
    }

    /// Creates many objects, a few at a time.
    pub fn create_all(self, objects: &[Value]) {
        std::thread::scope(|scope| {
            for share in objects.chunks(objects.len().div_ceil(8).max(1)) {
                scope.spawn(move || share.iter().for_each(|object| _ = self.create(object).allowed()));
            }
        });
    }
}
