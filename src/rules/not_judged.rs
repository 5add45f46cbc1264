//! Saying that a check stopped at one of its limits, so that its silence is not taken for a pass.

use std::fmt::Display;

use super::Check;
use crate::document::Field;

rules! {
    /// The job is so large or complex that jobgate did not check a part of it against the cluster. This never denies.
    PREFLIGHT_NOT_JUDGED: "preflight/not-judged", Warn, needs Cluster, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {cohortName: a, resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}, {kind: Cohort, metadata: {name: a}, spec: {parentName: b}}, {kind: Cohort, metadata: {name: b}, spec: {parentName: a}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 9}}}]}}}}}]}}",
        at: "queue-name]",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 8}}}]}}}}}]}}",
    }
}

/// `check` is that of the rule that stopped. One that is off was not going to say anything.
pub fn report(check: Check<'_>, at: Field<'_>, problem: impl Display, fix: impl Display) {
    if !check.is_off() {
        check.under(&PREFLIGHT_NOT_JUDGED).warning("").fail(at, problem, fix);
    }
}
