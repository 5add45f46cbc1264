//! Where a judge's path is not the manifest's. Each `*` is one step.

/// Go structs that are inlined in JSON, and show in the path of a decoding error.
pub const EMBEDDED: &[&str] =
    &["VolumeSource", "ProbeHandler", "LocalObjectReference", "EphemeralContainerCommon"];

/// The judge's name for a field, and the manifest's name for the same one.
pub const SPELLINGS: &[(&str, &str)] = &[];

/// Two fields that conflict: the one that the judge names, and the one that jobgate names.
pub const CONFLICTS: &[(&str, &str)] = &[];
