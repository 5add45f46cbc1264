//! One pod, and then the whole job, against one entry of a quota's `hard`.

use std::fmt::Display;

use super::measure::Measure;
use super::usage::{Member, charge_of_claim, charge_of_devices};
use crate::api::Quantity;
use crate::document::Field;
use crate::facts::resource_quota::ResourceQuota;
use crate::finding::{Fix, Stage};
use crate::rules::preflight::claims;
use crate::rules::{Check, Details};
use crate::text::words::{Plain, Quoted};
use crate::workload::{JobTemplate, PodSet, Workload, downsizing};

pub(super) struct Ceiling<'a> {
    pub check: Check<'a>,
    pub name: &'a str,
    pub quota: &'a ResourceQuota,
    pub key: &'a str,
    pub hard: Quantity,
    pub measure: Measure<'a>,
}

/// Some like objects, and what each is charged.
#[derive(Clone, Copy)]
struct Part<'a> {
    check: Check<'a>,
    noun: &'static str,
    count: i64,
    each: Quantity,
    size_at: Field<'a>,
    count_at: Field<'a>,
    /// The set whose Jobs each have an equal share of them. A shared claim has none.
    set: Option<PodSet<'a>>,
}

impl Part<'_> {
    fn total(&self) -> Quantity {
        self.each.times(self.count)
    }

    /// How to have no more of them than fit in `room`.
    fn fewer(&self, room: Quantity) -> Option<Fix> {
        let (set, most) = (self.set?, room.holds(self.each));
        let per_job = self.count.checked_div(set.replicas.value)?;
        (most > 0).then(|| downsizing::to_at_most(set, set.replicas.value, per_job, most).1)
    }

    /// How to make each so small that they all fit in `room`.
    fn smaller(&self, resource: &str, room: Quantity) -> Option<Fix> {
        let each = downsizing::rounded_down(resource, room.share(self.count));
        let limit = if downsizing::has_equal_limit(self.size_at) { " and its limit" } else { "" };
        let advice = format!("lower it{limit} until each {} needs {each} or less", self.noun);
        // The pod's other containers keep their share.
        let own = Quantity::read_resource(self.size_at).map(|own| each.less(self.each.less(own)));
        let edits = own.filter(|own| *own > Quantity::ZERO).map(|own| downsizing::set_amount(self.size_at, own));
        (each > Quantity::ZERO).then(|| Fix::from(advice).with_edits(edits.unwrap_or_default()))
    }
}

impl<'a> Ceiling<'a> {
    pub fn judge(&self, workload: Workload<'a>, members: &[Member<'a>], phases: &[Vec<usize>], shared: &[Field<'a>]) {
        if self.measure == Measure::Services {
            if let Some(at) =
                workload.headless_service().filter(|_| self.quota.scopes.is_empty() && self.hard < Quantity::ONE)
            {
                self.fail(self.check, at, "the job needs a Service", "set this to false, or raise the quota");
            }
            return;
        }
        let shared: Vec<Part<'_>> = shared.iter().map(|claim| self.claim(*claim, 1, *claim)).collect();
        for phase in phases {
            let members = phase.iter().filter_map(|position| members.get(*position));
            let parts = members.flat_map(|member| self.parts(member, at_once(member.pod.set)));
            if !self.fits(parts.chain(shared.iter().copied()).collect()) {
                return;
            }
        }
        let keeps_finished = self.measure.outlasts_the_run() || self.measure == Measure::Jobs;
        if keeps_finished && workload.kind.needs_every_set(workload) {
            let kept = members.iter().filter(|member| {
                member.pod.set.job_spec.is_some_and(|job| !job.get("ttlSecondsAfterFinished").exists())
            });
            let parts = kept.flat_map(|member| self.parts(member, in_all(member.pod.set)));
            self.fits(parts.chain(shared.iter().copied()).collect());
        }
    }

