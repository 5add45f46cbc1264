//! The containers and the pod that KubeRay adds to what its user wrote.

use serde_json::{Value, json};

use crate::document::{Field, Path, Step};
use crate::workload::draft::{ExpansionDraft, ExpansionFailure};
use crate::workload::model::{PodSet, Workload};
use crate::workload::origins::Origin;

pub const INIT_CONTAINER: &str = "wait-gcs-ready";
pub const VARIABLES: [&str; 11] = [
    "FQ_RAY_IP",
    "KUBERAY_GEN_RAY_START_CMD",
    "RAY_ADDRESS",
    "RAY_CLOUD_INSTANCE_ID",
    "RAY_CLUSTER_NAME",
    "RAY_CLUSTER_NAMESPACE",
    "RAY_DASHBOARD_ADDRESS",
    "RAY_IP",
    "RAY_JOB_SUBMISSION_ID",
    "RAY_NODE_TYPE_NAME",
    "RAY_PORT",
];
const METRICS_PORT: u16 = 8080;
/// An added container runs the image of the Ray container, which is judged there.
const SAME_IMAGE: &str = "ray";

/// `submission_mode` is empty for a kind other than RayJob.
pub fn draft(written: Workload<'_>, submission_mode: &str) -> Result<ExpansionDraft, ExpansionFailure> {
    let mut draft = ExpansionDraft::new(written.metadata.parent())?;
    let cluster = written.sets_field();
    let head = cluster.get("headGroupSpec").get("template").get("spec");
    for pod in cluster.get("workerGroupSpecs").each("template").map(|template| template.get("spec")) {
        add_init_container(&mut draft, pod);
    }
    if head.get("containers").is_empty() {
        return Ok(draft);
    }
    provide_for_ray(&mut draft, &head.path());
    add_redis_login(&mut draft, cluster, &head.path());
    if cluster.get("enableInTreeAutoscaling").is_true() {
        add_autoscaler(&mut draft, cluster, &head.path());
    }
    let template = written.spec.path().join("submitterPodTemplate");
    if submission_mode == "K8sJobMode" && draft.get(&template).is_null() {
        draft.set(&template, json!({"spec": {"restartPolicy": "Never", "containers": [submitter()]}}));
        let how_to_change = "to do that, write your own pod under spec.submitterPodTemplate";
        draft
            .origins
            .insert(template.clone(), Origin::Added { field: template, what: "the submitter pod", how_to_change });
    } else if submission_mode == "SidecarMode" {
        let added = draft.push(&head.path().join("containers"), submitter());
        let (field, what) = (written.spec.get("submissionMode").path(), "the head's container ray-job-submitter");
        let how_to_change = "to do that, use K8sJobMode with a submitterPodTemplate";
        draft.origins.insert(added, Origin::Added { field, what, how_to_change });
    }
    Ok(draft)
}

/// KubeRay runs the Ray container's command in a shell before `ray start`, unless the user starts Ray.
pub fn wraps_command(set: PodSet<'_>, container: Field<'_>) -> bool {
    let first = set.pod.get("containers").items().next();
    let is_ray = set.job_spec.is_none() && first.is_some_and(|first| first.anchor() == container.anchor());
    let keeps_it = |metadata: Field<'_>| {
        metadata.get("annotations").get("ray.io/overwrite-container-cmd").text().eq_ignore_ascii_case("true")
    };
    let mut words = container.get("command").items().chain(container.get("args").items());
    is_ray
        && !keeps_it(set.workload.metadata)
        && !keeps_it(set.pod_metadata)
        && !words.any(|word| word.text().contains("ray start"))
}

fn provide_for_ray(draft: &mut ExpansionDraft, pod: &Path) {
    draft.provide_volume(pod, "shared-mem");
    draft.provide_port(pod, METRICS_PORT, pod.join("hostNetwork"));
}

/// These may come from a Secret, which must then exist.
fn add_redis_login(draft: &mut ExpansionDraft, cluster: Field<'_>, head: &Path) {
    let env = head.join("containers").with_step(Step::Index(0)).join("env");
    for (key, name) in [("redisUsername", "REDIS_USERNAME"), ("redisPassword", "REDIS_PASSWORD")] {
        if let Some(source) = cluster.get("gcsFaultToleranceOptions").get(key).get("valueFrom").present() {
            let added = draft.push(&env, json!({"name": name}));
            draft.copy(source, &added.join("valueFrom"));
        }
    }
}

fn fixed_resources(cpu: &str, memory: &str) -> Value {
    let amounts = json!({"cpu": cpu, "memory": memory});
    json!({"requests": amounts, "limits": amounts})
}

fn add_init_container(draft: &mut ExpansionDraft, pod: Field<'_>) {
    let Some(ray) = pod.get("containers").items().next() else { return };
    provide_for_ray(draft, &pod.path());
    let container = json!({"name": INIT_CONTAINER, "image": SAME_IMAGE, "resources": fixed_resources("200m", "256Mi")});
    let added = draft.push(&pod.path().join("initContainers"), container);
    // It takes the Ray container's securityContext, so that is where to fix it, even if there is none.
    draft.set(&added.join("securityContext"), ray.get("securityContext").to_json());
    draft.origins.insert(added.join("securityContext"), Origin::Written(ray.path().join("securityContext")));
    let (what, how_to_change) = ("the init container wait-gcs-ready", "only an admin can switch that container off");
    draft.origins.insert(added, Origin::Added { field: pod.path(), what, how_to_change });
}

fn add_autoscaler(draft: &mut ExpansionDraft, cluster: Field<'_>, head: &Path) {
    draft.provide_volume(head, "ray-logs");
    let container = json!({"name": "autoscaler", "image": SAME_IMAGE, "resources": fixed_resources("500m", "512Mi")});
    let added = draft.push(&head.join("containers"), container);
    for key in ["image", "resources", "securityContext", "env", "envFrom", "volumeMounts"] {
        draft.copy(cluster.get("autoscalerOptions").get(key), &added.join(key));
    }
    let (field, what) = (cluster.path().join("autoscalerOptions"), "the head's container autoscaler");
    draft.origins.insert(
        added,
        Origin::Added { field, what, how_to_change: "you can change that container under autoscalerOptions" },
    );
}

fn submitter() -> Value {
    let resources = json!({"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}});
    json!({"name": "ray-job-submitter", "image": SAME_IMAGE, "resources": resources})
}
