//! DeviceClasses, which say what counts as a device of one sort.

use super::device_claim::{GROUP, OLDER_VERSIONS, selectors};
use super::{Fact, Facts, Feed, Source};
use crate::api::kinds::Kind;
use crate::api::pod_spec;
use crate::document::Field;

/// Every class provides a resource of its own name with this prefix.
const IMPLICIT_RESOURCE: &str = "deviceclass.resource.kubernetes.io/";

#[derive(PartialEq)]
pub struct DeviceClass {
    /// CEL expressions, all of which a device must meet.
    pub selectors: Vec<String>,
    /// A container that requests this resource gets devices of the class.
    extended_resource: Option<String>,
}

impl Fact for DeviceClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide(GROUP, "v1", "DeviceClass", "deviceclasses").also_in(OLDER_VERSIONS),
        Feed::Watch,
        "To check that the devices that pods claim exist",
    );

    fn read(class: Field<'_>) -> Self {
        let spec = class.get("spec");
        Self {
            selectors: selectors(spec),
            extended_resource: spec.get("extendedResourceName").str().map(str::to_owned),
        }
    }
}

/// The names of the classes that stand in for a resource. A node then need not list it.
pub fn classes_providing<'a>(resource: &'a str, facts: &Facts<'a>) -> Vec<&'a str> {
    if let Some(class) = resource.strip_prefix(IMPLICIT_RESOURCE) {
        return vec![class];
    }
    if !pod_spec::is_extended(resource) {
        return Vec::new();
    }
    let provides = |class: &DeviceClass| class.extended_resource.as_deref() == Some(resource);
    facts.known::<DeviceClass>("").filter(|(_, class)| provides(class)).map(|(name, _)| name).collect()
}
