//! Pods that a ResourceQuota keeps from being created.

use std::collections::HashSet;

use crate::api::{Quantity, Timestamp, requests};
use crate::facts::batch_job::BatchJob;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::quota_usage::QuotaUsage;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::Diagnoser;
use crate::why::diagnosis::{Evidence, State};
use crate::why::holders::Pool;
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::kinds::membership;
use crate::workload::{DefaultedPod, Defaults, LiveSet};

/// Reads `exceeded quota: NAME, requested: R=1,..., used: R=2,..., limited: R=3,...`.
pub fn exceeded<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>, symptom: String, event: &Event) -> Observation {
    let after = |label: &str| event.message.split_once(label)?.1.split([',', ' ']).next();
    let amount = |label: &str| {
        after(label)?.split_once('=').and_then(|(resource, amount)| Some((resource, Quantity::parse(amount)?)))
    };
    let (name, asked) = (after("exceeded quota: ").unwrap_or_default(), amount("requested: "));
    let observation = match asked.zip(amount("limited: ")) {
        Some(((resource, asked), (_, limit))) if asked > limit => {
            Observation::new(CauseKind::Quota, Stage::Creation, State::Stuck, symptom)
                .because(format!("one needs {asked} {resource}, and the ResourceQuota {} allows {limit}", Quoted(name)))
                .fix("request less, or ask an admin to raise the quota")
        }
        _ => {
            let since = event.first_seen.max(set.pods.iter().filter_map(|pod| pod.status.last_change()).max());
            too_little_left(diagnoser, set, symptom, name, asked.map_or("", |(resource, _)| resource), since)
        }
    };
    observation.seen([Evidence::from_event(event)])
}

/// With no Event to go by, a quota's own status shows that one more pod or Job does not fit.
pub fn used_up<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>, symptom: String) -> Option<Observation> {
    let mut quotas = diagnoser.facts.some::<QuotaUsage>(diagnoser.namespace).peekable();
    quotas.peek()?;
    let defaults = Defaults::in_namespace(diagnoser.namespace, diagnoser.facts);
    let pod = DefaultedPod::new(set.template, &defaults, diagnoser.facts);
    let limits = requests::peak(set.template.pod, |container| pod.limits_of(container));
    let needed = |resource: &str| match (resource, resource.strip_prefix("limits.")) {
        ("count/jobs.batch", _) => (set.missing_jobs() > 0).then_some(Quantity::ONE),
        ("pods" | "count/pods", _) => Some(Quantity::ONE),
        (_, Some(limited)) => limits.get(limited).copied(),
        (_, None) => pod.requests.get(resource.trim_start_matches("requests.")).copied(),
    };
    // Whether a scope takes these pods in is for the rules to say.
    for (name, quota) in quotas.filter(|(_, quota)| !quota.has_scopes) {
        for (resource, hard) in quota.hard.iter() {
            let Some((used, needed)) = quota.used.get(resource).zip(needed(resource)) else { continue };
            if used + needed > hard {
                let status = Evidence::new("ResourceQuota", name, &format!("{resource}: {used} of {hard} used"));
                let since = diagnoser.job.jobs().flat_map(|live| [live.job.created, live.job.changed]).max().flatten();
                return Some(
                    too_little_left(diagnoser, set, symptom, name, resource, since.max(diagnoser.job.created))
                        .seen([status]),
                );
            }
        }
    }
    None
}

fn too_little_left<'a>(
    diagnoser: Diagnoser<'a>,
    set: &LiveSet<'a>,
    symptom: String,
    quota: &str,
    resource: &str,
    since: Option<Timestamp>,
) -> Observation {
    let plain = resource.trim_start_matches("requests.").trim_start_matches("limits.");
    // What is not a pod's request is held by whole jobs, of which those with pods can end.
    let is_a_count = plain.ends_with("pods")
        || plain.starts_with("count/")
        || plain.contains("storage")
        || plain.ends_with("claims");
    let asker = (diagnoser.namespace, diagnoser.job.title_as_holder());
    let describe_holders = |pool: Pool, of_half_started: bool| {
        let list_shares = || {
            let pods = diagnoser.facts.some::<JobPod>(diagnoser.namespace).map(|(_, pod)| pod);
            let half_started = half_started_gangs(diagnoser);
            let shares = pods.filter(|pod| !pod.status.phase.is_final() && diagnoser.may_end(pod)).filter_map(|pod| {
                let amount = pod.requests.get(plain).or(is_a_count.then_some(Quantity::ONE))?;
                let title = membership(pod).title;
                (half_started.contains(&title) == of_half_started).then_some(((diagnoser.namespace, title), amount))
            });
            shares.collect()
        };
        diagnoser.context.holders.describe(pool, plain, (asker.0, &asker.1), list_shares)
    };
    let holders = describe_holders(Pool::Namespace(asker.0.to_owned()), false);
    let short = format!("the ResourceQuota {} has too little {resource} left", Quoted(quota));
    let observe = |state| Observation::new(CauseKind::Quota, Stage::Creation, state, symptom);
    let frees_it_itself = (set.takes_turns() || !diagnoser.job.workload.is_gang()) && set.live_pods().next().is_some();
    match holders {
        Some(holders) => observe(State::Waiting)
            .because(format!("{short}; it is {holders}"))
            .fix("wait for those to finish, request less, or ask an admin to raise the quota"),
        None if frees_it_itself => observe(State::Waiting)
            .because(format!("{short}, so its pods take turns"))
            .fix("wait, or ask an admin to raise the quota"),
        None if let Some(gangs) = describe_holders(Pool::HalfStarted(asker.0.to_owned()), true) => {
            observe(diagnoser.starting_or_stuck(patience::FULL_QUOTA, since))
                .because(format!("{short}; it is {gangs}, which the quota also keeps from starting in full"))
                .fix("suspend or delete one of these jobs, which loses its pods' logs and local files, or ask an admin to raise the quota")
        }
        None => observe(diagnoser.starting_or_stuck(patience::FULL_QUOTA, since))
            .because(format!("{short}, and no running job holds any"))
            .fix("request less, or ask an admin to raise the quota or to see what uses it"),
    }
}

/// The titles of the gangs that have some pods, and are refused the rest by a quota. They give nothing back.
fn half_started_gangs(diagnoser: Diagnoser<'_>) -> HashSet<String> {
    let mut gangs = HashSet::new();
    for (_, job) in diagnoser.facts.some::<BatchJob>(diagnoser.namespace) {
        let is_short = job.succeeded_pods == 0 && job.active_pods < job.wanted_pods && !job.is_suspended;
        if is_short && diagnoser.newest_warning(&job.uid).is_some_and(|event| event.message.contains("exceeded quota"))
        {
            let member = diagnoser.facts.children::<JobPod>(diagnoser.namespace, &job.uid).next().map(membership);
            gangs.extend(member.filter(|member| member.set.is_some()).map(|member| member.title));
        }
    }
    gangs
}
