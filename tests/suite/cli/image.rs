//! `scripts/image.sh`. `make node-test` runs its image under containerd.
#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::Value;

use crate::rig::{path, run};

fn pack(name: &str, archive: &std::path::Path) -> crate::rig::Ran {
    // Any program with shared libraries will do, and this one is small.
    run(Command::new(path("scripts/image.sh")).args(["/bin/sh", name]).arg(archive), "")
}

#[test]
fn an_image_names_the_digest_of_its_layer() {
    let folder = tempfile::tempdir().unwrap();
    pack("localhost/jobgate:1", &folder.path().join("image.tar")).ok();
    let shell = |script: &str| run(Command::new("sh").current_dir(&folder).args(["-c", script]), "").ok();
    let config: Value = serde_json::from_str(&shell("tar xf image.tar && cat config.json")).unwrap();
    assert_eq!(config["rootfs"]["diff_ids"][0], format!("sha256:{}", &shell("sha256sum layer.tar")[..64]));
    assert!(shell("tar tf layer.tar").contains("./jobgate\n"));
}

#[test]
fn an_image_needs_a_tag() {
    let folder = tempfile::tempdir().unwrap();
    pack("jobgate", &folder.path().join("image.tar")).failed_with(&["is not a name with a tag"]);
}
