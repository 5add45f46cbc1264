//! Devices that a pod gets through a claim, or through a resource that a DeviceClass provides.

use std::sync::Arc;

use crate::api::Quantity;
use crate::document::{Edit, Field};
use crate::facts::node_counts::NodeCounts;
use crate::finding::Fix;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::devices::{DeviceNeeds, Supply, shortage, supply_for};
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{Quoted, amount_of};
use crate::workload::{ClaimedDevices, claimed_devices, classes_providing};

struct DeviceFilter<'a> {
    needs: Arc<DeviceNeeds>,
    supply: Arc<Supply>,
    /// The field of each claim that the needs were read from.
    fields: Vec<Field<'a>>,
    asked_by: AskedBy<'a>,
}

#[derive(Clone, Copy)]
enum AskedBy<'a> {
    OwnClaims,
    SharedClaim,
    Resource(&'a str, Quantity),
}

pub fn add<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    if demand.has_another_scheduler {
        return;
    }
    let facts = demand.cluster.facts;
    let mut add = |needs: Option<DeviceNeeds>, fields: Vec<Field<'a>>, asked_by: AskedBy<'a>| {
        if let Some(needs) = needs.map(Arc::new)
            && let Some(supply) = supply_for(&needs, facts)
        {
            filters.push(Box::new(DeviceFilter { needs, supply, fields, asked_by }));
        }
    };
    let claims = claimed_devices(demand.pod.set, demand.cluster.namespace, facts);
    let (shared, own): (Vec<ClaimedDevices<'a>>, Vec<ClaimedDevices<'a>>) =
        claims.into_iter().partition(|claim| claim.is_shared);
    add(DeviceNeeds::from_claims(&own, facts), own.iter().map(|claim| claim.at).collect(), AskedBy::OwnClaims);
    for claim in shared.into_iter().take(MAX_SHARED_CLAIMS) {
        add(DeviceNeeds::from_claims(&[claim], facts), vec![claim.at], AskedBy::SharedClaim);
    }
    for (resource, amount) in demand.pod.requests.iter().filter(|(_, amount)| **amount > Quantity::ZERO) {
        if let [class] = classes_providing(resource, facts).as_slice() {
            let needs = DeviceNeeds::from_class(class, amount.holds(Quantity::ONE), facts);
            add(needs, vec![demand.pod.field_of(resource)], AskedBy::Resource(resource, *amount));
        }
    }
}

/// Each costs a pass over all devices the first time that it is seen.
const MAX_SHARED_CLAIMS: usize = 4;

impl<'a> NodeFilter<'a> for DeviceFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        // A node that is yet to be made has no slices.
        let NodeClass::Nodes { first, allocatable, .. } = nodes else { return None };
        let pods = self.supply.pods.get(&first.name);
        match self.asked_by {
            AskedBy::OwnClaims => Some(pods),
            AskedBy::SharedClaim => all_or_none(pods > 0),
            // On a node that lists the resource, a device plugin provides it.
            AskedBy::Resource(resource, amount) => {
                Some(pods.max(allocatable.get(resource).map_or(0, |own| own.holds(amount))))
            }
        }
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let field = |claim: usize| self.fields.get(claim).copied().unwrap_or(rejection.demand.spec());
        if rejection.all.iter().any(|nodes| !self.rejects(*nodes)) {
            let (nodes, lack) = (rejection.describe_left(), verb(&rejection.left, "lacks", "lack"));
            let problem = format!("{nodes} {lack} the devices that {} asks for", self.asker(field(0)));
            return Obstacle::new(
                field(0),
                problem,
                Fix::from("select the nodes that have these devices")
                    .with_edits(rejection.demand.spec().get("nodeSelector").filled().map(Edit::remove)),
            );
        }
        let shortage = shortage(&self.needs, &self.supply);
        let at = field(shortage.claim);
        Obstacle::new(at, format!("{} {}", self.asker(at), shortage.problem), shortage.fix)
    }

    fn describe_passing(&self, _before: &str) -> String {
        " with the devices".to_owned()
    }

    fn describe_share(&self) -> Option<String> {
        match self.asked_by {
            AskedBy::OwnClaims => Some("with the devices that each one claims".to_owned()),
            AskedBy::SharedClaim => None,
            AskedBy::Resource(resource, amount) => Some(format!("with {} each", amount_of(amount, resource))),
        }
    }

    fn role(&self) -> Role<'a> {
        if matches!(self.asked_by, AskedBy::OwnClaims) { Role::OwnDevices } else { Role::Other }
    }

    fn node_counts(&self) -> Option<&Arc<NodeCounts>> {
        Some(&self.supply.pods)
    }
}

impl DeviceFilter<'_> {
    fn asker(&self, at: Field<'_>) -> String {
        match self.asked_by {
            AskedBy::OwnClaims => format!("the ResourceClaimTemplate {}", Quoted(at.text())),
            AskedBy::SharedClaim => format!("the ResourceClaim {}", Quoted(at.text())),
            AskedBy::Resource(resource, amount) => format!("the request for {}", amount_of(amount, resource)),
        }
    }
}
