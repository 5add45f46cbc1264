//! Generates jobs that never heal. The right verdict comes from how each was broken.

use fastrand::Rng;
use serde_json::{Value, json};

use super::job::{
    GPU, QUEUE_LABEL, Script, batch_job, container, job_spec, jobset, leader_then_workers, replicated_job,
};
use super::nodes::POOL_LABEL;
use super::plan::Plan;
use super::tenants::{
    CONFIG_MAP, GPUS_IN_QUOTA, OPEN, QUEUE, QUEUED, RESTRICTED, WITH_DEAD_WEBHOOK, WITH_LIMITS, WITH_QUOTA,
};
use crate::rig::with;

/// The taint of the nodes that are added for a broken job.
pub const RESERVED: &str = "example.org/reserved";

/// How the cluster first shows that a job is broken. Its patience counts from then.
#[derive(Clone, Copy)]
pub enum Sign {
    Applied,
    /// An Event with this reason, about one of its Jobs or pods.
    Event(&'static str),
    /// Kueue has turned its Workload down.
    NotAdmitted,
    PodCreated,
    Unschedulable,
    /// A container waits for this reason.
    Waiting(&'static str),
    ContainerEnded,
    /// A container or the JobSet has restarted three times, or three pods have failed. Here alone, the patience counts
    /// from when the job was applied.
    ThirdRetry,
    /// So many pods exist, and each runs or is unschedulable.
    Settled(usize),
}

pub struct Breakage {
    pub name: &'static str,
    pub cause: &'static str,
    /// In seconds, as `docs/why.md` promises.
    pub patience: u64,
    pub sign: Sign,
    apply: fn(&mut Draft),
}

/// One job, or two that break each other.
pub struct Broken {
    pub breakage: &'static Breakage,
    /// The name of each of its objects starts with this.
    pub name: String,
    pub jobs: Vec<Value>,
    /// The GPUs of a node of that name, which must be added first.
    pub own_node: Option<u32>,
}

/// A healthy job with one pod that runs on and on.
struct Draft {
    name: String,
    namespace: &'static str,
    is_jobset: bool,
    /// A merge patch for the whole job.
    patch: Value,
    spec: Value,
    own_node: Option<u32>,
    is_deadlock: bool,
}

const fn breakage(
    name: &'static str,
    cause: &'static str,
    patience: u64,
    sign: Sign,
    apply: fn(&mut Draft),
) -> Breakage {
    Breakage { name, cause, patience, sign, apply }
}

const REFUSED: Sign = Sign::Event("FailedCreate");
const BAD_CONFIG: Sign = Sign::Waiting("CreateContainerConfigError");

/// These show at once, and need only the scheduler and the controller manager.
static QUICK: [Breakage; 6] = [
    breakage("larger-than-any-node", "nodes", 0, Sign::Unschedulable, |job| job.ask_for_gpus(64)),
    breakage("selector-typo", "nodes", 0, Sign::Unschedulable, |job| {
        job.pod()["nodeSelector"] = json!({"kubernetes.io/os": "linxu"});
    }),
    breakage("untolerated-taint", "nodes", 0, Sign::Unschedulable, |job| {
        job.own_node = Some(1);
        job.pod()["nodeSelector"] = json!({POOL_LABEL: job.name});
    }),
    breakage("pod-security", "pod-security", 0, REFUSED, |job| job.namespace = RESTRICTED),
    breakage("quota-too-small", "quota", 0, REFUSED, |job| {
        job.namespace = WITH_QUOTA;
        job.ask_for_gpus(GPUS_IN_QUOTA + 1);
    }),
    breakage("over-limit-range", "limit-range", 0, REFUSED, |job| {
        job.namespace = WITH_LIMITS;
        job.main()["resources"]["limits"] = json!({"memory": "2Gi"});
    }),
];

static OTHERS: [Breakage; 19] = [
    breakage("missing-image", "image", 30, Sign::Event("Failed"), |job| {
        job.main()["image"] = "localhost/missing:1".into()
    }),
    breakage("missing-config-map", "reference", 30, BAD_CONFIG, |job| {
        job.main()["envFrom"] = json!([{"configMapRef": {"name": "missing"}}]);
    }),
    breakage("missing-key", "reference", 30, BAD_CONFIG, |job| {
        let source = json!({"configMapKeyRef": {"name": CONFIG_MAP, "key": "missing"}});
        job.main()["env"] = json!([{"name": "RATE", "valueFrom": source}]);
    }),
    breakage("missing-secret", "reference", 30, Sign::Event("FailedMount"), |job| {
        job.mount(json!({"secret": {"secretName": "missing"}}));
    }),
    breakage("missing-claim", "reference", 30, Sign::Unschedulable, |job| {
        job.mount(json!({"persistentVolumeClaim": {"claimName": "missing"}}));
    }),
    breakage("missing-account", "reference", 30, REFUSED, |job| job.pod()["serviceAccountName"] = "missing".into()),
    breakage("runs-as-root", "kubelet", 0, BAD_CONFIG, |job| {
        job.pod()["securityContext"] = json!({"runAsNonRoot": true});
    }),
    breakage("over-queue-quota", "kueue", 0, Sign::NotAdmitted, |job| {
        job.put_in_queue(QUEUE);
        // Kueue gives no verdict on a Workload that has the same shape as one that it has turned down.
        let number: u32 = job.name.rsplit('-').next().unwrap().parse().unwrap();
        job.main()["resources"]["requests"]["memory"] = format!("{}Mi", 4096 + number).into();
    }),
    breakage("missing-queue", "kueue", 30, Sign::NotAdmitted, |job| job.put_in_queue("missing")),
    breakage("suspended", "held", 30, Sign::Applied, |job| job.patch = json!({"spec": {"suspend": true}})),
    breakage("gate", "held", 60, Sign::PodCreated, |job| {
        job.pod()["schedulingGates"] = json!([{"name": "example.org/approval"}]);
    }),
    breakage("missing-scheduler", "held", 60, Sign::PodCreated, |job| job.pod()["schedulerName"] = "missing".into()),
    breakage("webhook-down", "policy", 60, REFUSED, |job| job.namespace = WITH_DEAD_WEBHOOK),
    breakage("crash-loop", "crash", 30, Sign::ThirdRetry, |job| job.crash("OnFailure")),
    breakage("every-pod-fails", "crash", 30, Sign::ThirdRetry, |job| job.crash("Never")),
    breakage("restart-loop", "crash", 30, Sign::ThirdRetry, |job| {
        job.crash("Never");
        job.is_jobset = true;
        job.spec["backoffLimit"] = 0.into();
    }),
    breakage("probe-kill", "startup", 30, Sign::ThirdRetry, |job| {
        job.pod()["restartPolicy"] = "OnFailure".into();
        job.main()["livenessProbe"] = json!({"tcpSocket": {"port": 8080}, "periodSeconds": 2, "failureThreshold": 1});
    }),
    breakage("proxy-outlives-main", "lingering", 120, Sign::ContainerEnded, |job| {
        job.pod()["containers"] = json!([container("main", "true"), container("proxy", "sleep 3600")]);
    }),
    breakage("deadlock", "deadlock", 10, Sign::Settled(6), |job| {
        job.is_deadlock = true;
        job.own_node = Some(3);
    }),
];

/// Each kind in turn, as a Job or a JobSet. `node` has a real kubelet in a full run.
pub fn generate(rng: &mut Rng, plan: Plan, node: &str) -> Vec<Broken> {
    let breakages = QUICK.iter().chain(OTHERS.iter().filter(|_| plan.is_full));
    let (mut all, mut left) = (Vec::new(), plan.broken_jobs);
    for (index, breakage) in breakages.cycle().enumerate() {
        if left == 0 {
            break;
        }
        let name = format!("{}-{index:03}", breakage.name);
        let mut draft = Draft {
            spec: job_spec(1, Script::endless().pod_template(&name, 0)),
            name,
            namespace: OPEN,
            is_jobset: plan.is_full && rng.bool(),
            patch: json!({}),
            own_node: None,
            is_deadlock: false,
        };
        draft.pod()["nodeSelector"] = json!({"kubernetes.io/hostname": node});
        (breakage.apply)(&mut draft);
        let jobs = draft.manifests();
        if jobs.len() <= left {
            left -= jobs.len();
            all.push(Broken { breakage, name: draft.name, jobs, own_node: draft.own_node });
        }
    }
    all
}

impl Draft {
    fn pod(&mut self) -> &mut Value {
        &mut self.spec["template"]["spec"]
    }

    fn main(&mut self) -> &mut Value {
        &mut self.pod()["containers"][0]
    }

    fn ask_for_gpus(&mut self, count: u32) {
        self.main()["resources"]["limits"] = json!({GPU: count});
    }

    fn mount(&mut self, source: Value) {
        self.pod()["volumes"] = json!([with(&source, json!({"name": "data"}))]);
        self.main()["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    }

    fn put_in_queue(&mut self, queue: &str) {
        self.namespace = QUEUED[0];
        self.patch = json!({"metadata": {"labels": {QUEUE_LABEL: queue}}});
    }

    fn crash(&mut self, restart_policy: &str) {
        self.pod()["restartPolicy"] = restart_policy.into();
        self.main()["command"][2] = "sleep 3; exit 42".into();
    }

    fn manifests(&self) -> Vec<Value> {
        if self.is_deadlock {
            return vec![self.gang("a"), self.gang("b")];
        }
        let job = match self.is_jobset {
            true => jobset(self.namespace, &self.name, vec![replicated_job("workers", self.spec.clone())]),
            false => batch_job(self.namespace, &self.name, self.spec.clone()),
        };
        vec![with(&job, self.patch.clone())]
    }

    /// It needs all three GPUs of its node. Its leader is slow to be ready, so two such gangs each get a part.
    fn gang(&self, suffix: &str) -> Value {
        let name = format!("{}-{suffix}", self.name);
        let placement = json!({"spec": {"nodeSelector": {POOL_LABEL: self.name}, "tolerations": [{"key": RESERVED, "operator": "Exists"}]}});
        let spec = |pods, script: Script| job_spec(pods, with(&script.pod_template(&name, 1), placement.clone()));
        let leader = spec(1, Script { unready_seconds: 20, ..Script::endless() });
        jobset(self.namespace, &name, leader_then_workers(leader, "Ready", spec(2, Script::endless())))
    }
}
