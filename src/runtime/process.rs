//! What the long-running commands need of the operating system.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};

/// Connections that the kernel holds until they are accepted. One more waits a second for its caller to try again.
const BACKLOG: u32 = 4096;

/// Runs `work` on a few threads. A thread for each core of a large node would only add memory.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().min(4));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// The socket, and the address that it got.
pub async fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let socket = match listen(address) {
        // `[::]` means every address, also on a host that has no IPv6.
        Err(error) if address.ip() == Ipv6Addr::UNSPECIFIED && error.kind() != ErrorKind::AddrInUse => {
            listen((Ipv4Addr::UNSPECIFIED, address.port()).into())
        }
        bound => bound,
    };
    let socket = socket.with_context(|| format!("cannot listen on {address}; choose another with {flag}"))?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another process take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Why the process was asked to stop.
#[derive(PartialEq)]
pub enum Stop {
    Terminated,
    Interrupted,
}

/// Takes over SIGTERM and SIGINT now, and returns a future for the first of them.
#[cfg(unix)]
pub fn stop_signal() -> anyhow::Result<impl Future<Output = Stop>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => Stop::Terminated,
            _ = interrupt.recv() => Stop::Interrupted,
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> anyhow::Result<impl Future<Output = Stop>> {
    Ok(async {
        _ = tokio::signal::ctrl_c().await;
        Stop::Interrupted
    })
}
