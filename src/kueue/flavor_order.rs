//! Which of a set's choices of flavors Kueue takes.

use super::needs::Needs;
use super::reach::QuotaReach;
use crate::api::requests::Resources;
use crate::facts::cluster_queue::ClusterQueue;
use crate::scheduling::{FlavorChoice, FlavorChoices};

/// For a job that Kueue has admitted, puts the choice that it took first. `None` if no choice has the added labels.
pub(super) fn as_admitted<'f>(mut all: Vec<FlavorChoice<'f>>, needs: &Needs<'_>) -> Option<FlavorChoices<'f>> {
    let selector = needs.set.pod.get("nodeSelector");
    let was_taken = |choice: &FlavorChoice<'_>| {
        let labels = || choice.flavors.iter().flat_map(|flavor| flavor.node_labels.iter());
        labels().all(|(key, value)| selector.text_at(key) == Some(value))
            && needs.added_labels.iter().all(|added| labels().any(|(key, _)| key == added.key()))
    };
    let taken = all.remove(all.iter().position(was_taken)?);
    all.insert(0, taken);
    Some(FlavorChoices { all, takes_the_first: true })
}

/// Whether an idle queue has the quota in these flavors for `amounts`, and so looks no further.
pub(super) fn stops_at(
    choice: &FlavorChoice<'_>,
    amounts: &Resources<'_>,
    queue: &ClusterQueue,
    reach: &QuotaReach<'_>,
) -> bool {
    amounts.iter().all(|(resource, amount)| {
        let mut quotas =
            reach.quotas_for(resource).filter(|quota| choice.flavors.iter().any(|flavor| flavor.name == quota.flavor));
        quotas.all(|quota| {
            quota.nominal >= *amount || (!queue.avoids_borrowing && reach.is_known_to_have(quota, *amount))
        })
    })
}
