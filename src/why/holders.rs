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

#[cfg(test)]
mod tests {
    use super::*;

    /// As the job `me` in `lab` is told.
    fn told(holders: &Holders, shares: &[(&'static str, &str, &str)]) -> Option<String> {
        let list = || {
            shares
                .iter()
                .map(|&(namespace, job, amount)| ((namespace, job.to_owned()), Quantity::parse(amount).unwrap()))
                .collect()
        };
        holders.describe(Pool::Nodes(0), "cpu", ("lab", "me"), list)
    }

    #[test]
    fn a_job_in_another_namespace_is_named_only_where_that_is_allowed() {
        let shares = [("lab", "a", "2"), ("other", "me", "1")];
        assert_eq!(told(&Holders::default(), &shares).unwrap(), "held by a (2), me in other (1)");
        let discreet = Holders { hides_other_namespaces: true, ..Holders::default() };
        assert_eq!(told(&discreet, &shares).unwrap(), "held by a (2), a job in another namespace (1)");
    }

    #[test]
    fn the_shares_of_one_job_add_up() {
        let shares = [("lab", "a", "4"), ("lab", "b", "2"), ("lab", "b", "3")];
        assert_eq!(told(&Holders::default(), &shares).unwrap(), "held by b (5), a (4)");
    }

    #[test]
    fn neither_the_asker_nor_a_job_with_nothing_is_a_holder() {
        assert_eq!(told(&Holders::default(), &[("lab", "me", "4"), ("lab", "a", "0")]), None);
    }

    #[test]
    fn holders_past_the_third_are_counted() {
        let all = ["me", "a", "b", "c", "d", "e", "f", "g"].map(|job| ("lab", job, "1"));
        for (range, more) in
            [(0..4, ""), (1..4, ""), (0..5, " and 1 more"), (1..5, " and 1 more"), (0..8, " and 4 more")]
        {
            assert_eq!(told(&Holders::default(), &all[range]).unwrap(), format!("held by a (1), b (1), c (1){more}"));
        }
    }

    #[test]
    fn a_ranking_is_made_once() {
        let holders = Holders::default();
        let first = told(&holders, &[("lab", "a", "1")]);
        assert_eq!(told(&holders, &[]), first);
    }
}
