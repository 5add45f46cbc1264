//! ResourceClaims and their templates: the devices that pods ask for.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

pub(super) const GROUP: &str = "resource.k8s.io";
pub(super) const OLDER_VERSIONS: &[&str] = &["v1beta2", "v1beta1"];

/// A claim that several pods can name.
#[derive(PartialEq)]
pub struct DeviceClaim(pub DeviceRequests);

/// Each pod that names it gets a claim of its own.
#[derive(PartialEq)]
pub struct DeviceClaimTemplate(pub DeviceRequests);

#[derive(Default, PartialEq)]
pub struct DeviceRequests {
    pub requests: Vec<DeviceRequest>,
    pub constraints: Vec<MatchAttribute>,
}

#[derive(PartialEq)]
pub struct DeviceRequest {
    pub name: String,
    /// One of them must be met.
    pub choices: Vec<DeviceChoice>,
}

#[derive(Clone, PartialEq)]
pub struct DeviceChoice {
    pub class: String,
    /// CEL expressions, beside those of the class.
    pub selectors: Vec<String>,
    /// `None` for all that match.
    pub count: Option<i64>,
    /// It only looks at the devices, so others can use them too.
    pub is_admin_access: bool,
}

/// The devices of some requests must have one value of an attribute.
#[derive(PartialEq)]
pub struct MatchAttribute {
    /// With its domain.
    pub attribute: String,
    /// Empty for all of the claim's.
    pub requests: Vec<String>,
}

impl Fact for DeviceClaim {
    const SOURCE: Source = Source::new(
        Kind::namespaced(GROUP, "v1", "ResourceClaim", "resourceclaims").also_in(OLDER_VERSIONS),
        Feed::Watch,
        "To check that a device claim that pods share exists and can be met",
    );

    fn read(claim: Field<'_>) -> Self {
        // There is one of these for each pod, and no job names them.
        let annotations = claim.get("metadata").get("annotations");
        if annotations.get("resource.kubernetes.io/pod-claim-name").exists() {
            return Self(DeviceRequests::default());
        }
        Self(DeviceRequests::read(claim.get("spec")))
    }
}

impl Fact for DeviceClaimTemplate {
    const SOURCE: Source = Source::new(
        Kind::namespaced(GROUP, "v1", "ResourceClaimTemplate", "resourceclaimtemplates").also_in(OLDER_VERSIONS),
        Feed::Watch,
        "To see which devices each pod will claim",
    );

    fn read(template: Field<'_>) -> Self {
        Self(DeviceRequests::read(template.get("spec").get("spec")))
    }
}

impl DeviceRequests {
    fn read(spec: Field<'_>) -> Self {
        let devices = spec.get("devices");
        let constraints = devices.get("constraints").items().filter_map(|constraint| {
            Some(MatchAttribute {
                attribute: constraint.get("matchAttribute").str()?.to_owned(),
                requests: constraint.get("requests").items().map(|name| name.text().to_owned()).collect(),
            })
        });
        Self {
            requests: devices.get("requests").items().map(DeviceRequest::read).collect(),
            constraints: constraints.collect(),
        }
    }

    pub fn choices(&self) -> impl Iterator<Item = &DeviceChoice> {
        self.requests.iter().flat_map(|request| &request.choices)
    }
}

impl DeviceRequest {
    fn read(request: Field<'_>) -> Self {
        let choices = match request.get("firstAvailable").filled() {
            Some(choices) => choices.items().map(DeviceChoice::read).collect(),
            // v1beta1 has these fields in the request itself.
            None => vec![DeviceChoice::read(request.get("exactly").present().unwrap_or(request))],
        };
        Self { name: request.get("name").text().to_owned(), choices }
    }
}

impl DeviceChoice {
    fn read(choice: Field<'_>) -> Self {
        let is_exact = choice.get("allocationMode").text_or("ExactCount") == "ExactCount";
        Self {
            class: choice.get("deviceClassName").text().to_owned(),
            selectors: selectors(choice),
            count: is_exact.then(|| choice.get("count").int().unwrap_or(1).max(1)),
            is_admin_access: choice.get("adminAccess").is_true(),
        }
    }
}

pub(super) fn selectors(parent: Field<'_>) -> Vec<String> {
    parent.get("selectors").each("cel").map(|cel| cel.get("expression").text().to_owned()).collect()
}
