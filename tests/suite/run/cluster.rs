//! `jobgate run` and `jobgate logs`, with the reconciler and a simulated kubelet, which serves no logs.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::{exited, names, running};
use crate::rig::objects::{kruise_lease, pod, ready_node};
use crate::rig::process::jobgate;
use crate::rig::{Ran, eventually, items, run, text, until, with, yaml};

const JOBS: &str = "/apis/apps.kruise.io/v1alpha1/namespaces/default/ephemeraljobs";

fn command(cluster: &Cluster, name: &str, flags: &str) -> Command {
    let mut command = jobgate();
    command.arg(name).arg("--kubeconfig").arg(cluster.file("kubeconfig")).args(flags.split_whitespace());
    command
}

/// A `jobgate run` on the pods labelled `app=shop`.
struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    fn start(cluster: &Cluster) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let mut command = command(cluster, "run", "-l app=shop --image busybox:1 -o json -- true");
        command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    /// The name of its job and of its container.
    fn name(&mut self) -> String {
        eventually("the job's name", || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let said = std::fs::read_to_string(&self.stderr).unwrap();
            let name = said.split_once("created ejob/").and_then(|(_, rest)| rest.split_once(' '));
            assert!(name.is_some() || !has_ended, "{said}");
            name.map(|(name, _)| name.to_owned())
        })
    }

    fn end(&mut self) -> Ran {
        let code = eventually("run to end", || self.child.try_wait().unwrap()).code().unwrap();
        let read = |file: &NamedTempFile| std::fs::read_to_string(file).unwrap();
        Ran { code, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn entered(cluster: &Cluster, container: &str, count: usize) -> Vec<Value> {
    eventually("the containers", || Some(cluster.pods_with(container)).filter(|pods| pods.len() >= count))
}

fn spec(cluster: &Cluster, job: &str) -> Value {
    cluster.api().fetch(&format!("{JOBS}/{job}")).allowed()["spec"].take()
}

#[track_caller]
fn exits(ran: &Ran, code: i32, said: &[&str]) {
    assert_eq!(ran.code, code, "{ran:#?}");
    assert_says(&ran.stderr, said);
}

#[test]
fn a_run_goes_from_preview_to_report() {
    let (cluster, _server) =
        Cluster::start_with_stand_in_jobsets(json!({"reconciler": {"enabled": true, "installCRD": true}}));
    cluster.api().create(&ready_node()).allowed();
    (0..3).for_each(|index| _ = cluster.api().create(&pod(&format!("shop-{index}"))).allowed());

    creates_nothing_when_it_should_not(&cluster);
    let reconciler = cluster.run_deployment("jobgate-reconciler", &[]);
    until("a leader", || !reconciler.logged("leading").is_empty());
    let first = widens_after_the_first_pod(&cluster, 0, 0);
    assert_ne!(widens_after_the_first_pod(&cluster, 3, 1), first);
    goes_no_further_than_a_pod_that_cannot_start(&cluster);
    shows_why_the_command_did_not_start(&cluster);
    names_a_profile_that_pod_security_allows(&cluster);
    for signal in ["INT", "TERM", "HUP"] {
        pauses_on(&cluster, signal);
    }
    pauses_on_a_hangup_with_nobody_reading(&cluster);

    cluster.kubectl("create namespace kruise-system", "");
    cluster.kubectl("create -f -", kruise_lease().to_string()).ok();
    let flags = "-l app=shop --image busybox:1 --per-node --node-condition gpu -- true";
    exits(&run(&mut command(&cluster, "run", flags), ""), 2, &["Kruise", "--per-node and --node-condition"]);
}

fn creates_nothing_when_it_should_not(cluster: &Cluster) {
    let try_with = |flags: &str| run(&mut command(cluster, "run", &format!("--image busybox:1 {flags} -- true")), "");
    let preview = try_with("-l app=shop --max-pods 2 --env A=b --dry-run").ok();
    assert_says(&preview, &["Would add the container to 2 pods", "shop-0 on node1", "1 over the replicas limit"]);
    let manifest = yaml(&preview);
    let container = &manifest["spec"]["template"]["ephemeralContainers"][0];
    assert_eq!(container["targetContainerName"], "app");
    assert_eq!(container["env"], json!([{"name": "A", "value": "b"}]));
    cluster.api().dry_run().create(&manifest).allowed();

    let in_crowd = |index| with(&pod(&format!("crowd-{index}")), json!({"metadata": {"labels": {"app": "crowd"}}}));
    cluster.api().create_all(&(0..21).map(in_crowd).collect::<Vec<_>>());
    exits(&try_with("-l app=crowd"), 2, &["21 pods", "--yes"]);
    exits(&try_with("-l app=none"), 2, &["no pod", "app=none"]);
    exits(&try_with("jobset/none"), 2, &["there is no JobSet"]);
    exits(&try_with("-l app=crowd --yes"), 2, &["no controller", "reconciler.enabled=true"]);
    assert_eq!(cluster.api().fetch(JOBS).allowed()["items"], json!([]));
}

/// Returns the job's name.
fn widens_after_the_first_pod(cluster: &Cluster, last_pods_code: i64, expected: i32) -> String {
    let mut running_job = Running::start(cluster);
    let name = running_job.name();
    let first = entered(cluster, &name, 1);
    assert_eq!((first.len(), &spec(cluster, &name)["parallelism"]), (1, &json!(1)));
    cluster.report(&pod(names(&first)[0]), &name, running());
    entered(cluster, &name, 3);
    for (target, code) in [("shop-0", 0), ("shop-1", 0), ("shop-2", last_pods_code)] {
        cluster.report(&pod(target), &name, exited(code));
    }

    let later = || run(&mut command(cluster, "logs", &format!("ejob/{name} -o json")), "");
    for ran in [running_job.end(), later()] {
        exits(&ran, expected, &["cannot read the log of shop-2"]);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        let mut unread: Vec<&str> = items(&report["unreadable"]).iter().map(|entry| text(&entry["pod"])).collect();
        unread.sort_unstable();
        assert_eq!((text(&report["name"]), unread), (name.as_str(), vec!["shop-0", "shop-1", "shop-2"]));
    }
    name
}

fn goes_no_further_than_a_pod_that_cannot_start(cluster: &Cluster) {
    let mut running_job = Running::start(cluster);
    let name = running_job.name();
    let first = entered(cluster, &name, 1);
    cluster.report(&pod(names(&first)[0]), &name, json!({"waiting": {"reason": "InvalidImageName"}}));
    let ran = running_job.end();
    exits(&ran, 2, &["did not start in any pod", "2 pods not entered"]);
    assert_says(&ran.stdout, &["InvalidImageName"]);
    assert_eq!(cluster.pods_with(&name).len(), 1);
}

fn shows_why_the_command_did_not_start(cluster: &Cluster) {
    let mut running_job = Running::start(cluster);
    let name = running_job.name();
    let first = entered(cluster, &name, 1);
    let layers = "failed to create containerd task: ".repeat(6);
    let message = format!("{layers}unable to start container process: exec: \"true\": executable file not found");
    let end = json!({"terminated": {"exitCode": 128, "reason": "StartError", "message": message}});
    cluster.report(&pod(names(&first)[0]), &name, end);
    assert_says(&running_job.end().stdout, &["executable file not found"]);
}

fn names_a_profile_that_pod_security_allows(cluster: &Cluster) {
    cluster.add_namespace("guarded", json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    cluster.api().within("guarded").create(&pod("shop")).allowed();
    let ran = run(&mut command(cluster, "run", "-n guarded -l app=shop --image busybox:1 -- true"), "");
    exits(&ran, 2, &["--profile baseline"]);
}

fn pauses_on(cluster: &Cluster, signal: &str) {
    let mut running_job = Running::start(cluster);
    let name = running_job.name();
    let first = entered(cluster, &name, 1);
    run(Command::new("sh").args(["-c", &format!("kill -{signal} {}", running_job.child.id())]), "").ok();
    exits(&running_job.end(), 130, &["paused", "still running", names(&first)[0]]);
    assert_eq!(spec(cluster, &name)["paused"], true);
}

fn pauses_on_a_hangup_with_nobody_reading(cluster: &Cluster) {
    let mut command = command(cluster, "run", "-l app=shop --image busybox:1 -- true");
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let name = lines.filter_map(|line| Some(line.split_once("created ejob/")?.1.split(' ').next()?.to_owned())).take(1);
    let name: String = name.collect();
    run(Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]), "").ok();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(spec(cluster, &name)["paused"], true);
}
