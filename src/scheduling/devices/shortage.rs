//! Why no node's devices can serve even one pod.

use std::collections::BTreeSet;

use super::needs::{DeviceNeeds, Request};
use super::supply::MAX_VALUES;
use super::supply::{ChoiceSupply, Supply};
use crate::facts::device_claim::DeviceChoice;
use crate::text::words::{Plain, Quoted, counted, some_of};

pub struct Shortage {
    /// Among the claims that the needs were read from.
    pub claim: usize,
    /// It follows the name of the claim.
    pub problem: String,
    pub fix: String,
}

pub fn shortage(needs: &DeviceNeeds, supply: &Supply) -> Shortage {
    let unmet = |request: &Request| {
        let by_choice = request.choices.iter().map(|position| {
            unmet_choice(request.claim, &needs.choices.get(*position)?.asked, supply.by_choice.get(*position)?)
        });
        let mut first = by_choice.collect::<Option<Vec<Shortage>>>()?.into_iter().next()?;
        if request.choices.len() > 1 {
            first.problem += " (its other choices cannot be met either)";
        }
        Some(first)
    };
    needs.requests.iter().find_map(unmet).unwrap_or_else(|| unmet_together(needs))
}

fn unmet_choice(claim: usize, asked: &DeviceChoice, supply: &ChoiceSupply) -> Option<Shortage> {
    let (class, most) = (Quoted(&asked.class), supply.most_on_a_node);
    let wanted = usize::try_from(asked.count.unwrap_or(1)).unwrap_or(usize::MAX);
    let (problem, fix) = if supply.in_class == 0 {
        let fix = "use another class, or ask an admin whether the driver for these devices is running";
        (format!("asks for the class {class}, and no node has such a device"), fix.to_owned())
    } else if most == 0 {
        (format!("has a selector that no device of the class {class} matches"), other_selector(supply))
    } else if most < wanted {
        let devices = counted(wanted, "device");
        (
            format!("asks for {devices} on one node, and a node has at most {most} that match"),
            format!("lower its count to {most}"),
        )
    } else {
        return None;
    };
    Some(Shortage { claim, problem, fix })
}

fn other_selector(supply: &ChoiceSupply) -> String {
    let read = supply.properties.iter().filter(|(_, values)| !values.is_empty()).take(2);
    // Only the first values are kept, so the rest cannot be counted.
    let describe = |(name, values): (&String, &BTreeSet<String>)| {
        let others = if values.len() < MAX_VALUES { "" } else { " and others" };
        format!("{}: {}{others}", Plain(name), some_of(values.iter().take(MAX_VALUES - 1).map(String::as_str)))
    };
    let read: Vec<String> = read.map(describe).collect();
    if read.is_empty() {
        return format!(
            "select by something that the devices have ({})",
            some_of(supply.properties.keys().map(String::as_str))
        );
    }
    format!("change the selector to a value that the devices have ({})", read.join("; "))
}

fn unmet_together(needs: &DeviceNeeds) -> Shortage {
    let Some(constraint) = needs.constraints.first() else {
        let problem = "asks for more devices, with the pod's other requests, than any one node has".to_owned();
        return Shortage { claim: 0, problem, fix: "lower the counts".to_owned() };
    };
    let request = constraint.requests.first().and_then(|position| needs.requests.get(*position));
    Shortage {
        claim: request.map_or(0, |request| request.claim),
        problem: format!(
            "needs devices with the same {}, and no node has enough of them",
            Plain(&constraint.attribute)
        ),
        fix: "lower its count, or remove matchAttribute".to_owned(),
    }
}
