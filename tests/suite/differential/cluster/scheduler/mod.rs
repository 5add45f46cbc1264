//! `preflight/nodes` against the real kube-scheduler, on small fleets and gangs.
//!
//! The scheduler is greedy and breaks ties at random, so it may fail a gang that has a placement. A search of every
//! placement tells those apart, and a short run asserts only what chance cannot change.

mod case;
mod claims;
mod objects;
mod search;

use std::collections::BTreeMap;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use self::case::Case;
use super::setting;
use crate::rig::cluster::{Api, Cluster, tool};
use crate::rig::process::jobgate;
use crate::rig::{eventually, items, run, text};

const THREADS: usize = 8;
/// From this many cases on, the gangs that the scheduler fails by chance are a steady share.
const LONG_RUN: u64 = 500;

struct Scheduler(Child);

impl Scheduler {
    fn start(cluster: &Cluster) -> Self {
        let mut command = tool("kube-scheduler");
        command.arg("--kubeconfig").arg(cluster.file("kubeconfig"));
        command.args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000"]);
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Waits until the scheduler has bound or turned down each pod, and returns the node of each if all are bound.
fn settle(api: Api<'_>, case: &Case) -> Option<BTreeMap<String, String>> {
    let is_bound = |pod: &Value| pod["spec"]["nodeName"].is_string();
    let is_settled = |pod: &Value| is_bound(pod) || pod["status"]["conditions"][0]["reason"] == "Unschedulable";
    let list = eventually("the scheduler", || {
        let list = api.fetch(&format!("/api/v1/namespaces/{}/pods", case.name)).allowed();
        items(&list["items"]).iter().all(is_settled).then_some(list)
    });
    let place = |pod: &Value| Some((text(&pod["metadata"]["name"]).into(), pod["spec"]["nodeName"].as_str()?.into()));
    items(&list["items"]).iter().map(place).collect()
}

/// Under exclusive placement, JobSet admits a Job's other pods once its first has a node, and sends them after it.
fn is_placed(cluster: &Cluster, case: &Case) -> bool {
    let api = cluster.api().within(&case.name);
    let (followers, first): (Vec<_>, Vec<_>) = case.pods().into_iter().partition(|pod| pod.is_a_follower());
    for pod in first {
        api.create(&objects::pod(case, pod, None)).allowed();
    }
    let Some(places) = settle(api, case) else { return false };
    for pod in followers {
        let leaders_node = &places[&case::Pod { index: 0, ..pod }.name()];
        let node = case.nodes.iter().find(|node| node.name == *leaders_node);
        api.create(&objects::pod(case, pod, node)).allowed();
    }
    settle(api, case).is_some()
}

/// What `check --facts` says about the nodes. It must find nothing else to refuse.
fn finding(case: &Case) -> Option<String> {
    let facts = tempfile::NamedTempFile::new().unwrap();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects::given(case)});
    std::fs::write(&facts, list.to_string()).unwrap();
    let mut check = jobgate();
    check.args(["check", "-", "-o", "json", "--facts"]).arg(facts.path());
    let report: Value = serde_json::from_str(&run(&mut check, objects::jobset(case).to_string()).ok()).unwrap();
    let found = items(&report["diagnostics"]).iter().find(|found| found["rule"] == "preflight/nodes")?;
    Some(format!("{}: {}", text(&found["field"]), text(&found["message"])))
}

fn outcome(cluster: &Cluster, case: &Case) -> &'static str {
    let (is_placed, is_possible, finding) = (is_placed(cluster, case), search::has_a_placement(case), finding(case));
    assert!(is_possible || !is_placed, "the search missed the scheduler's placement of {case:?}");
    let outcome = match (&finding, is_placed, is_possible) {
        (None, true, _) => return "placed",
        (Some(_), _, false) => return "named",
        (Some(_), _, true) => "false alarm",
        (None, false, true) => "missed, has a placement",
        (None, false, false) => "missed",
    };
    println!("{outcome}: {case:?} {}", finding.unwrap_or_default());
    outcome
}

#[test]
fn agrees_with_the_scheduler_on_which_gangs_fit() {
    let (count, first_seed) = (setting("DIFFERENTIAL_CASES", 60), setting("DIFFERENTIAL_SEED", 0));
    let cases: Vec<Case> = (first_seed..first_seed + count).map(Case::of).collect();
    // No controller runs here to lift the taint that this plugin gives a new node.
    let cluster = Cluster::with_flags(|_| "--disable-admission-plugins=TaintNodesByCondition".to_owned());
    cases.iter().for_each(|case| cluster.add_namespace(&case.name, json!({})));
    cluster.api().create_all(&cases.iter().flat_map(objects::given).collect::<Vec<_>>());
    cluster.api().create_all(&cases.iter().flat_map(claims::of_pods).collect::<Vec<_>>());
    // It lists all of those before it looks at a pod.
    let _scheduler = Scheduler::start(&cluster);

    let mut tally = BTreeMap::new();
    std::thread::scope(|scope| {
        let judge = |share: &[Case]| share.iter().map(|case| outcome(&cluster, case)).collect::<Vec<_>>();
        let shares = cases.chunks(cases.len().div_ceil(THREADS));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || judge(share))).collect();
        for outcome in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *tally.entry(outcome).or_insert(0_u64) += 1;
        }
    });
    let of = |outcome: &str| tally.get(outcome).copied().unwrap_or(0);
    let impossible = of("named") + of("missed");
    let unplaced = impossible + of("missed, has a placement");
    println!("{count} gangs from seed {first_seed}: {tally:?}");
    println!("named {:.1}% of {unplaced} that were not placed", 100.0 * of("named") as f64 / unplaced as f64);
    assert_eq!(of("false alarm"), 0);
    assert!(of("named") * 100 >= 95 * if count >= LONG_RUN { unplaced } else { impossible });
    assert!((count - impossible) * 5 >= count && impossible * 5 >= count, "the cases are lopsided");
}
