//! A short run over time: batch Jobs under the real Job controller and scheduler, on played kubelets.

use std::process::{Child, Stdio};

use crate::rig::cluster::{Cluster, tool};
use crate::why::over_time::plan::Plan;
use crate::why::over_time::run;

struct Component(Child);

impl Component {
    fn start(cluster: &Cluster, program: &str, flags: &[&str]) -> Self {
        let mut command = tool(program);
        command.arg("--kubeconfig").arg(cluster.file("kubeconfig"));
        command.args(["--secure-port=0", "--leader-elect=false"]).args(flags);
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Component {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn only_broken_jobs_are_ever_stuck() {
    let cluster = Cluster::bare();
    let controllers = "--controllers=job,resourcequota,serviceaccount,garbagecollector";
    let _controllers = Component::start(&cluster, "kube-controller-manager", &[controllers]);
    let _scheduler = Component::start(&cluster, "kube-scheduler", &[]);

    let figures = run(&cluster, Plan { seed: 1, healthy_jobs: 12, broken_jobs: 6, is_full: false });
    println!("{figures}");
    assert_eq!(figures.faults(), [""; 0]);
}
