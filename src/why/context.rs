//! What the diagnoses of all jobs share at one moment.

use super::holders::Holders;
use crate::api::{KubeVersion, SignedDuration, Timestamp};
use crate::facts::{Asking, Facts, Store};
use crate::policy::Settings;

/// Enough for a controller that is there to take notice.
const MOMENT: SignedDuration = SignedDuration::from_secs(5);

pub struct Context<'a> {
    pub store: &'a Store,
    pub facts: Facts<'a>,
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// Its "now" is the last thing that happened, so it cannot show how long nothing has.
    pub is_a_dump: bool,
    pub holders: Holders,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings, kubernetes: Option<KubeVersion>, now: Timestamp) -> Self {
        let facts = Facts::new(store, Asking::Nobody, kubernetes, now);
        Self { store, facts, settings, now, is_a_dump: false, holders: Holders::default() }
    }

    pub fn has_had_time(&self, since: Option<Timestamp>) -> bool {
        self.is_a_dump || since.is_none_or(|since| self.now.duration_since(since) > MOMENT)
    }
}
