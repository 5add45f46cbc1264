//! What the diagnoses of all jobs share at one moment.

use std::cell::OnceCell;

use super::holders::Holders;
use super::occupancy::Occupancy;
use super::patience::Clock;
use super::queue_order::QueueOrder;
use crate::api::{KubeVersion, Timestamp};
use crate::facts::{Facts, LookUpMode, Store};
use crate::policy::Settings;

pub struct Context<'a> {
    pub store: &'a Store,
    pub facts: Facts<'a>,
    pub settings: &'a Settings,
    pub clock: Clock,
    pub holders: Holders,
    /// Its words go into Events, which many may read who may not read Secrets or other namespaces.
    pub(super) is_for_events: bool,
    occupancy: OnceCell<Option<Occupancy>>,
    queue_order: OnceCell<QueueOrder>,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings, kubernetes: Option<KubeVersion>, now: Timestamp) -> Self {
        Self {
            store,
            facts: Facts::new(store, LookUpMode::Nobody, kubernetes, now),
            settings,
            clock: Clock::new(now),
            holders: Holders::default(),
            is_for_events: false,
            occupancy: OnceCell::new(),
            queue_order: OnceCell::new(),
        }
    }

    pub fn write_for_events(&mut self) {
        self.is_for_events = true;
        self.holders.hides_other_namespaces = true;
    }

    /// `None` if the nodes are unknown.
    pub(super) fn occupancy(&self) -> Option<&Occupancy> {
        self.occupancy.get_or_init(|| Occupancy::new(self.store, &self.facts)).as_ref()
    }

    pub(super) fn queue_order(&self) -> &QueueOrder {
        self.queue_order.get_or_init(|| QueueOrder::new(&self.facts))
    }
}
