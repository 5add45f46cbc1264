//! Who has what a job waits for.

use std::collections::BTreeMap;

use crate::api::Quantity;

const SHOWN: usize = 3;

/// "held by a (8), b (4) and 2 more", the largest first. `None` if nobody is known to hold any.
pub fn held_by(shares: impl Iterator<Item = (String, Quantity)>) -> Option<String> {
    let mut totals: BTreeMap<String, Quantity> = BTreeMap::new();
    for (holder, amount) in shares.filter(|(_, amount)| *amount > Quantity::ZERO) {
        let total = totals.entry(holder).or_default();
        *total = *total + amount;
    }
    let mut totals: Vec<(String, Quantity)> = totals.into_iter().collect();
    totals.sort_by_key(|(_, total)| std::cmp::Reverse(*total));
    let shown: Vec<String> = totals.iter().take(SHOWN).map(|(holder, total)| format!("{holder} ({total})")).collect();
    let more = if totals.len() > SHOWN { format!(" and {} more", totals.len() - SHOWN) } else { String::new() };
    (!shown.is_empty()).then(|| format!("held by {}{more}", shown.join(", ")))
}

/// `Kind/name`, with its namespace if that is another.
pub fn name_from(home: &str, namespace: &str, title: &str) -> String {
    if home == namespace { title.to_owned() } else { format!("{title} in {namespace}") }
}
