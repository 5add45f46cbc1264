//! Who has what a job waits for. Many jobs wait for the same thing, so each ranking is made once.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::api::Quantity;

const SHOWN: usize = 3;

/// Where a resource is short.
#[derive(PartialEq, Eq, Hash)]
pub enum Pool {
    /// The nodes that one shape of pod may use, by its position in the occupancy.
    Nodes(usize),
    Namespace(String),
    /// The gangs in a namespace that its quota keeps from starting in full.
    HalfStarted(String),
    ClusterQueue(String),
    Cohort(String),
}

/// A namespace, and a job in it as `Kind/name`.
pub type Holder<'a> = (&'a str, String);

struct Share {
    namespace: String,
    job: String,
    amount: Quantity,
}

struct Ranking {
    /// The largest first.
    shares: Vec<Share>,
    /// The namespace and the job of each share.
    holders: HashSet<(String, String)>,
}

#[derive(Default)]
pub struct Holders {
    /// For words that a whole namespace can read, whose members may have no right to know of other teams' jobs.
    pub(super) hides_other_namespaces: bool,
    /// By pool and resource.
    rankings: RefCell<HashMap<(Pool, String), Ranking>>,
}

impl Holders {
    /// A job in `namespace`, as a reader in `home` is told of it.
    pub fn name(&self, home: &str, namespace: &str, title: &str) -> String {
        if namespace == home {
            title.to_owned()
        } else if self.hides_other_namespaces {
            "a job in another namespace".to_owned()
        } else {
            format!("{title} in {namespace}")
        }
    }

    /// "held by a (8), b (4) and 2 more", as `asker` should read it. `None` if nobody else is known to hold any.
    pub fn describe<'a>(
        &self,
        pool: Pool,
        resource: &str,
        asker: (&str, &str),
        list_shares: impl FnOnce() -> Vec<(Holder<'a>, Quantity)>,
    ) -> Option<String> {
        let mut rankings = self.rankings.borrow_mut();
        let ranking = rankings.entry((pool, resource.to_owned())).or_insert_with(|| rank(list_shares()));
        let is_own = |share: &Share| (share.namespace.as_str(), share.job.as_str()) == asker;

        let mut shown = Vec::new();
        for share in ranking.shares.iter().filter(|share| !is_own(share)).take(SHOWN) {
            shown.push(format!("{} ({})", self.name(asker.0, &share.namespace, &share.job), share.amount));
        }
        if shown.is_empty() {
            return None;
        }
        let has_a_share = ranking.holders.contains(&(asker.0.to_owned(), asker.1.to_owned()));
        let others = ranking.shares.len() - usize::from(has_a_share);
        let more = if others > SHOWN { format!(" and {} more", others - SHOWN) } else { String::new() };
        Some(format!("held by {}{more}", shown.join(", ")))
    }
}

fn rank(shares: Vec<(Holder<'_>, Quantity)>) -> Ranking {
    let mut totals: BTreeMap<Holder<'_>, Quantity> = BTreeMap::new();
    for (holder, amount) in shares {
        if amount > Quantity::ZERO {
            let total = totals.entry(holder).or_default();
            *total = *total + amount;
        }
    }
    let mut ranking = Ranking { shares: Vec::new(), holders: HashSet::new() };
    for ((namespace, job), amount) in totals {
        ranking.shares.push(Share { namespace: namespace.to_owned(), job: job.clone(), amount });
        ranking.holders.insert((namespace.to_owned(), job));
    }
    ranking.shares.sort_by_key(|share| Reverse(share.amount));
    ranking
}
