//! Accepting connections, and shutting down without failing a call.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONNECTION;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::connection::{self, Protocol};
use super::limits::{ADMIN_CONNECTIONS, DRAIN_TIME, HANDSHAKE_TIME, REFUSALS_AT_ONCE, SOCKET_BUFFER};

/// The two steps of a shutdown.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Still answering, but asking callers to reconnect, which takes them to another replica.
    pub draining: CancellationToken,
    /// Taking no new requests.
    pub closing: CancellationToken,
}

/// Serves until `shutdown.closing`, then waits for the requests in flight.
pub async fn tls(
    socket: TcpListener,
    acceptor: TlsAcceptor,
    router: Router,
    max_connections: usize,
    shutdown: Shutdown,
) {
    let (served, refused) = (Arc::new(Semaphore::new(max_connections)), Arc::new(Semaphore::new(REFUSALS_AT_ONCE)));
    let full = Router::new()
        .fallback(async || (StatusCode::SERVICE_UNAVAILABLE, [(CONNECTION, "close")], "too many connections\n"));
    let connections = TaskTracker::new();
    while let Some(stream) = shutdown.closing.run_until_cancelled(accept(&socket)).await {
        let place = |places: &Arc<Semaphore>, router: &Router| {
            Some((Arc::clone(places).try_acquire_owned().ok()?, router.clone()))
        };
        let Some((place, router)) = place(&served, &router).or_else(|| place(&refused, &full)) else { continue };
        let stream = BufReader::with_capacity(SOCKET_BUFFER, stream);
        let (handshake, shutdown) = (timeout(HANDSHAKE_TIME, acceptor.accept(stream)), shutdown.clone());
        connections.spawn(async move {
            match handshake.await {
                Ok(Ok(stream)) => {
                    let protocol = if stream.get_ref().1.alpn_protocol() == Some(b"h2") {
                        Protocol::Http2
                    } else {
                        Protocol::Http1
                    };
                    connection::serve(stream, protocol, router, &shutdown).await;
                }
                // A probe that only opens the port.
                Ok(Err(error)) if error.kind() == std::io::ErrorKind::UnexpectedEof => {}
                Ok(Err(error)) => tracing::warn!(%error, "a TLS handshake failed"),
                Err(_) => tracing::debug!("a TLS handshake took too long"),
            }
            drop(place);
        });
    }
    drop(socket);
    connections.close();
    if timeout(DRAIN_TIME, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "closing connections that did not finish");
    }
}

pub(super) async fn plain(socket: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(ADMIN_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let (stream, router) = (accept(&socket).await, router.clone());
        tokio::spawn(async move {
            connection::serve(stream, Protocol::Http1, router, &Shutdown::default()).await;
            drop(place);
        });
    }
}

async fn accept(socket: &TcpListener) -> TcpStream {
    loop {
        match socket.accept().await.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            Err(error) => {
                // Most likely out of file descriptors, which retrying at once would not cure.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}
