//! Writes one job's results to their nodes, and remembers which are done.
//!
//! Nodes are written before the job's status. So a finished job has either told every node, or has the condition
//! `NodesUnreported`, which makes the next leader try again.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use k8s_openapi::api::core::v1::Node;
use kube::Api;
use kube::api::Patch;
use serde_json::json;

use super::context::Context;
use super::writes::{BUDGET, patch_params};
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{Status, condition};
use crate::cluster::lookup::{Error, within};
use crate::ephemeral::node_condition::{Decision, MAX_ON_A_NODE, Report, decide, reports};
use crate::ephemeral::plan::{Event, Plan};
use crate::ephemeral::targets::TargetInputs;
use crate::text::words::some_of;

const NODES_AT_ONCE: usize = 16;
const MAX_CONFLICTS: usize = 8;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Everything is by node name.
#[derive(Default)]
pub(super) struct Publisher {
    has_begun: bool,
    settled: HashMap<String, Report>,
    setbacks: BTreeMap<String, Setback>,
}

enum Setback {
    Full,
    Failed { at: Instant, why: String },
}

impl Publisher {
    /// Publishes the results in the plan's status, and adds to the plan whatever kept one from its node.
    pub async fn publish(
        &mut self,
        context: &Context,
        job: &EphemeralJob,
        stored: &Status,
        inputs: &TargetInputs,
        plan: &mut Plan<'_>,
    ) {
        let was_behind = stored.holding(condition::NODES_UNREPORTED).is_some();
        let trouble = if context.writes_node_conditions {
            if !self.has_begun && stored.is_finished() && !was_behind {
                // An earlier leader wrote these. One that has been cleared since must not come back.
                self.settled
                    .extend(reports(job, stored, inputs).into_iter().map(|report| (report.node.clone(), report)));
            }
            self.has_begun = true;
            self.write_all(context, reports(job, &plan.status, inputs)).await;
            self.trouble()
        } else if stored.is_finished() {
            // What it says of its nodes was settled when it ended.
            return;
        } else {
            let message =
                "Results are not written to nodes: the reconciler needs --node-conditions (reconciler.nodeConditions)";
            Some(("NotEnabled", message.to_owned()))
        };
        if let Some((reason, message)) = trouble.as_ref().filter(|_| !was_behind) {
            plan.events.push(Event { is_warning: true, reason: (*reason).to_owned(), message: message.clone() });
        }
        plan.status.set(condition::NODES_UNREPORTED, trouble, inputs.now);
    }

    async fn write_all(&mut self, context: &Context, mut due: Vec<Report>) {
        due.retain(|report| self.settled.get(&report.node) != Some(report));
        // A node that keeps failing must not hold up the others.
        due.sort_by_key(|report| self.failed_at(&report.node));
        due.retain(|report| self.failed_at(&report.node).is_none_or(|at| at.elapsed() >= PAUSE_AFTER_FAILURE));
        for group in due.chunks(NODES_AT_ONCE) {
            let answers = join_all(group.iter().map(|report| write(context, report))).await;
            let is_hopeless = answers.iter().all(Result::is_err);
            for (report, answer) in group.iter().zip(answers) {
                let node = report.node.clone();
                match answer {
                    Ok(had_room) => {
                        self.settled.insert(node.clone(), report.clone());
                        if had_room {
                            self.setbacks.remove(&node);
                        } else {
                            self.setbacks.insert(node, Setback::Full);
                        }
                    }
                    Err(error) => {
                        tracing::warn!(node, %error, "cannot write a node's condition");
                        context.metrics.errors.inc();
                        self.setbacks.insert(node, Setback::Failed { at: Instant::now(), why: error.to_string() });
                    }
                }
            }
            if is_hopeless {
                break;
            }
        }
    }

    fn failed_at(&self, node: &str) -> Option<Instant> {
        match self.setbacks.get(node) {
            Some(Setback::Failed { at, .. }) => Some(*at),
            _ => None,
        }
    }

    fn trouble(&self) -> Option<(&'static str, String)> {
        let (first, setback) = self.setbacks.first_key_value()?;
        let (reason, why) = match setback {
            Setback::Full => {
                ("TooManyConditions", format!("it already has {MAX_ON_A_NODE} jobgate.dev conditions; remove one"))
            }
            Setback::Failed { why, .. } => ("WriteFailed", why.clone()),
        };
        let nodes = some_of(self.setbacks.keys().map(String::as_str));
        Some((reason, format!("Not written to {nodes}. On {first}: {why}")))
    }
}

/// Returns whether the node had room. One that is gone needs none.
async fn write(context: &Context, report: &Report) -> Result<bool, Error> {
    let mut conflicts = 0;
    loop {
        match write_once(context, report).await {
            Err(Error::Refused { code: 409, .. }) if conflicts < MAX_CONFLICTS => conflicts += 1,
            Err(Error::Refused { code: 404, .. }) => return Ok(true),
            answer => return answer,
        }
    }
}

/// Conditions merge by type, so the patch touches no other. The version keeps the decision true until it lands.
async fn write_once(context: &Context, report: &Report) -> Result<bool, Error> {
    let nodes: Api<Node> = Api::all(context.client.clone());
    let node = within(BUDGET, nodes.get_status(&report.node)).await?;
    let on_node = node.status.and_then(|status| status.conditions).unwrap_or_default();
    let ours = match decide(report, &on_node, Timestamp::now()) {
        Decision::Write(condition) => condition,
        Decision::Leave => return Ok(true),
        Decision::Full => return Ok(false),
    };
    let patch =
        json!({"metadata": {"resourceVersion": node.metadata.resource_version}, "status": {"conditions": [ours]}});
    context.metrics.writes.get_or_create(&[("target", "node")]).inc();
    within(BUDGET, nodes.patch_status(&report.node, &patch_params(), &Patch::Strategic(patch))).await?;
    Ok(true)
}