    fn parts(&self, member: &Member<'a>, pods_per_job: i64) -> Vec<Part<'a>> {
        let set = member.pod.set;
        let (jobs, replicas) = (set.replicas.value.max(0), set.replicas.field);
        let pods = jobs.saturating_mul(pods_per_job);
        let takes_turns = JobTemplate::for_set(set).filter(|job| pods_per_job > job.parallelism());
        let per_job = takes_turns.map_or(set.replica_size.field, |job| job.spec.get("completions"));
        let count_at = if jobs > 1 { replicas } else { per_job };
        match (self.measure, member.covered) {
            (Measure::Jobs, _) if set.job_spec.is_some() && self.quota.scopes.is_empty() => {
                let (check, size_at) = (self.check, set.origin);
                vec![Part {
                    check,
                    noun: "Job",
                    count: jobs,
                    each: Quantity::ONE,
                    size_at,
                    count_at: replicas,
                    set: Some(set),
                }]
            }
            (Measure::Claims(_) | Measure::Storage(_), _) => {
                claims::per_pod(set).map(|claim| Part { set: Some(set), ..self.claim(claim, pods, count_at) }).collect()
            }
            (Measure::Devices(_) | Measure::DeviceClaims, _) if self.quota.scopes.is_empty() => {
                let (each, size_at) =
                    (charge_of_devices(self.measure, member.device_claims), set.pod.get("resourceClaims"));
                vec![Part { check: self.check, noun: "pod", count: pods, each, size_at, count_at, set: Some(set) }]
            }
            (_, Some(covered)) => {
                let size_at = match self.measure {
                    Measure::Requests(resource) => member.pod.field_of(resource),
                    Measure::Limits(resource) => limit_beside(member.pod.field_of(resource), resource),
                    _ => set.pod,
                };
                let count = if covered.leaders_only { jobs.min(pods) } else { pods };
                let each = member.usage.charge(self.measure);
                vec![Part { check: covered.check, noun: "pod", count, each, size_at, count_at, set: Some(set) }]
            }
            (_, None) => Vec::new(),
        }
    }

    fn claim(&self, template: Field<'a>, count: i64, count_at: Field<'a>) -> Part<'a> {
        let is_a_size = matches!(self.measure, Measure::Storage(_));
        let size_at = if is_a_size { claims::requests(template).get("storage") } else { template };
        let each = charge_of_claim(self.quota, self.measure, template);
        Part { check: self.check, noun: "claim", count, each, size_at, count_at, set: None }
    }

    /// Reports the largest part, if together they are too much.
    fn fits(&self, mut parts: Vec<Part<'_>>) -> bool {
        parts.retain(|part| part.total() > Quantity::ZERO);
        let total = parts.iter().fold(Quantity::ZERO, |sum, part| sum + part.total());
        if total <= self.hard {
            return true;
        }
        let room_for = |part: &Part<'_>| self.hard.less(total.less(part.total()));
        let or_raise = |lower: Option<Fix>| match lower {
            Some(lower) => lower.between("", ", or raise the quota"),
            None => format!("raise the quota to {total}, or make the job smaller").into(),
        };
        if let Some(part) = parts.iter().find(|part| part.each > self.hard) {
            let fix = match self.measure {
                _ if self.hard <= Quantity::ZERO => "raise the quota, or use another namespace".into(),
                Measure::Requests(name) | Measure::Limits(name) => or_raise(part.smaller(name, room_for(part))),
                Measure::Storage(_) => or_raise(part.smaller("storage", room_for(part))),
                _ => or_raise(None),
            };
            self.fail(part.check, part.size_at, self.one_needs(part), fix);
        } else if let Some(part) = parts.iter().max_by_key(|part| part.total()) {
            let fix = or_raise(part.fewer(room_for(part)));
            self.fail(
                part.check,
                part.count_at,
                format_args!("the job needs {} in total", self.measure.amount(total)),
                fix,
            );
        }
        false
    }

    fn one_needs(&self, part: &Part<'_>) -> String {
        if matches!(self.measure, Measure::RunningPods | Measure::StoredPods | Measure::Jobs | Measure::Claims(_)) {
            return format!("the job needs at least one {}", part.noun);
        }
        let verb =
            if matches!(self.measure, Measure::Requests(_) | Measure::Storage(_)) { "requests" } else { "needs" };
        format!("one {} {verb} {}", part.noun, self.measure.amount(part.each))
    }

    fn fail(&self, check: Check<'_>, at: Field<'_>, need: impl Display, fix: impl Into<Fix>) {
        let (name, key) = (Quoted(self.name), Plain(self.key));
        let problem = format_args!("{need}, but the ResourceQuota {name} limits {key} to {}", self.hard);
        // A pod's device claims are created after the pod.
        let stage = matches!(self.measure, Measure::Devices(_) | Measure::DeviceClaims).then_some(Stage::Scheduling);
        check.fail_with(Details { stage, object: None }, at, problem, || fix.into());
    }
}

fn limit_beside<'a>(field: Field<'a>, resource: &'a str) -> Field<'a> {
    if field.key() == resource { field.parent().parent().get("limits").get(resource) } else { field }
}

/// How many pods of each Job must run together.
fn at_once(set: PodSet<'_>) -> i64 {
    if set.runs_as_one() { set.replica_size.value } else { set.replica_size.value.min(1) }
}

/// How many pods each Job has made by the time that it succeeds.
fn in_all(set: PodSet<'_>) -> i64 {
    let Some(job) = JobTemplate::for_set(set) else { return at_once(set) };
    let may_end_early = job.spec.get("successPolicy").exists() || set.replica_size.value == 0;
    job.completions().filter(|_| !may_end_early).unwrap_or(at_once(set))
}
