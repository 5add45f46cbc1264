//! Which mode each rule has for one object.

use super::rule_modes::RuleModes;
use super::{Ignored, Settings};
use crate::api::Labels;
use crate::facts::namespace::Namespace;
use crate::facts::{Answer, Facts};
use crate::finding::{Mode, Rule};

/// The settings as they apply to one object, worked out once for all its rules.
pub struct Modes<'a> {
    pub settings: &'a Settings,
    /// Those of the `namespaces` entries that match, in the file's order.
    overrides: Vec<&'a RuleModes>,
    ignored: Ignored<'a>,
    /// The strictest mode that a rule has unless the settings say otherwise.
    strictest_default: Mode,
}

impl<'a> Modes<'a> {
    /// Takes the value of the object's [`Ignored::ANNOTATION`].
    pub fn ignoring(self, annotation: &'a str) -> Self {
        Self { ignored: Ignored::read(annotation), ..self }
    }

    /// Only a rule that the settings enforce then denies.
    pub fn warning_by_default(self) -> Self {
        Self { strictest_default: Mode::Warn, ..self }
    }

    /// A namespace's entries come before the global rules, and a later entry before an earlier one.
    pub fn for_rule(&self, rule: &Rule) -> Mode {
        let global = self.settings.rules.apply(rule, rule.mode.max(self.strictest_default));
        self.overrides.iter().fold(global, |mode, rules| rules.apply(rule, mode))
    }

    /// `Off` for a warning that the object asks to be spared. What is denied or audited is not for it to decide.
    pub fn unless_ignored(&self, rule: &Rule, mode: Mode) -> Mode {
        if mode == Mode::Warn && self.ignored.covers(rule) { Mode::Off } else { mode }
    }
}

impl Settings {
    pub(crate) fn global_modes(&self) -> Modes<'_> {
        Modes { settings: self, overrides: Vec::new(), ignored: Ignored::default(), strictest_default: Mode::Enforce }
    }

    /// Unknown `labels` match no selector.
    pub(crate) fn modes(&self, namespace: &str, labels: Option<&Labels>) -> Modes<'_> {
        let matching = self.namespaces.iter().filter(|entry| entry.matches(namespace, labels));
        Modes { overrides: matching.map(|entry| &entry.rules).collect(), ..self.global_modes() }
    }

    /// The labels are asked for only if a selector needs them.
    pub(crate) fn modes_in(&self, namespace: &str, facts: &Facts<'_>) -> Modes<'_> {
        let needs_labels = self.namespaces.iter().any(|entry| entry.has_selector() && entry.names_fit(namespace));
        self.modes(namespace, if needs_labels { labels_of(namespace, facts) } else { None })
    }

    /// For a caller with no facts: the mildest mode that the namespace's labels could give the rule. So the reconciler
    /// refuses nothing that a selector had the webhook admit.
    pub(crate) fn mode(&self, rule: &Rule, namespace: &str) -> Mode {
        let possible = self.namespaces.iter().filter(|entry| entry.names_fit(namespace));
        possible.fold(self.global_modes().for_rule(rule), |mode, entry| {
            let if_it_matches = entry.rules.apply(rule, mode);
            if entry.has_selector() { if_it_matches.max(mode) } else { if_it_matches }
        })
    }
}

/// A verdict hangs on them, so they are looked up when the watch has yet to see the namespace, or is broken.
fn labels_of<'f>(namespace: &str, facts: &Facts<'f>) -> Option<&'f Labels> {
    let found = match facts.require::<Namespace>("", namespace) {
        Answer::Unknown(_) => facts.confirm::<Namespace>("", namespace),
        answer => answer,
    };
    found.present().map(|namespace| &namespace.labels)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::api::Timestamp;
    use crate::facts::{Coverage, FactId, LookUpMode, Replies, Reply, Store};
    use crate::rules::jobset::JOBSET_COUNTS;
    use crate::rules::jobset::update::JOBSET_IMMUTABLE;
    use crate::rules::kueue::KUEUE_QUEUE_REQUIRED;

    const SANDBOXES: &str =
        "namespaces: [{names: [team-*], selector: {matchLabels: {tier: sandbox}}, rules: {'*': warn}}]";

    #[test]
    fn the_most_specific_pattern_wins() {
        let text = "rules: {'*': audit, jobset/*: off, jobset/counts: enforce}\nnamespaces: [{names: [lab], rules: {'*': warn}}]";
        let settings = Settings::from_yaml(text).unwrap();
        let mode = |rule, namespace| settings.modes(namespace, None).for_rule(rule);
        assert_eq!(mode(&JOBSET_COUNTS, "prod"), Mode::Enforce);
        assert_eq!(mode(&JOBSET_IMMUTABLE, "prod"), Mode::Off);
        assert_eq!(mode(&JOBSET_COUNTS, "lab"), Mode::Warn);
        assert_eq!(mode(&KUEUE_QUEUE_REQUIRED, "lab"), Mode::Off);
    }

    #[test]
    fn with_no_facts_a_selector_can_only_make_a_rule_milder() {
        let mode = |text, namespace| Settings::from_yaml(text).unwrap().mode(&JOBSET_COUNTS, namespace);
        assert_eq!([mode(SANDBOXES, "team-a"), mode(SANDBOXES, "prod")], [Mode::Warn, Mode::Enforce]);
        let stricter = "{rules: {'*': warn}, namespaces: [{selector: {}, rules: {'*': enforce}}, {names: [prod], rules: {'*': enforce}}]}";
        assert_eq!([mode(stricter, "team-a"), mode(stricter, "prod")], [Mode::Warn, Mode::Enforce]);
    }

    #[test]
    fn labels_are_looked_up_only_as_a_last_resort() {
        let settings = Settings::from_yaml(SANDBOXES).unwrap();
        let sandbox = || {
            Arc::new(Namespace {
                labels: Labels::from_pairs([("tier", "sandbox")].into_iter()),
                ..Namespace::default()
            })
        };
        let (fact, _) = FactId::all().find(|(_, declaration)| declaration.source.kind.name == "Namespace").unwrap();
        for (coverage, namespace, look_ups, expected) in [
            (Coverage::Everywhere, "team-a", 0, Mode::Warn),
            (Coverage::Everywhere, "team-new", 1, Mode::Warn),
            (Coverage::Stale, "team-a", 1, Mode::Warn),
            (Coverage::Stale, "prod", 0, Mode::Enforce),
        ] {
            let mut store = Store::default();
            store.insert(fact, "", "team-a", sandbox());
            store.cover(fact, coverage);
            let judge = |replies: &Replies| {
                let facts = Facts::new(&store, LookUpMode::BehindWatches(replies), None, Timestamp::UNIX_EPOCH);
                (settings.modes_in(namespace, &facts).for_rule(&JOBSET_COUNTS), facts.into_questions())
            };
            let (_, questions) = judge(&Replies::new());
            let replies: Replies =
                questions.into_iter().map(|asked| (asked, Reply::Objects(vec![sandbox()]))).collect();
            assert_eq!((replies.len(), judge(&replies).0), (look_ups, expected), "{namespace}");
        }
    }
}
