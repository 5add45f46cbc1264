//! NCCL and PyTorch's data loaders pass data through /dev/shm, which has 64 MiB unless a volume is mounted there.

use super::size::gpus;
use crate::api::Quantity;
use crate::document::Field;
use crate::rules::Check;
use crate::workload::PodSet;

rules! {
    /// A container with several GPUs usually needs a memory volume at /dev/shm, and one that fits in its memory limit.
    /// This is only ever a note.
    TRAINING_SHARED_MEMORY: "training/shared-memory", Warn, needs Nothing, in Container {
        fails: "resources: {limits: {nvidia.com/gpu: 8}}",
        at: "volumeMounts",
        passes: "resources: {limits: {nvidia.com/gpu: 1}}",
    }
}

pub(super) fn check(check: Check<'_>, set: PodSet<'_>) {
    let check = check.under(&TRAINING_SHARED_MEMORY).note("");
    let volumes = set.pod.get("volumes").by_name();
    for container in set.pod.get("containers").items() {
        let mounts = container.get("volumeMounts");
        match mounts
            .items()
            .find(|mount| matches!(mount.get("mountPath").text().trim_end_matches('/'), "/dev/shm" | "/dev"))
        {
            Some(mount) => {
                if let Some(volume) = volumes.get(mount.get("name").text()) {
                    within_the_limit(check, container, volume);
                }
            }
            None if gpus(container) > 1
                && !set.pod.get("hostIPC").is_true()
                && !set.workload.kind.networking().mounts_shared_memory =>
            {
                let problem = "the container has several GPUs and only 64 MiB in /dev/shm, which NCCL and data loaders often outgrow";
                check.fail(mounts, problem, "mount an emptyDir with medium: Memory at /dev/shm");
            }
            None => {}
        }
    }
}

fn within_the_limit(check: Check<'_>, container: Field<'_>, volume: Field<'_>) {
    let Some(limit) = Quantity::read(container.get("resources").get("limits").get("memory")) else { return };
    let (medium, field) = (volume.get("emptyDir").get("medium"), volume.get("emptyDir").get("sizeLimit"));
    if let Some(size) = Quantity::read(field).filter(|size| *size > limit && medium.text() == "Memory") {
        let problem =
            format_args!("/dev/shm may hold {size}, and what it holds counts towards the memory limit of {limit}");
        check.fail(field, problem, "raise the memory limit, or lower sizeLimit");
    }
}
