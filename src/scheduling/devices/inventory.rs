//! The slices that count, and the answers that have been worked out from them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::needs::DeviceNeeds;
use super::supply::Supply;
use crate::facts::Facts;
use crate::facts::device_slice::DeviceSlice;

const MAX_KEPT: usize = 16;

struct Inventory {
    /// The newest generation of each pool.
    slices: Vec<Arc<DeviceSlice>>,
    /// The nodes of the pools whose driver is still writing them. `None` if such a pool may serve any node.
    incomplete_nodes: Option<Vec<Box<str>>>,
    kept: Mutex<Vec<Kept>>,
}

struct Kept {
    needs: Arc<DeviceNeeds>,
    supply: Option<Arc<Supply>>,
}

/// `None` if it cannot be known.
pub fn supply_for(needs: &Arc<DeviceNeeds>, facts: &Facts<'_>) -> Option<Arc<Supply>> {
    let inventory = facts.summary::<DeviceSlice, Inventory>(Inventory::new)?;
    let kept = || inventory.kept.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = kept().iter().find(|known| known.needs == *needs) {
        return known.supply.clone();
    }
    let supply = Supply::new(needs, &inventory.slices, inventory.incomplete_nodes.as_ref()?).map(Arc::new);
    let mut kept = kept();
    kept.insert(0, Kept { needs: Arc::clone(needs), supply: supply.clone() });
    kept.truncate(MAX_KEPT);
    supply
}

impl Inventory {
    fn new(all: Vec<Arc<DeviceSlice>>) -> Self {
        let mut pools: BTreeMap<(&str, &str), Vec<&Arc<DeviceSlice>>> = BTreeMap::new();
        for slice in &all {
            pools.entry((&slice.driver, &slice.pool)).or_default().push(slice);
        }
        let mut slices = Vec::new();
        let mut incomplete = Vec::new();
        for mut pool in pools.into_values() {
            let newest = pool.iter().map(|slice| slice.generation).max();
            pool.retain(|slice| Some(slice.generation) == newest);
            if pool.iter().any(|slice| usize::try_from(slice.slice_count) != Ok(pool.len())) {
                incomplete.extend(pool.iter().map(|slice| slice.node.clone()));
            }
            slices.extend(pool.into_iter().cloned());
        }
        Self { slices, incomplete_nodes: incomplete.into_iter().collect(), kept: Mutex::default() }
    }
}
