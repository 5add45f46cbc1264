//! What a run measured, and what was wrong.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Instant;

use super::agreement::Agreement;
use super::broken_run::{BrokenResult, Outcome};
use super::healthy_run::HealthyResult;
use super::plan::Plan;

pub struct Figures {
    pub plan: Plan,
    pub healthy: HealthyResult,
    pub broken: BrokenResult,
    /// The jobs with a `Stuck` Event before any was broken, and at the end.
    pub healthy_announced: Vec<String>,
    pub announced: Vec<String>,
    pub agreement: Agreement,
}

impl Figures {
    /// One line for each wrong verdict, and for each job that did not do what it was made to do.
    pub fn faults(&self) -> Vec<String> {
        let HealthyResult { findings, samples, history } = &self.healthy;
        let mut faults = Vec::new();
        for finding in findings.iter().filter(|finding| finding["severity"] != "note") {
            faults.push(format!("a healthy job got {finding}"));
        }
        for (job, reports) in &samples.false_alarms {
            faults.push(format!("{job} had a false alarm in {} samples, first {}", reports.len(), reports[0]));
        }
        faults.extend(history.unfinished.iter().map(|job| format!("{job} did not finish")));
        for Outcome { name, due_samples, faults: wrong, .. } in &self.broken.jobs {
            if let Some(first) = wrong.first() {
                faults.push(format!("{name} was wrong in {} samples, first because {first}", wrong.len()));
            } else if *due_samples == 0 {
                faults.push(format!("{name} did not show its fault before the run ended"));
            }
        }
        faults.extend(self.healthy_announced.iter().map(|job| format!("{job} is healthy, and got a Stuck Event")));
        for Outcome { name, .. } in &self.broken.jobs {
            let events = self.announced.iter().filter(|job| *job == name).count();
            faults.extend((events != 1).then(|| format!("{name} has {events} Stuck Events")));
        }
        let (longest, difference) = &self.agreement.longest;
        if *longest > self.plan.longest_disagreement() {
            faults.push(format!("watch and why differed for {longest:?} on {difference}"));
        }
        faults
    }

    fn write_healthy(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let HealthyResult { findings, samples, history } = &self.healthy;
        let notes = findings.iter().filter(|finding| finding["severity"] == "note").count();
        writeln!(out, "| Healthy jobs, seed {} | {} |\n|---|---|", self.plan.seed, self.plan.healthy_jobs)?;
        writeln!(out, "| Finished | {} |", self.plan.healthy_jobs - history.unfinished.len())?;
        writeln!(out, "| Ever `Stuck` or `Failed` | {} |", samples.false_alarms.len())?;
        writeln!(out, "| Errors and warnings | {} |\n| Notes | {notes} |", findings.len() - notes)?;
        writeln!(out, "| Samples | {} |", describe_samples(&samples.times))?;
        for (what, count) in &history.counts {
            writeln!(out, "| {what} | {count} |")?;
        }
        for ((state, cause), count) in &samples.reports {
            writeln!(out, "| Reports of `{state}`, cause `{cause}` | {count} |")?;
        }
        Ok(())
    }

    fn write_broken(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut by_kind: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
        for job in &self.broken.jobs {
            by_kind.entry(job.breakage.name).or_default().push(job);
        }
        writeln!(
            out,
            "Broken jobs: {}. Samples: {}.\n",
            self.broken.jobs.len(),
            describe_samples(&self.broken.sample_times)
        )?;
        writeln!(out, "| Fault | Cause | Right | Patience | `Stuck` after its sign | After it was applied |")?;
        writeln!(out, "|---|---|---|---|---|---|")?;
        for (kind, jobs) in by_kind {
            let right = jobs.iter().filter(|job| job.faults.is_empty() && job.due_samples > 0).count();
            let slowest = |start: fn(&Outcome) -> Option<Instant>| {
                let times: Option<Vec<_>> =
                    jobs.iter().map(|job| Some(job.stuck?.duration_since(start(job)?))).collect();
                let slowest = times.into_iter().flatten().max();
                slowest.map_or("never".to_owned(), |time| format!("{:.0} s", time.as_secs_f64()))
            };
            let (after_sign, in_all) = (slowest(|job| job.shown), slowest(|job| Some(job.applied)));
            let (cause, patience, count) = (jobs[0].breakage.cause, jobs[0].breakage.patience, jobs.len());
            writeln!(out, "| {kind} | `{cause}` | {right} of {count} | {patience} s | {after_sign} | {in_all} |")?;
        }
        Ok(())
    }
}

impl Display for Figures {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.write_healthy(out)?;
        writeln!(out)?;
        self.write_broken(out)?;
        let Agreement { compared, same, longest: (longest, difference), .. } = &self.agreement;
        writeln!(out, "\nwatch said the same as why in {same} of {compared} verdicts.")?;
        writeln!(out, "The longest difference lasted {:.1} s: {difference}", longest.as_secs_f64())?;
        writeln!(
            out,
            "Stuck Events: {} on healthy jobs, {} in all.",
            self.healthy_announced.len(),
            self.announced.len()
        )
    }
}

fn describe_samples(times: &[Instant]) -> String {
    let mut intervals: Vec<f64> = times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect();
    intervals.sort_by(f64::total_cmp);
    let Some(longest) = intervals.last() else { return times.len().to_string() };
    let (total, median) = (intervals.iter().sum::<f64>(), intervals[intervals.len() / 2]);
    format!("{} in {total:.0} s, {median:.1} s apart at the median and {longest:.1} s at most", times.len())
}
