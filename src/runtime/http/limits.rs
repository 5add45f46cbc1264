//! What one connection can make the server spend. `docs/operations.md` states each of these.

use std::time::Duration;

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
/// How long a connection or an upload may be quiet before it has to give way to one that needs its room.
pub const QUIET_TIME: Duration = Duration::from_millis(200);
/// A probe needs no handshake, and sends its request at once.
pub const ADMIN_QUIET_TIME: Duration = Duration::from_millis(50);
/// How often a caller that waits for room looks again.
pub const RETRY_TIME: Duration = Duration::from_millis(10);
/// Longer than the API server's 90 s. If ours closed first, a request could be sent into the closing connection.
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// How long a refused upload is read and discarded, so that a reset does not destroy the reply.
pub const LINGER_TIME: Duration = Duration::from_secs(5);
/// How long requests get to finish at shutdown.
pub const DRAIN_TIME: Duration = Duration::from_secs(15);
