//! Kueue's ClusterQueues and Cohorts, which hold its quota.

use super::{Fact, Feed, Source};
use crate::api::{Quantity, Selector, kueue};
use crate::document::Field;

#[derive(PartialEq)]
pub struct ClusterQueue {
    pub holder: QuotaHolder,
    pub is_stopped: bool,
    /// No job is admitted before the one at the head of the queue.
    pub is_strict_fifo: bool,
    pub has_admitted_jobs: bool,
    /// It passes over a flavor in which a job would have to borrow, if a later one has the quota.
    pub avoids_borrowing: bool,
    /// `None` selects no namespace.
    pub namespace_selector: Option<Selector>,
    pub groups: Vec<ResourceGroup>,
    /// The names of its AdmissionChecks.
    pub checks: Vec<String>,
}

/// Resources that a pod set takes from one and the same flavor.
#[derive(PartialEq)]
pub struct ResourceGroup {
    pub resources: Vec<String>,
    pub flavors: Vec<String>,
}

impl ClusterQueue {
    pub fn flavor_names(&self) -> impl Iterator<Item = &String> {
        self.groups.iter().flat_map(|group| &group.flavors)
    }
}

fn texts<'a>(fields: impl Iterator<Item = Field<'a>>) -> Vec<String> {
    fields.map(|field| field.text().to_owned()).collect()
}

#[derive(PartialEq)]
pub struct Cohort(pub QuotaHolder);

#[derive(Clone, Debug, PartialEq)]
pub struct QuotaHolder {
    pub name: String,
    /// The cohort that it borrows from and lends to.
    pub cohort: Option<String>,
    pub quotas: Vec<Quota>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub flavor: String,
    pub resource: String,
    pub nominal: Quantity,
    pub borrowing_limit: Option<Quantity>,
    pub lending_limit: Option<Quantity>,
}

impl Fact for ClusterQueue {
    const SOURCE: Source =
        Source::new(kueue::cluster_wide("ClusterQueue", "clusterqueues"), Feed::Watch, "To check a queue's quota");

    fn read(queue: Field<'_>) -> Self {
        let spec = queue.get("spec");
        let group = |group: Field<'_>| ResourceGroup {
            // Every flavor of a group lists the same resources.
            resources: texts(
                group.get("flavors").items().take(1).flat_map(|flavor| flavor.get("resources").each("name")),
            ),
            flavors: texts(group.get("flavors").each("name")),
        };
        let checks = spec.get("admissionChecksStrategy").get("admissionChecks").each("name");
        Self {
            holder: QuotaHolder::read(queue),
            is_strict_fifo: spec.get("queueingStrategy").text() == "StrictFIFO",
            is_stopped: kueue::is_stopped(spec),
            has_admitted_jobs: queue.get("status").get("admittedWorkloads").int() > Some(0),
            avoids_borrowing: spec.get("flavorFungibility").get("whenCanBorrow").text() == "TryNextFlavor",
            namespace_selector: spec.get("namespaceSelector").present().map(Selector::read),
            groups: spec.get("resourceGroups").items().map(group).collect(),
            checks: texts(checks.chain(spec.get("admissionChecks").items())),
        }
    }
}

impl Fact for Cohort {
    const SOURCE: Source = Source::new(
        kueue::cluster_wide("Cohort", "cohorts").also_in(&["v1beta1", "v1alpha1"]),
        Feed::Watch,
        "To work out what a queue can borrow",
    );

    fn read(cohort: Field<'_>) -> Self {
        Self(QuotaHolder::read(cohort))
    }
}

impl QuotaHolder {
    fn read(object: Field<'_>) -> Self {
        let spec = object.get("spec");
        let mut quotas = Vec::new();
        for flavor in spec.get("resourceGroups").each("flavors").flat_map(Field::items) {
            quotas.extend(flavor.get("resources").items().map(|quota| Quota {
                flavor: flavor.get("name").text().to_owned(),
                resource: quota.get("name").text().to_owned(),
                nominal: Quantity::read(quota.get("nominalQuota")).unwrap_or(Quantity::UNLIMITED),
                borrowing_limit: Quantity::read(quota.get("borrowingLimit")),
                lending_limit: Quantity::read(quota.get("lendingLimit")),
            }));
        }
        // The last two are the spellings of older releases.
        let cohort =
            ["cohortName", "parentName", "cohort", "parent"].into_iter().find_map(|key| spec.get(key).filled());
        Self {
            name: object.get("metadata").get("name").text().to_owned(),
            cohort: cohort.map(|name| name.text().to_owned()),
            quotas,
        }
    }
}
