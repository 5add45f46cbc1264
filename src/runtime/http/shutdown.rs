//! The signals that tell connections to wind down.

use tokio_util::sync::CancellationToken;

/// The two steps of a shutdown.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Still answering, but asking callers to reconnect, which takes them to another replica.
    pub draining: CancellationToken,
    /// Taking no new requests.
    pub closing: CancellationToken,
}
