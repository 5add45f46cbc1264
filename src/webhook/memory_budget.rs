//! Memory for parsed reviews, which can be many times their bytes.
//!
//! Each class of review has its own share, so none waits behind a heavier class.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::body::return_freed_memory;
use super::limits::{
    LARGE_SHARE, MEDIUM_SHARE, MEDIUM_WEIGHT, MUTATION_SHARE, ORDINARY_BODY, ORDINARY_SHARE, ORDINARY_VALUES,
};
use crate::admission::Stage;

/// A value's 32 bytes, in a table that grows by doubling.
const PARSED_VALUE: usize = 64;
/// The same, with what rules and the patch build from it.
const JUDGED_VALUE: usize = 128;
/// This bounds how many reviews queue for a thread.
const LEAST_WEIGHT: usize = 512 << 10;
/// A larger body is taken to need a whole share, which spares a request thread the count.
const LARGEST_COUNTED: usize = 4 << 20;

/// An upper bound on what a body parses into.
#[derive(Clone, Copy)]
pub struct ReviewSize {
    bytes: usize,
    values: usize,
}

impl ReviewSize {
    pub fn estimate(body: &[u8]) -> Self {
        let values = if body.len() > LARGEST_COUNTED { body.len() } else { most_values(body) };
        Self { bytes: body.len(), values }
    }

    /// Too small to keep a request thread from its other work.
    pub fn is_ordinary(self) -> bool {
        self.bytes <= ORDINARY_BODY && self.values <= ORDINARY_VALUES
    }

    /// A string with an escape is copied twice.
    fn weight(self, per_value: usize) -> usize {
        self.values.saturating_mul(per_value).saturating_add(self.bytes * 2)
    }
}

/// Every value but the root follows a `,`, `[` or `{` of its own.
fn most_values(json: &[u8]) -> usize {
    // Sums that fit in a byte compile to vector instructions. `[` and `{` differ in one bit.
    let count =
        |chunk: &[u8]| chunk.iter().fold(0, |sum, byte| sum + u8::from((*byte == b',') | (byte | 0x20 == b'{')));
    let (chunks, rest) = json.as_chunks::<128>();
    1 + chunks.iter().map(|chunk| usize::from(count(chunk))).sum::<usize>() + usize::from(count(rest))
}

/// One permit a byte.
pub struct MemoryBudget {
    ordinary: Semaphore,
    medium: Arc<Semaphore>,
    mutations: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

/// Room for one review, until it is dropped.
pub struct Reservation(OwnedSemaphorePermit);

impl Reservation {
    pub fn is_heavy(&self) -> bool {
        self.0.num_permits() > MEDIUM_WEIGHT
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.is_heavy() {
            return_freed_memory();
        }
    }
}

impl MemoryBudget {
    pub fn new() -> Self {
        let [medium, mutations, large] = [MEDIUM_SHARE, MUTATION_SHARE, LARGE_SHARE].map(Semaphore::new).map(Arc::new);
        Self { ordinary: Semaphore::new(ORDINARY_SHARE), medium, mutations, large }
    }

    /// Room for an ordinary review to stay parsed during its look-ups. With none to wait for, it needs no room.
    pub fn park(&self, size: ReviewSize) -> Option<SemaphorePermit<'_>> {
        self.ordinary.try_acquire_many(size.weight(PARSED_VALUE).try_into().ok()?).ok()
    }

    pub async fn take(&self, stage: Stage, size: ReviewSize) -> Option<Reservation> {
        let weight = size.weight(JUDGED_VALUE).clamp(LEAST_WEIGHT, LARGE_SHARE);
        let share = match stage {
            _ if weight > MEDIUM_WEIGHT => &self.large,
            Stage::Mutate => &self.mutations,
            Stage::Validate => &self.medium,
        };
        Arc::clone(share).acquire_many_owned(weight as u32).await.ok().map(Reservation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_at_least_every_value() {
        assert_eq!(most_values(br#"{"a":[1,2,{"b":null}],"c":""}"#), 7);
        assert_eq!(most_values(format!("[{}0]", "0,".repeat(999)).as_bytes()), 1001);
        assert_eq!(most_values(&[b'['; 1000]), 1001);
    }
}
