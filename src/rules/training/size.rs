//! The number of ranks that a launcher waits for, against the pods and the GPUs that it gets.

use std::cell::LazyCell;

use super::ranks::Ranks;
use crate::api::providers::GPUS;
use crate::api::{Quantity, requests};
use crate::document::{Edit, Field};
use crate::finding::Fix;
use crate::rules::Check;
use crate::text::words::{Plain, pods};
use crate::workload::{JobTemplate, Launch, Literal, Setting};

rules! {
    /// The job runs as many pods at once as --nnodes or WORLD_SIZE waits for, has a GPU for each process, and fills its
    /// TPU slices.
    TRAINING_SIZE: "training/size", Warn, needs Nothing, in Container {
        fails: "command: [torchrun, --nnodes=2, train.py]",
        at: "command[1]",
        passes: "command: [torchrun, --nnodes=1, train.py]",
    }
}

pub(super) fn check(check: Check<'_>, ranks: &Ranks<'_, '_>) {
    let check = check.under(&TRAINING_SIZE);
    let is_elastic = LazyCell::new(|| ranks.all_sets.iter().any(|set| set.workload.kind.is_elastic(*set)));
    let containers = ranks.all_sets.iter().flat_map(|set| set.pod.get("containers").items());
    let most_gpus = LazyCell::new(|| containers.map(gpus).max().unwrap_or(0));
    for launch in ranks.launches {
        processes_per_node(check, ranks, launch);
        nodes_from_the_operator(check, ranks, launch);
        let nodes = launch.only(Setting::Nodes).filter(|_| !*is_elastic);
        // A launcher that counts nodes sets WORLD_SIZE itself.
        let processes = launch
            .only(Setting::Processes)
            .filter(|it| (it.is_a_flag() || !launch.has(Setting::Nodes)) && !*is_elastic);
        let has_enough_nodes =
            check.is_silent_on(|| nodes.into_iter().for_each(|nodes| node_count(check, ranks, launch, nodes)));
        if let Some(processes) = processes.filter(|_| has_enough_nodes) {
            process_count(check, ranks, launch, processes, *most_gpus);
        } else if let Some(job) = taking_turns(ranks).filter(|_| nodes.is_none() && !ranks.pod_addresses.is_empty()) {
            let problem = "is less than completions, so the first ranks wait for pods that have not started";
            let check = check.note("unless they work without the later ones");
            check.fail(job.spec.get("parallelism"), problem, "give parallelism and completions the same value");
        }
    }
}

fn taking_turns<'a>(ranks: &Ranks<'a, '_>) -> Option<JobTemplate<'a>> {
    JobTemplate::for_set(ranks.set).filter(|job| job.completions() > Some(job.parallelism()))
}

pub(super) fn gpus(container: Field<'_>) -> i64 {
    let limits = requests::amounts(container.get("resources").get("limits"));
    limits
        .filter(|(resource, _)| GPUS.contains(resource))
        .map(|(_, amount)| amount)
        .sum::<Quantity>()
        .holds(Quantity::ONE)
}

fn node_count(check: Check<'_>, ranks: &Ranks<'_, '_>, launch: &Launch<'_>, nodes: &Literal<'_>) {
    let Some((least, most)) = nodes.range() else { return };
    let running = ranks.pod_count();
    if least > running {
        return too_few_pods(check, ranks, nodes, least, running);
    }
    let own = ranks.set.replica_size.value;
    let has_one_rendezvous = !launch.has(Setting::RendezvousId) || launch.only(Setting::RendezvousId).is_some();
    let meets_at_one_pod = launch.only(Setting::Address).is_some() && !ranks.pod_addresses.is_empty();
    if most < own && has_one_rendezvous && meets_at_one_pod {
        let problem = format_args!(
            "{} is {most}, and {} will try to join, so some never get a rank",
            Plain(&nodes.name),
            pods(own)
        );
        let fix = Fix::advice(format_args!("set it to {running}, or run fewer pods"));
        check.fail_and_offer(nodes.at, problem, || fix.with_edits(nodes.replaced_by(&running.to_string())));
    }
}

fn nodes_from_the_operator(check: Check<'_>, ranks: &Ranks<'_, '_>, launch: &Launch<'_>) {
    let workload = ranks.set.workload;
    let Some(nodes) = workload.kind.awaited_nodes(workload).filter(|_| launch.takes_the_operators_nodes) else {
        return;
    };
    let running = ranks.pod_count();
    if nodes.value > running {
        let wanted = pods(nodes.value);
        let problem = format_args!("torchrun waits for {wanted}, and the job runs only {running} at a time");
        let fix = Fix::advice(format_args!("set {} to {running}, or run {wanted}", nodes.field.key()));
        check.fail_and_offer(nodes.field, problem, || fix.with_edits([Edit::set(nodes.field, running)]));
    }
}

