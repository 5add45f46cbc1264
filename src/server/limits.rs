//! What one caller can make the server spend. `docs/operations.md` states each of these.

use std::time::Duration;

/// Real reviews reach 28 MB: two 3 MiB objects, with `<` escaped to six bytes.
pub const MAX_BODY: usize = 32 << 20;
/// A body over this is parsed off the request threads.
pub const LARGE_BODY: usize = 1 << 20;

/// How many bytes may be in flight once a body of this size has joined them. Larger ones always leave room for smaller.
pub fn in_flight_ceiling(size: usize) -> usize {
    match size {
        _ if size > LARGE_BODY => 64 << 20,
        _ if size > 64 << 10 => 80 << 20,
        _ => 96 << 20,
    }
}

pub const ADMIN_CONNECTIONS: usize = 500;
/// Connections beyond `--max-connections` that are kept just long enough to be told so.
pub const REFUSALS_AT_ONCE: usize = 100;
pub const STREAMS_PER_CONNECTION: u32 = 128;
/// The most decrypted input that is buffered for one connection, and so also the largest request head.
pub const READ_BUFFER: usize = 64 << 10;
/// Input before it is decrypted. Left to itself, rustls makes a system call for every 4 KiB.
pub const SOCKET_BUFFER: usize = 32 << 10;

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
pub const HEADER_TIME: Duration = Duration::from_secs(5);
pub const BODY_TIME: Duration = Duration::from_secs(10);
/// Longer than the API server's 90 s. If ours closed first, a request could be sent into the closing connection.
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// How long a refused upload is read and discarded, so that a reset does not destroy the reply.
pub const LINGER_TIME: Duration = Duration::from_secs(5);
/// How long requests get to finish at shutdown.
pub const DRAIN_TIME: Duration = Duration::from_secs(15);
