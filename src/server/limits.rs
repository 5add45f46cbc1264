//! What one caller can make the server spend. `docs/operations.md` states each of these.

use std::time::Duration;

/// Real reviews reach 28 MB: two 3 MiB objects, with `<` escaped to six bytes.
pub const MAX_BODY: usize = 32 << 20;
pub const LARGE_BODY: usize = 1 << 20;
/// A review within both of these is judged on a request thread, and any other on a thread of its own.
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
pub const MEDIUM_WEIGHT: usize = 6 << 20;
/// Memory for the rest. One that may need more runs alone.
pub const LARGE_SHARE: usize = 64 << 20;

pub const ADMIN_CONNECTIONS: usize = 500;
/// Connections beyond `--max-connections` that are kept just long enough to be told so.
pub const REFUSALS_AT_ONCE: usize = 100;
pub const STREAMS_PER_CONNECTION: u32 = 128;
/// The most decrypted input that is buffered for one connection.
pub const READ_BUFFER: usize = 64 << 10;
pub const MAX_HEAD: usize = 64 << 10;
/// Input before it is decrypted. Left to itself, rustls makes a system call for every 4 KiB.
pub const SOCKET_BUFFER: usize = 32 << 10;

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
pub const HEADER_TIME: Duration = Duration::from_secs(5);
pub const BODY_TIME: Duration = Duration::from_secs(10);
/// The longest that the API server waits for a webhook.
pub const REVIEW_TIME: Duration = Duration::from_secs(30);
/// The part of a caller's timeout that is kept for telling it that there is no verdict.
pub const ANSWER_TIME: Duration = Duration::from_millis(500);
/// How long a request waits for memory, for its body and its parsed form together.
pub const TURN_TIME: Duration = Duration::from_millis(700);
/// How long a connection or an upload may be quiet before it has to give way to one that needs its room.
pub const QUIET_TIME: Duration = Duration::from_millis(200);
/// A probe needs no handshake, and sends its request at once.
pub const ADMIN_QUIET_TIME: Duration = Duration::from_millis(50);
/// An upload is quiet until this much more has arrived, so a trickle holds no room.
pub const PROGRESS: usize = 16 << 10;
/// How often a caller that waits for room looks again.
pub const RETRY_TIME: Duration = Duration::from_millis(10);
/// Longer than the API server's 90 s. If ours closed first, a request could be sent into the closing connection.
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// How long a refused upload is read and discarded, so that a reset does not destroy the reply.
pub const LINGER_TIME: Duration = Duration::from_secs(5);
/// How long requests get to finish at shutdown.
pub const DRAIN_TIME: Duration = Duration::from_secs(15);
