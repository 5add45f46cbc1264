//! What a cluster's devices can do for one pod's needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::needs::{Choice, DeviceNeeds};
use super::packing::{MatchedDevice, UNBOUNDED, most_pods};
use super::selector::{Evaluator, Selector};
use crate::facts::device_slice::{Device, DeviceSlice, PropertyType};
use crate::facts::node_counts::NodeCounts;

/// How many names and values of properties are kept to explain a selector that matches nothing.
const MAX_NAMES: usize = 32;
pub const MAX_VALUES: usize = 6;

pub struct Supply {
    /// How many pods each node can serve.
    pub pods: Arc<NodeCounts>,
    /// Whether the scheduler could use a device that is not one node's own, or one that is not known yet.
    pub has_unknown_devices: bool,
    pub(super) by_choice: Vec<ChoiceSupply>,
}

#[derive(Default)]
pub(super) struct ChoiceSupply {
    pub in_class: usize,
    pub most_on_a_node: usize,
    /// The properties that devices of the class have. Those that the request's selectors read come with their values.
    pub properties: BTreeMap<String, BTreeSet<String>>,
}

struct Matcher<'d> {
    of_class: Vec<Selector<'d>>,
    of_request: Vec<Selector<'d>>,
    supply: ChoiceSupply,
}

impl Supply {
    /// `None` if a selector cannot be evaluated, or a device that any node may reach would do.
    pub(super) fn new(needs: &DeviceNeeds, slices: &[Arc<DeviceSlice>], incomplete_nodes: &[Box<str>]) -> Option<Self> {
        let mut evaluator = Evaluator::new();
        let mut matchers: Vec<Matcher<'_>> = needs.choices.iter().map(Matcher::new).collect::<Option<_>>()?;
        let mut by_node: HashMap<&str, Vec<MatchedDevice<'_>>> = HashMap::new();
        for slice in slices {
            for device in slice.devices() {
                let mut choices = 0;
                for (position, matcher) in matchers.iter_mut().enumerate() {
                    choices |= u32::from(matcher.matches(device, &mut evaluator)?) << position;
                }
                if choices != 0 {
                    let attributes = needs.constraints.iter().map(|it| attribute(device, &it.attribute)).collect();
                    let matched = MatchedDevice { choices, is_shareable: device.is_shareable(), attributes };
                    by_node.entry(slice.node.as_deref()?).or_default().push(matched);
                }
            }
        }
        for (position, matcher) in matchers.iter_mut().enumerate() {
            let per_node =
                by_node.values().map(|devices| devices.iter().filter(|device| device.meets(position)).count());
            matcher.supply.most_on_a_node = per_node.max().unwrap_or(0);
        }
        let counted = by_node.iter().map(|(node, devices)| (*node, most_pods(needs, devices)));
        Some(Self {
            pods: Arc::new(counted.chain(incomplete_nodes.iter().map(|node| (&**node, UNBOUNDED))).collect()),
            has_unknown_devices: !incomplete_nodes.is_empty(),
            by_choice: matchers.into_iter().map(|matcher| matcher.supply).collect(),
        })
    }
}

fn attribute<'d>(device: Device<'d>, qualified_name: &str) -> Option<&'d str> {
    let wanted = qualified_name.split_once('/')?;
    let mut attributes = device.properties().filter(|property| property.value_type != PropertyType::Capacity);
    let found = attributes.find(|property| (property.domain, property.name) == wanted)?;
    // Values of a newer type may match without being equal.
    Some(if found.value_type == PropertyType::Unknown { "" } else { found.value })
}

impl<'d> Matcher<'d> {
    fn new(choice: &Choice) -> Option<Self> {
        let parse = |texts: &[String]| texts.iter().map(|text| Selector::parse(text)).collect::<Option<Vec<_>>>();
        let (of_class, of_request) = (parse(&choice.class_selectors)?, parse(&choice.asked.selectors)?);
        Some(Self { of_class, of_request, supply: ChoiceSupply::default() })
    }

    fn matches(&mut self, device: Device<'d>, evaluator: &mut Evaluator) -> Option<bool> {
        if !meets_all(&mut self.of_class, device, evaluator)? {
            return Some(false);
        }
        self.supply.in_class += 1;
        let is_met = meets_all(&mut self.of_request, device, evaluator)?;
        if !is_met {
            self.remember(device);
        }
        Some(is_met)
    }

    fn remember(&mut self, device: Device<'_>) {
        let known = &mut self.supply.properties;
        for property in device.properties() {
            if !known.contains_key(property.name) && known.len() < MAX_NAMES {
                known.insert(property.name.to_owned(), BTreeSet::new());
            }
            if let Some(values) = known.get_mut(property.name).filter(|values| values.len() < MAX_VALUES)
                && !values.contains(property.value)
                && self.of_request.iter().any(|selector| selector.reads(property.name))
            {
                values.insert(property.value.to_owned());
            }
        }
    }
}

fn meets_all<'d>(selectors: &mut [Selector<'d>], device: Device<'d>, evaluator: &mut Evaluator) -> Option<bool> {
    for selector in selectors {
        if !selector.matches(device, evaluator)? {
            return Some(false);
        }
    }
    Some(true)
}
