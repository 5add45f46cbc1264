//! The order in which replicatedJobs start.

use crate::document::SmallSet;
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::JobSet;

rules! {
    /// A replicatedJob may depend on at most five others, which must come earlier in the list. dependsOn cannot be used
    /// with an InOrder startup policy.
    JOBSET_START_ORDER: "jobset/start-order", Enforce, needs Nothing, in Replicated {
        fails: "dependsOn: [{name: w, status: Ready}]",
        at: "dependsOn[0].name",
        passes: "dependsOn: null",
    }
}

pub(super) fn check(check: Check<'_>, jobset: JobSet<'_>) {
    let check = check.under(&JOBSET_START_ORDER);
    let policy = jobset.spec.get("startupPolicy");
    let order = policy.get("startupPolicyOrder");
    if policy.exists() {
        check.required_exactly_one_of(order, &["AnyOrder", "InOrder"]);
    }

    let mut earlier = SmallSet::new();
    for job in jobset.spec.get("replicatedJobs").items() {
        let (own_name, dependencies) = (job.get("name").text(), job.get("dependsOn"));
        if order.text() == "InOrder" {
            check.forbidden(dependencies, "with the startup policy InOrder");
        }
        check.at_most(dependencies, 5);
        check.unique(dependencies.each("name"));
        for dependency in dependencies.items() {
            let name = dependency.get("name");
            check.required_exactly_one_of(dependency.get("status"), &["Ready", "Complete"]);
            if name.str() == Some(own_name) {
                check.fail(
                    name,
                    "makes the replicatedJob wait for itself",
                    "name an earlier replicatedJob, or remove the entry",
                );
            } else if !earlier.contains(name.text()) {
                let problem = format_args!("no replicatedJob named {} comes before this one", Quoted(name.text()));
                check.about(name.text()).fail(
                    name,
                    problem,
                    "correct the name, or move that replicatedJob earlier in the list",
                );
            }
        }
        earlier.claim(own_name, ());
    }
}

/// An empty list means nothing, and JobSet refuses it all the same, though only in a new JobSet.
pub(super) fn at_creation(check: Check<'_>, jobset: JobSet<'_>) {
    let of_the_first = jobset.spec.get("replicatedJobs").each("dependsOn").next();
    if let Some(empty) = of_the_first.filter(|list| list.is_empty()) {
        check.under(&JOBSET_START_ORDER).forbidden(empty, "on the first replicatedJob, even to an empty list");
    }
}