/// One pod may run one process, or one for each of its GPUs.
fn process_count(
    check: Check<'_>,
    ranks: &Ranks<'_, '_>,
    launch: &Launch<'_>,
    processes: &Literal<'_>,
    most_gpus: i64,
) {
    let Some((wanted, _)) = processes.range() else { return };
    let is_the_rank = |entry: Field<'_>| matches!(entry.get("name").text(), "RANK" | "JAX_PROCESS_ID");
    let has_one_rank = launch.container.get("env").items().any(is_the_rank) && !launch.has(Setting::ProcessesPerNode);
    let has_one_per_completion = taking_turns(ranks).is_some_and(|job| job.completions() == Some(wanted));
    let per_pod = match most_gpus {
        _ if has_one_per_completion => 1,
        0 if has_one_rank => 1,
        0 => return,
        gpus => gpus,
    };
    if wanted > ranks.pod_count().saturating_mul(per_pod) && !launch.has(Setting::ProcessesPerNode) {
        let needed = wanted.saturating_add(per_pod - 1) / per_pod;
        too_few_pods(check, ranks, processes, needed, ranks.pod_count().saturating_mul(per_pod));
    }
}

/// `fitting` is the value that the pods which run would satisfy.
fn too_few_pods(check: Check<'_>, ranks: &Ranks<'_, '_>, setting: &Literal<'_>, needed: i64, fitting: i64) {
    let (set, running) = (ranks.set, ranks.pod_count());
    let problem =
        format!("{} waits for {}, and the job runs only {running} at a time", Plain(&setting.name), pods(needed));
    let job = JobTemplate::for_set(set).filter(|_| ranks.all_sets.len() == 1);
    let is_needed = |count: i64| count.saturating_mul(set.replicas.value) == needed;
    // One of the Job's two counts is right, and the other was forgotten.
    let forgotten = job.and_then(|job| match job.completions()? {
        completions if is_needed(completions) => Some((job.spec.get("parallelism"), completions)),
        _ => is_needed(job.parallelism()).then(|| (job.spec.get("completions"), job.parallelism())),
    });
    if let Some((field, count)) = forgotten {
        let (fix, edits) = (Fix::advice(format_args!("set {} to {count}", field.key())), [Edit::set(field, count)]);
        return check.fail_and_offer(field, problem, || {
            if field.exists() { fix.with_edits(edits) } else { fix.with_safe_edits(edits) }
        });
    }
    // The other ranks of a lone Job or Deployment may be in another object.
    let is_whole = set.workload.is_custom_resource() || (running > 1 && !ranks.pod_addresses.is_empty());
    let check = if is_whole { check } else { check.note("unless other jobs run the rest") };
    let fix = Fix::advice(format_args!("set it to {fitting}, or run {}", pods(needed)));
    check.fail_and_offer(setting.at, problem, || fix.with_edits(setting.replaced_by(&fitting.to_string())));
}

fn processes_per_node(check: Check<'_>, ranks: &Ranks<'_, '_>, launch: &Launch<'_>) {
    let of_the_job = || {
        let at = ranks.set.workload.kind.processes_per_node(ranks.set.workload)?;
        let value = at.int().map_or_else(|| at.text().to_owned(), |count| count.to_string());
        Some(Literal { at, name: at.key().to_owned(), value, port: None })
    };
    let Some(setting) = launch.only(Setting::ProcessesPerNode).cloned().or_else(of_the_job) else { return };
    let Some((processes, _)) = setting.range() else { return };
    let gpus = gpus(launch.container);
    // A privileged container sees all of its node's GPUs.
    if (1..processes).contains(&gpus)
        && !launch.uses_gloo
        && !launch.container.get("securityContext").get("privileged").is_true()
    {
        let problem = format_args!(
            "{} starts {processes} processes, and the container has GPUs for only {gpus}",
            Plain(&setting.name)
        );
        let fix = Fix::advice(format_args!("set it to {gpus}, or request {processes} GPUs"));
        check.fail_and_offer(setting.at, problem, || fix.with_edits(setting.replaced_by(&gpus.to_string())));
    }
}
