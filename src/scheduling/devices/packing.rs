//! The most pods that the devices of one node can serve. The scheduler may place fewer, and never more.

use std::collections::HashMap;

use super::needs::{DeviceNeeds, Request};

pub const UNBOUNDED: i64 = i64::MAX;

/// A device that meets some choice.
pub struct MatchedDevice<'d> {
    /// One bit for each choice that it meets.
    pub choices: u32,
    pub is_shareable: bool,
    /// Its value of each constraint's attribute.
    pub attributes: Vec<Option<&'d str>>,
}

impl MatchedDevice<'_> {
    pub fn meets(&self, choice: usize) -> bool {
        self.choices & (1 << choice) != 0
    }
}

pub fn most_pods(needs: &DeviceNeeds, devices: &[MatchedDevice<'_>]) -> i64 {
    let all_requests: Vec<&Request> = needs.requests.iter().collect();
    let mut most = most_pods_among(needs, &all_requests, &devices.iter().collect::<Vec<_>>());
    for (position, constraint) in needs.constraints.iter().enumerate() {
        let requests: Vec<&Request> =
            constraint.requests.iter().filter_map(|request| needs.requests.get(*request)).collect();
        let mut by_value: HashMap<&str, Vec<&MatchedDevice<'_>>> = HashMap::new();
        for device in devices {
            if let Some(Some(value)) = device.attributes.get(position) {
                by_value.entry(value).or_default().push(device);
            }
        }
        let per_value = by_value.values().map(|alike| most_pods_among(needs, &requests, alike));
        most = most.min(per_value.fold(0, i64::saturating_add));
    }
    most
}

fn most_pods_among(needs: &DeviceNeeds, requests: &[&Request], devices: &[&MatchedDevice<'_>]) -> i64 {
    let by_request = requests.iter().map(|request| {
        let by_choice = request.choices.iter().map(|choice| most_pods_by_choice(needs, *choice, requests, devices));
        by_choice.fold(0, i64::saturating_add)
    });
    by_request.min().unwrap_or(UNBOUNDED)
}

/// A pod that takes this choice also takes devices for each other request that can use no devices but these.
fn most_pods_by_choice(
    needs: &DeviceNeeds,
    choice: usize,
    requests: &[&Request],
    devices: &[&MatchedDevice<'_>],
) -> i64 {
    let matching = || devices.iter().filter(|device| device.meets(choice));
    let available = i64::try_from(matching().count()).unwrap_or(UNBOUNDED);
    let Some(asked) = needs.choices.get(choice).map(|choice| &choice.asked) else { return UNBOUNDED };
    let own = asked.count.unwrap_or(available.max(1));
    if matching().any(|device| device.is_shareable) || (asked.is_admin_access && available >= own) {
        return UNBOUNDED;
    }
    let taken_by = |request: &&Request| {
        let [other] = request.choices.as_slice() else { return None };
        let is_confined = devices.iter().all(|device| !device.meets(*other) || device.meets(choice));
        let asked = &needs.choices.get(*other)?.asked;
        (*other != choice && is_confined && !asked.is_admin_access).then(|| asked.count.unwrap_or(1))
    };
    available / requests.iter().filter_map(taken_by).fold(own, i64::saturating_add)
}
