//! DeviceClasses, which say what counts as a device of one sort.

use super::device_claim::{GROUP, OLDER_VERSIONS, selectors};
use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct DeviceClass {
    /// CEL expressions, all of which a device must meet.
    pub selectors: Vec<String>,
    /// A container that requests this resource gets devices of the class.
    pub extended_resource: Option<String>,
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
