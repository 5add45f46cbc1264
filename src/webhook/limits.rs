//! What one review can make the server spend. `docs/operations.md` states each of these.

use std::time::Duration;

/// Real reviews reach 28 MB: two 3 MiB objects, with `<` escaped to six bytes.
pub const MAX_BODY: usize = 32 << 20;
pub const LARGE_BODY: usize = 1 << 20;
/// A review within both of these is judged on a request thread, and any other apart.
pub const ORDINARY_BODY: usize = 64 << 10;
pub const ORDINARY_VALUES: usize = 4096;
/// What a request counts for in flight before any of its body arrives.
pub const REQUEST_OVERHEAD: usize = 8 << 10;

/// How many bytes may be in flight once a body of this size has joined them. Larger ones always leave room for smaller.
pub fn in_flight_ceiling(size: usize) -> usize {
    match size {
        _ if size > LARGE_BODY => 48 << 20,
        _ if size > ORDINARY_BODY => 80 << 20,
        _ => 96 << 20,
    }
}

/// Memory for ordinary reviews that wait on look-ups.
pub const ORDINARY_SHARE: usize = 16 << 20;
/// Memory for reviews that may need up to `MEDIUM_WEIGHT`, which covers a real one of 400 KB.
pub const MEDIUM_SHARE: usize = 32 << 20;
/// The same for mutations, so that a large pod waits for no validation.
pub const MUTATION_SHARE: usize = 16 << 20;
pub const MEDIUM_WEIGHT: usize = 6 << 20;
/// Memory for the rest. One that may need more runs alone.
pub const LARGE_SHARE: usize = 64 << 20;

pub const BODY_TIME: Duration = Duration::from_secs(10);
/// The longest that the API server waits for a webhook.
pub const REVIEW_TIME: Duration = Duration::from_secs(30);
/// The part of a caller's timeout that is kept for telling it that there is no verdict.
pub const ANSWER_TIME: Duration = Duration::from_millis(500);
/// How long a request waits for memory, for its body and its parsed form together.
pub const MEMORY_WAIT: Duration = Duration::from_millis(700);
/// An upload is quiet until this much more has arrived, so a trickle holds no room.
pub const PROGRESS: usize = 16 << 10;
