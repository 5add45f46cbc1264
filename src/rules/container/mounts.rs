//! Volume mounts and block devices.

use super::{VolumeKind, Volumes};
use crate::document::{Field, SmallSet};
use crate::rules::Check;
use crate::text::format::{NO_BACKSTEPS, RELATIVE_PATH};
use crate::text::words::Quoted;

rules! {
    /// Mounts and devices must use volumes that exist. Their paths must be unique, and must not lead outside the
    /// volume.
    CONTAINER_MOUNTS: "container/mounts", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "containers: [{name: main, image: busybox, volumeMounts: [{name: shm, mountPath: /dev/shm}]}]",
        at: "volumeMounts[0].name",
        passes: "{containers: [{name: main, image: busybox, volumeMounts: [{name: shm, mountPath: /dev/shm}]}], volumes: [{name: shm, emptyDir: {}}]}",
    }
}

pub(super) fn check(check: Check<'_>, container: Field<'_>, volumes: Option<&Volumes<'_>>) {
    let check = check.under(&CONTAINER_MOUNTS);
    let (mounts, devices) = (container.get("volumeMounts"), container.get("volumeDevices"));
    check.unique(mounts.each("mountPath").chain(devices.each("devicePath")));

    for name in mounts.each("name").chain(devices.each("name")) {
        if check.required(name) && volumes.is_some_and(|volumes| !volumes.contains(name.text())) {
            let problem = format_args!("the pod has no volume named {}", Quoted(name.text()));
            check.about(name.text()).fail(name, problem, "add it to volumes, or correct the name");
        }
    }
    for mount in mounts.items() {
        let check = volumes
            .and_then(|volumes| volumes.get(mount.get("name").text()))
            .map_or(check, |kind| kind.doubting(check));
        check.required(mount.get("mountPath"));
        sub_path(check, mount);
        propagation(check, mount, container);
    }
    if !devices.is_empty() {
        block_devices(check, devices, mounts, volumes);
    }
}

fn sub_path(check: Check<'_>, mount: Field<'_>) {
    let (path, expression) = (mount.get("subPath"), mount.get("subPathExpr"));
    check.optional(path, &RELATIVE_PATH);
    check.optional(expression, &RELATIVE_PATH);
    if !path.is_empty() && !expression.is_empty() {
        check.fail(expression, "cannot be set together with subPath", "keep only one of them");
    }
}

fn propagation(check: Check<'_>, mount: Field<'_>, container: Field<'_>) {
    let (propagation, recursive) = (mount.get("mountPropagation"), mount.get("recursiveReadOnly"));
    check.one_of(propagation, &["None", "HostToContainer", "Bidirectional"]);
    if propagation.text() == "Bidirectional" && !container.get("securityContext").get("privileged").is_true() {
        check.fail(propagation, "is Bidirectional in a container that is not privileged", "use HostToContainer");
    }
    check.one_of(recursive, &["Disabled", "IfPossible", "Enabled"]);
    if recursive.exists() && recursive.text() != "Disabled" {
        if !mount.get("readOnly").is_true() {
            check.fail(recursive, "needs a read-only mount", "set readOnly: true");
        }
        if propagation.exists() && propagation.text() != "None" {
            check.fail(recursive, "cannot be combined with mount propagation", "remove mountPropagation");
        }
    }
}

fn block_devices(check: Check<'_>, devices: Field<'_>, mounts: Field<'_>, volumes: Option<&Volumes<'_>>) {
    let mounted = SmallSet::from_keys(mounts.each("name").map(Field::text));
    check.unique(devices.each("name"));
    for device in devices.items() {
        let name = device.get("name");
        check.named(device.get("devicePath"), &NO_BACKSTEPS);
        if mounted.contains(name.text()) {
            check.about(name.text()).fail(
                name,
                format_args!("{} is also in volumeMounts", Quoted(name.text())),
                "list the volume in volumeMounts or in volumeDevices, not in both",
            );
        }
        if volumes.and_then(|volumes| volumes.get(name.text())).is_some_and(|kind| kind != VolumeKind::Claim) {
            let fix = "use a persistentVolumeClaim or an ephemeral volume";
            check.about(name.text()).fail(name, format_args!("{} cannot be a block device", Quoted(name.text())), fix);
        }
    }
}
