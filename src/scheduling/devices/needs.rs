//! All the devices that one pod needs, with each class replaced by its selectors.

use crate::facts::Facts;
use crate::facts::device_claim::DeviceChoice;
use crate::facts::device_class::DeviceClass;
use crate::workload::ClaimedDevices;

/// The choices that a device meets are kept as the bits of one number.
const MAX_CHOICES: usize = u32::BITS as usize;

#[derive(Default, PartialEq)]
pub struct DeviceNeeds {
    pub(super) choices: Vec<Choice>,
    pub(super) requests: Vec<Request>,
    pub(super) constraints: Vec<Constraint>,
}

#[derive(PartialEq)]
pub(super) struct Choice {
    pub asked: DeviceChoice,
    pub class_selectors: Vec<String>,
}

#[derive(PartialEq)]
pub(super) struct Request {
    /// Among the claims that the needs were read from.
    pub claim: usize,
    /// Positions in `choices`.
    pub choices: Vec<usize>,
}

#[derive(PartialEq)]
pub(super) struct Constraint {
    pub attribute: String,
    /// Positions in `requests`.
    pub requests: Vec<usize>,
}

impl DeviceNeeds {
    /// `None` if a class is not known, or there is too much.
    pub fn from_claims(claims: &[ClaimedDevices<'_>], facts: &Facts<'_>) -> Option<Self> {
        let mut needs = Self::default();
        for (position, claim) in claims.iter().enumerate() {
            let first_request = needs.requests.len();
            for request in &claim.requests.requests {
                needs.add_request(position, &request.choices, facts)?;
            }
            for constraint in claim.requests.constraints.iter().take(MAX_CHOICES) {
                let applies = |name: &String| constraint.requests.is_empty() || constraint.requests.contains(name);
                let named =
                    claim.requests.requests.iter().zip(first_request..).filter(|(request, _)| applies(&request.name));
                let requests: Vec<usize> = named.map(|(_, position)| position).collect();
                if !requests.is_empty() {
                    needs.constraints.push(Constraint { attribute: constraint.attribute.clone(), requests });
                }
            }
        }
        (!needs.requests.is_empty()).then_some(needs)
    }

    /// For a resource that a class provides.
    pub fn from_class(class: &str, count: i64, facts: &Facts<'_>) -> Option<Self> {
        let count = Some(count.max(1));
        let choice = DeviceChoice { class: class.to_owned(), selectors: Vec::new(), count, is_admin_access: false };
        let mut needs = Self::default();
        needs.add_request(0, &[choice], facts)?;
        Some(needs)
    }

    fn add_request(&mut self, claim: usize, choices: &[DeviceChoice], facts: &Facts<'_>) -> Option<()> {
        let first = self.choices.len();
        if first + choices.len() > MAX_CHOICES {
            return None;
        }
        for asked in choices {
            let class = facts.get::<DeviceClass>("", &asked.class).present()?;
            self.choices.push(Choice { asked: asked.clone(), class_selectors: class.selectors.clone() });
        }
        self.requests.push(Request { claim, choices: (first..self.choices.len()).collect() });
        Some(())
    }
}
