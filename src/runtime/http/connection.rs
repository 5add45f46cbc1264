//! One connection, from its first request to its close.
//!
//! hyper's header timeout also runs while a connection is idle, and would close the API server's pooled
//! connections under it. A watchdog that looks once a second tells the two apart, and costs a request no timer.

use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use hyper::server::conn::{http1, http2};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::connection_slots::Caller;
use super::limits::{HEADER_TIME, IDLE_TIME, LINGER_TIME, MAX_HEAD, READ_BUFFER, STREAMS_PER_CONNECTION};
use super::shutdown::Shutdown;

const TICK: Duration = Duration::from_secs(1);
const HEADERS_TOO_SLOW: &[u8] =
    b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 35\r\n\r\nthe headers did not arrive in time\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Http1,
    Http2,
}

#[derive(Default)]
struct Activity {
    begun: AtomicU64,
    answered: AtomicU64,
    /// Bytes have arrived since the last answer.
    has_input: AtomicBool,
    /// The last answer was an error, so the caller may still be sending its body.
    has_refused: AtomicBool,
}

#[derive(PartialEq)]
enum End {
    Closed,
    /// hyper may have refused a head that the caller is still sending.
    Failed,
    SlowHeaders,
}

pub async fn serve(
    mut stream: impl AsyncRead + AsyncWrite + Unpin + Send,
    protocol: Protocol,
    router: Router,
    caller: Arc<Caller>,
    shutdown: &Shutdown,
) {
    let activity = Arc::new(Activity::default());
    let (routes, draining, counted) =
        (TowerToHyperService::new(router), shutdown.draining.clone(), Arc::clone(&activity));
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(Arc::clone(&caller));
        let caller = Arc::clone(&caller);
        counted.begun.fetch_add(1, Relaxed);
        let (response, draining, counted) = (routes.call(request), draining.clone(), Arc::clone(&counted));
        async move {
            response.await.map(|mut response| {
                if protocol == Protocol::Http1 && draining.is_cancelled() {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                counted.answered.fetch_add(1, Relaxed);
                counted.has_input.store(false, Relaxed);
                counted.has_refused.store(!response.status().is_success(), Relaxed);
                if response.status().is_success() {
                    caller.mark_served();
                }
                response
            })
        }
    });

    let io = TokioIo::new(Watched { stream: &mut stream, activity: &activity });
    let end = match protocol {
        Protocol::Http1 => {
            let connection = http1::Builder::new()
                .max_buf_size(READ_BUFFER)
                .max_header_size(MAX_HEAD)
                .half_close(true)
                .serve_connection(io, service);
            supervise(connection, http1::Connection::graceful_shutdown, &shutdown.closing, &activity, protocol).await
        }
        Protocol::Http2 => {
            let connection = http2::Builder::new(TokioExecutor::new())
                .max_concurrent_streams(STREAMS_PER_CONNECTION)
                .max_header_list_size(MAX_HEAD as u32)
                .serve_connection(io, service);
            // HTTP/2's way of saying `Connection: close` is to start the shutdown.
            supervise(connection, http2::Connection::graceful_shutdown, &shutdown.draining, &activity, protocol).await
        }
    };

    let farewell = async {
        if end == End::SlowHeaders && protocol == Protocol::Http1 {
            stream.write_all(HEADERS_TOO_SLOW).await?;
        }
        stream.shutdown().await?;
        if end == End::Failed || activity.has_refused.load(Relaxed) {
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
        }
        io::Result::Ok(())
    };
    // The peer may be gone already, and there is nobody else to tell.
    _ = timeout(LINGER_TIME, farewell).await;
}

async fn supervise<C: Future<Output = hyper::Result<()>>>(
    connection: C,
    close: fn(Pin<&mut C>),
    stop: &CancellationToken,
    activity: &Activity,
    protocol: Protocol,
) -> End {
    let mut connection = pin!(connection);
    let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + TICK, TICK);
    let (mut seen, mut idle, mut awaiting_headers, mut is_closing) = ((0, 0), Duration::ZERO, Duration::ZERO, false);
    loop {
        tokio::select! {
            biased;
            result = connection.as_mut() => return if result.is_ok() { End::Closed } else { End::Failed },
            _ = ticks.tick() => {}
        }
        let (begun, answered) = (activity.begun.load(Relaxed), activity.answered.load(Relaxed));
        if seen != (begun, answered) {
            (seen, idle, awaiting_headers) = ((begun, answered), Duration::ZERO, Duration::ZERO);
        }
        idle += TICK;
        // The API server may open a connection that it uses only later, so silence is idleness.
        if begun == answered && protocol == Protocol::Http1 && activity.has_input.load(Relaxed) {
            awaiting_headers += TICK;
        }
        if awaiting_headers >= HEADER_TIME {
            return End::SlowHeaders;
        }
        if idle >= IDLE_TIME + LINGER_TIME {
            return End::Closed;
        }
        if !is_closing && (stop.is_cancelled() || idle >= IDLE_TIME) {
            is_closing = true;
            close(connection.as_mut());
        }
    }
}

/// A stream that notes when input arrives.
struct Watched<'a, S> {
    stream: &'a mut S,
    activity: &'a Activity,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<'_, S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_read(context, buffer).map_ok(|()| self.activity.has_input.store(true, Relaxed))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<'_, S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_shutdown(context)
    }
}
