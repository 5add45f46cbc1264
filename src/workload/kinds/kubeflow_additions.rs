//! What Kubeflow's training operator and its MPI operator add to the pods.

use serde_json::json;

use crate::workload::draft::ExpansionDraft;
use crate::workload::model::PodSet;
use crate::workload::origins::Origin;

pub const INIT_CONTAINER: &str = "init-pytorch";

pub struct Additions {
    port: Option<u16>,
    /// A name that ends in `_` stands for all that start so.
    variables: &'static [&'static str],
}

pub const PYTORCH: Additions =
    Additions { port: Some(23456), variables: &["MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE", "PET_"] };
pub const TENSORFLOW: Additions = Additions { port: Some(2222), variables: &["TF_CONFIG"] };
pub const JAX: Additions = Additions {
    port: Some(6666),
    variables: &["COORDINATOR_ADDRESS", "COORDINATOR_PORT", "NUM_PROCESSES", "PROCESS_ID"],
};
pub const XGBOOST: Additions = Additions {
    port: Some(9999),
    variables: &["MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE", "WORKER_ADDRS", "WORKER_PORT"],
};
pub const PADDLE: Additions = Additions { port: Some(36543), variables: &["PADDLE_"] };
pub const MPI: Additions = Additions { port: None, variables: &["K_MPI_JOB_ROLE", "OMPI_MCA_", "I_MPI_", "HYDRA_"] };

impl Additions {
    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.iter().any(|added| name == *added || (added.ends_with('_') && name.starts_with(added)))
    }

    /// The replica type's restartPolicy replaces the template's.
    pub fn write(&self, draft: &mut ExpansionDraft, set: PodSet<'_>) {
        let pod = set.pod.path();
        draft.set(&pod.join("restartPolicy"), set.restart_policy);
        draft.origins.insert(pod.join("restartPolicy"), Origin::Written(set.origin.path().join("restartPolicy")));
        if let Some(port) = self.port {
            draft.provide_port(&pod, port, pod.join("hostNetwork"));
        }
    }
}

/// It waits until the master's name resolves.
pub fn add_init_container(draft: &mut ExpansionDraft, set: PodSet<'_>) {
    let resources = json!({"requests": {"cpu": "50m", "memory": "10Mi"}, "limits": {"cpu": "100m", "memory": "20Mi"}});
    let container = json!({"name": INIT_CONTAINER, "image": "alpine:3.10", "resources": resources});
    let added = draft.push(&set.pod.path().join("initContainers"), container);
    let how_to_change = "only an admin can change that container, and a job with only Workers does not get it";
    let what = "the init container init-pytorch";
    draft.origins.insert(added, Origin::Added { field: set.origin.path(), what, how_to_change });
}

/// The operator mounts its SSH keys in the first container, even if that has a mount at the same path.
pub fn add_mpi_volumes(draft: &mut ExpansionDraft, set: PodSet<'_>) {
    let pod = set.pod.path();
    draft.provide_volume(&pod, "ssh-auth");
    if set.job_spec.is_some() {
        draft.provide_volume(&pod, "mpi-job-config");
    }
    let Some(container) = set.pod.get("containers").items().next() else { return };
    let folder = set.workload.spec.get("sshAuthMountPath");
    let mount = json!({"name": "ssh-auth", "mountPath": folder.text_or("/root/.ssh")});
    let added = draft.push(&container.path().join("volumeMounts"), mount);
    let (what, how_to_change) = ("the mount of the SSH keys", "the operator makes the keys, so your own mount can go");
    draft.origins.insert(added, Origin::Added { field: container.get("volumeMounts").path(), what, how_to_change });
}
