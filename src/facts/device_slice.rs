//! ResourceSlices: the devices that a driver offers. What the devices of one slice have in common is kept once.

use super::device_claim::{GROUP, OLDER_VERSIONS};
use super::{Fact, Feed, Source};
use crate::api::Labels;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct DeviceSlice {
    pub driver: Box<str>,
    pub pool: Box<str>,
    pub generation: i64,
    /// How many slices the pool has when it is complete.
    pub slice_count: i64,
    /// `None` for devices that several nodes can reach.
    pub node: Option<Box<str>>,
    common: Labels,
    devices: Box<[StoredDevice]>,
}

/// Each key of the properties is the letter of a [`PropertyType`] and then the name as the driver wrote it.
#[derive(PartialEq)]
struct StoredDevice {
    own: Labels,
    is_shareable: bool,
}

#[derive(Clone, Copy)]
pub struct Device<'a> {
    slice: &'a DeviceSlice,
    stored: &'a StoredDevice,
}

/// An attribute or a capacity.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Property<'a> {
    pub value_type: PropertyType,
    pub domain: &'a str,
    pub name: &'a str,
    pub value: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PropertyType {
    Text,
    Int,
    Bool,
    Version,
    Capacity,
    /// A type that is newer than jobgate.
    Unknown,
}

/// The field that holds a value of each type, and the letter under which it is kept.
const TYPES: [(&str, &str, PropertyType); 5] = [
    ("string", "s", PropertyType::Text),
    ("int", "i", PropertyType::Int),
    ("bool", "b", PropertyType::Bool),
    ("version", "v", PropertyType::Version),
    ("value", "c", PropertyType::Capacity),
];

impl Fact for DeviceSlice {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide(GROUP, "v1", "ResourceSlice", "resourceslices").also_in(OLDER_VERSIONS),
        Feed::Watch,
        "To count the devices that pods can claim on each node",
    );

    fn read(slice: Field<'_>) -> Self {
        let (spec, pool) = (slice.get("spec"), slice.get("spec").get("pool"));
        // v1beta1 has a device's fields under `basic`.
        let devices = spec.get("devices").items().map(|device| device.get("basic").present().unwrap_or(device));
        let whole: Vec<Labels> = devices.clone().map(properties).collect();
        let is_on_all = |(key, value): &(&str, &str)| whole.iter().all(|device| device.get(key) == Some(value));
        let common = Labels::from_pairs(whole.iter().take(1).flat_map(Labels::iter).filter(is_on_all));
        let stored = devices.zip(&whole).map(|(device, properties)| StoredDevice {
            own: Labels::from_pairs(properties.iter().filter(|(key, _)| common.get(key).is_none())),
            is_shareable: device.get("allowMultipleAllocations").is_true(),
        });
        Self {
            driver: spec.get("driver").text().into(),
            pool: pool.get("name").text().into(),
            generation: pool.get("generation").int().unwrap_or(0),
            slice_count: pool.get("resourceSliceCount").int().unwrap_or(1),
            node: spec.get("nodeName").filled().map(|name| name.text().into()),
            devices: stored.collect(),
            common,
        }
    }
}

fn properties(device: Field<'_>) -> Labels {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for property in device.get("attributes").fields().chain(device.get("capacity").fields()) {
        let typed = TYPES.iter().find_map(|(field, letter, _)| Some((*letter, property.get(field).present()?)));
        let (letter, value) = typed.unwrap_or(("?", property));
        let text = value.str().map_or_else(|| value.to_json().to_string(), str::to_owned);
        pairs.push((format!("{letter}{}", property.key()), text));
    }
    Labels::from_pairs(pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())))
}

impl DeviceSlice {
    pub fn devices(&self) -> impl Iterator<Item = Device<'_>> {
        self.devices.iter().map(|stored| Device { slice: self, stored })
    }
}

impl<'a> Device<'a> {
    pub fn driver(self) -> &'a str {
        &self.slice.driver
    }

    /// Several claims can each have a part of it.
    pub fn is_shareable(self) -> bool {
        self.stored.is_shareable
    }

    pub fn properties(self) -> impl Iterator<Item = Property<'a>> {
        self.slice.common.iter().chain(self.stored.own.iter()).filter_map(move |(key, value)| {
            let (letter, written) = key.split_at_checked(1)?;
            let value_type =
                TYPES.iter().find(|known| known.1 == letter).map_or(PropertyType::Unknown, |known| known.2);
            // A name without a domain is in the driver's.
            let (domain, name) = written.split_once('/').unwrap_or((self.driver(), written));
            Some(Property { value_type, domain, name, value })
        })
    }
}
