//! The counts of a run, and what they must come to.

use std::collections::{BTreeMap, BTreeSet};

use super::Generator;
use super::outcome::{Outcome, Trial};

#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<Generator, BTreeMap<Outcome, usize>>,
    /// The rules that alone caught some refusal.
    pub confirmed: BTreeSet<String>,
}

fn is_caught(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Caught(_))
}

fn is_refusal(outcome: Outcome) -> bool {
    is_caught(outcome) || matches!(outcome, Outcome::WrongField | Outcome::OnlyWarned | Outcome::Missed)
}

impl Tally {
    pub fn add(&mut self, seed: u64, trial: &Trial, has_peer: bool) {
        let generator = Generator::of(seed);
        let outcome = trial.outcome(generator, has_peer);
        *self.counts.entry(generator).or_default().entry(outcome).or_default() += 1;
        self.confirmed.extend(trial.confirmed_rule().map(str::to_owned));
        if outcome >= Outcome::WrongField {
            println!("{outcome:?}: {generator:?}, seed {seed}: {}", trial.describe());
        }
    }

    fn count(&self, wanted: impl Fn(Outcome) -> bool) -> usize {
        self.counts.values().flatten().filter(|(outcome, _)| wanted(**outcome)).map(|(_, count)| count).sum()
    }

    pub fn print(&self) {
        for (generator, counts) in &self.counts {
            println!("{generator:?}, {} cases: {counts:?}", counts.values().sum::<usize>());
        }
        let (caught, refused) = (self.count(is_caught), self.count(is_refusal));
        println!("caught {caught} of {refused} refusals, {:.2}%", 100.0 * caught as f64 / refused as f64);
    }

    pub fn assert_accurate(&self) {
        let (caught, refused) = (self.count(is_caught), self.count(is_refusal));
        assert_eq!(self.count(|outcome| outcome == Outcome::FalseDenial), 0, "false denials");
        // One in a thousand is the aim. The rest is room for chance, which a short run needs.
        assert!(refused - caught <= 2 + refused / 500, "too many refusals were not caught");
        let (all, valid) = (self.count(|_| true), self.count(|outcome| outcome == Outcome::Valid));
        assert!(all < 100 || (valid * 4 >= all && refused * 3 >= all), "the cases are lopsided");
    }
}
