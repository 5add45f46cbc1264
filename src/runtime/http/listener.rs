//! Accepting connections, and shutting down without failing a call.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONNECTION;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::TaskTracker;

use super::connection::{self, Protocol};
use super::connection_slots::{Caller, ConnectionSlots};
use super::limits::{
    ADMIN_CONNECTIONS, ADMIN_QUIET_TIME, DRAIN_TIME, HANDSHAKE_TIME, QUIET_TIME, REFUSALS_AT_ONCE, SOCKET_BUFFER,
};
use super::open_files;
use super::shutdown::Shutdown;

/// Serves until `shutdown.closing`, then waits for the requests in flight.
pub async fn tls(
    socket: TcpListener,
    acceptor: TlsAcceptor,
    router: Router,
    max_connections: usize,
    shutdown: Shutdown,
) {
    // With the admin port's eighth, these leave five sixteenths of the files for calls to the API server.
    let (connection_count, refusal_count) =
        (open_files::fit(max_connections, 2), open_files::fit(REFUSALS_AT_ONCE, 16));
    if connection_count < max_connections {
        tracing::info!(connections = connection_count, "--max-connections is lowered to fit the limit on open files");
    }
    let (mut served, mut refused) =
        (ConnectionSlots::new(connection_count, QUIET_TIME), ConnectionSlots::new(refusal_count, QUIET_TIME));
    let full = Router::new()
        .fallback(async || (StatusCode::SERVICE_UNAVAILABLE, [(CONNECTION, "close")], "too many connections\n"));
    let connections = TaskTracker::new();
    while let Some(stream) = shutdown.closing.run_until_cancelled(accept(&socket)).await {
        let (slots, slot, router) = if let Some(slot) = served.take().await {
            (&mut served, slot, router.clone())
        } else if let Some(slot) = refused.take().await {
            (&mut refused, slot, full.clone())
        } else {
            continue;
        };
        slots.spawn(slot, &connections, |caller| serve_tls(stream, acceptor.clone(), router, caller, shutdown.clone()));
    }
    drop(socket);
    connections.close();
    if timeout(DRAIN_TIME, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "closing connections that did not finish");
    }
}

async fn serve_tls(stream: TcpStream, acceptor: TlsAcceptor, router: Router, caller: Arc<Caller>, shutdown: Shutdown) {
    match timeout(HANDSHAKE_TIME, acceptor.accept(BufReader::with_capacity(SOCKET_BUFFER, stream))).await {
        Ok(Ok(stream)) => {
            let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            let protocol = if is_http2 { Protocol::Http2 } else { Protocol::Http1 };
            connection::serve(stream, protocol, router, caller, &shutdown).await;
        }
        // A probe that only opens the port.
        Ok(Err(error)) if error.kind() == std::io::ErrorKind::UnexpectedEof => {}
        Ok(Err(error)) => tracing::warn!(%error, "a TLS handshake failed"),
        Err(_) => tracing::debug!("a TLS handshake took too long"),
    }
}

pub async fn plain(socket: TcpListener, router: Router) {
    let mut slots = ConnectionSlots::new(open_files::fit(ADMIN_CONNECTIONS, 8), ADMIN_QUIET_TIME);
    let connections = TaskTracker::new();
    loop {
        let (stream, router) = (accept(&socket).await, router.clone());
        let Some(slot) = slots.take().await else { continue };
        slots.spawn(slot, &connections, async |caller| {
            connection::serve(stream, Protocol::Http1, router, caller, &Shutdown::default()).await;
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
