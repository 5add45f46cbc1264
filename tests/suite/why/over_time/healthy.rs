//! Generates jobs that all finish by themselves, and nodes that join while they run.

use fastrand::Rng;
use serde_json::{Value, json};

use super::job::{QUEUE_LABEL, Script, batch_job, job_spec, jobset, leader_then_workers, replicated_job};
use super::nodes::{Joining, POOL_LABEL};
use super::plan::Plan;
use super::tenants::{OPEN, QUEUE, QUEUED, URGENT, WITH_QUOTA};

const JOBS_IN_A_WAVE: usize = 4;
const WAVES_BETWEEN_NODES: usize = 16;
const GPUS_OF_A_LATE_NODE: u32 = 2;

/// What happens at one moment: first the nodes change, then the jobs are applied.
#[derive(Default)]
pub struct Wave {
    pub node_steps: Vec<(String, Joining)>,
    pub jobs: Vec<Value>,
}

/// What a job contends for.
enum Contention {
    Nodes,
    ResourceQuota,
    Queue,
    /// It selects a node that is still joining.
    LateNode(String),
}

pub fn generate(rng: &mut Rng, plan: Plan) -> Vec<Wave> {
    let wave_count = plan.healthy_jobs.div_ceil(JOBS_IN_A_WAVE);
    // In a full run, a node is not ready for longer than most patiences last.
    let (ready_after, gpus_after) = if plan.is_full { (9, 12) } else { (3, 5) };
    let mut waves: Vec<Wave> = std::iter::repeat_with(Wave::default).take(wave_count + gpus_after).collect();
    let late_node = |wave: usize| format!("late-{}", wave / WAVES_BETWEEN_NODES);
    for first in (0..wave_count).step_by(WAVES_BETWEEN_NODES) {
        waves[first].node_steps.push((late_node(first), Joining::Registers));
        waves[first + ready_after].node_steps.push((late_node(first), Joining::BecomesReady));
        waves[first + gpus_after].node_steps.push((late_node(first), Joining::ReportsGpus(GPUS_OF_A_LATE_NODE)));
    }

    for index in 0..plan.healthy_jobs {
        let wave = index / JOBS_IN_A_WAVE;
        let is_node_joining = wave % WAVES_BETWEEN_NODES < gpus_after;
        let contention = match rng.u32(0..10) {
            _ if is_node_joining && index % (3 * JOBS_IN_A_WAVE) == 0 => Contention::LateNode(late_node(wave)),
            0..2 => Contention::ResourceQuota,
            2..6 if plan.is_full => Contention::Queue,
            _ => Contention::Nodes,
        };
        waves[wave].jobs.push(job(rng, plan, &format!("healthy-{index:03}"), &contention));
    }
    waves
}

fn job(rng: &mut Rng, plan: Plan, name: &str, contention: &Contention) -> Value {
    let (is_jobset, is_urgent) = (plan.is_full && rng.bool(), rng.u32(0..5) == 0);
    let is_queued = matches!(contention, Contention::Queue);
    let namespace = match contention {
        Contention::Nodes | Contention::LateNode(_) => OPEN,
        Contention::ResourceQuota => WITH_QUOTA,
        Contention::Queue => QUEUED[rng.usize(..QUEUED.len())],
    };
    // Outside a queue, a gang has one pod with GPUs, so that two gangs cannot deadlock.
    let (pods, gpus) = match (is_queued, is_jobset) {
        (true, _) => (rng.u32(1..=3), 1),
        (false, true) => (1, rng.u32(1..=2)),
        (false, false) => (rng.u32(1..=2), 1),
    };

    let script = script(rng, plan, is_jobset);
    let mut spec = job_spec(pods, script.pod_template(name, gpus));
    if let Contention::LateNode(node) = contention {
        spec["template"]["spec"]["nodeSelector"] = json!({POOL_LABEL: node});
    }
    if is_urgent && !is_queued {
        spec["template"]["spec"]["priorityClassName"] = URGENT.into();
    }
    match (&script.attempt_annotation, is_jobset) {
        (Some(_), true) => spec["backoffLimit"] = 0.into(),
        (Some(_), false) => spec["backoffLimitPerIndex"] = 20.into(),
        (None, false) if !is_queued && rng.u32(0..4) == 0 => spec["completions"] = (pods + 1).into(),
        (None, _) => {}
    }

    let mut job = match is_jobset {
        true => jobset(namespace, name, replicated_jobs(rng, name, spec)),
        false => batch_job(namespace, name, spec),
    };
    if is_queued {
        job["metadata"]["labels"][QUEUE_LABEL] = QUEUE.into();
    }
    if is_queued && is_urgent {
        job["metadata"]["labels"]["kueue.x-k8s.io/priority-class"] = URGENT.into();
    }
    job
}

fn script(rng: &mut Rng, plan: Plan, is_jobset: bool) -> Script {
    let mut script = Script { run_seconds: rng.u32(1..=if plan.is_full { 6 } else { 2 }), ..Script::default() };
    let attempt_annotation =
        if is_jobset { "jobset.sigs.k8s.io/restart-attempt" } else { "batch.kubernetes.io/job-index-failure-count" };
    match rng.u32(0..10) {
        0 => script.init_seconds = rng.u32(1..=4),
        1 => script.failures = rng.u32(1..=plan.most_failures()),
        2 => {
            script.failures = rng.u32(1..=plan.most_failures());
            script.attempt_annotation = Some(attempt_annotation.to_owned());
        }
        _ => {}
    }
    script
}

fn replicated_jobs(rng: &mut Rng, name: &str, workers: Value) -> Vec<Value> {
    let leader = |unready_seconds, run_seconds| {
        job_spec(1, Script { unready_seconds, run_seconds, ..Script::default() }.pod_template(name, 0))
    };
    match rng.u32(0..8) {
        0 => leader_then_workers(leader(rng.u32(2..=6), 10), "Ready", workers),
        1 => leader_then_workers(leader(0, 1), "Complete", workers),
        2 => vec![replicated_job("leader", leader(0, 6)), replicated_job("workers", workers)],
        _ => vec![replicated_job("workers", workers)],
    }
}
