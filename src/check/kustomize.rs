//! The files that a kustomization uses as patches. A patch has a kind and a name, but is not a whole object.

use serde_json::Value;

/// The names that kustomize looks for in a folder.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The paths, from the kustomization's folder. A file that cannot be read names none.
pub fn patch_paths(kustomization: &str) -> Vec<String> {
    let Ok(content) = serde_saphyr::from_str::<Value>(kustomization) else { return Vec::new() };
    let lists = ["patches", "patchesStrategicMerge"].into_iter().filter_map(|key| content.get(key)?.as_array());
    let paths = lists.flatten().filter_map(|entry| entry.as_str().or_else(|| entry.get("path")?.as_str()));
    paths.map(str::to_owned).collect()
}
