//! What the long-running commands need of the operating system.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;

/// Connections that the kernel holds until they are accepted. One more waits a second for its caller to try again.
const BACKLOG: u32 = 4096;

/// A few threads. One for each core of a large node would only add memory.
pub fn thread_count() -> usize {
    std::thread::available_parallelism().map_or(2, |cores| cores.get().min(4))
}

pub fn threads(count: usize) -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(count).enable_all().build()
}

pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // The server keeps one free for pods.
    let runtime = threads(thread_count() + 1)?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// The socket, and the address that it got.
pub fn bind(address: SocketAddr, pod_ips: &[IpAddr], flag: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let address = in_the_pods_family(address, pod_ips);
    let socket = listen(address).with_context(|| format!("cannot listen on {address}; choose another with {flag}"))?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}

/// `[::]` takes both families, but only where the kernel has IPv6. The pod's own address would not do instead,
/// because `kubectl port-forward` dials loopback.
fn in_the_pods_family(mut address: SocketAddr, pod_ips: &[IpAddr]) -> SocketAddr {
    let is_ipv4_only = !pod_ips.is_empty() && pod_ips.iter().all(IpAddr::is_ipv4);
    if is_ipv4_only && address.ip() == Ipv6Addr::UNSPECIFIED {
        address.set_ip(Ipv4Addr::UNSPECIFIED.into());
    }
    address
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
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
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

/// As [`stop_signal`], for a command that must also stop when its terminal closes.
#[cfg(unix)]
pub fn stop_or_hangup_signal() -> anyhow::Result<impl Future<Output = Stop>> {
    use tokio::signal::unix::{SignalKind, signal};
    let stop = stop_signal()?;
    let hangup = if ignores_hangups() { None } else { Some(signal(SignalKind::hangup())?) };
    Ok(async move {
        let Some(mut hangup) = hangup else { return stop.await };
        tokio::select! {
            stop = stop => stop,
            _ = hangup.recv() => Stop::Interrupted,
        }
    })
}

#[cfg(not(unix))]
pub use stop_signal as stop_or_hangup_signal;

/// Whether the process runs under `nohup`, which a handler would undo. Only Linux says.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    const SIGHUP_BIT: u128 = 1;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & SIGHUP_BIT != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_means_ipv4_only_in_a_pod_that_has_no_ipv6() {
        for (given, pod_ips, bound) in [
            ("[::]:8443", "10.0.0.7", "0.0.0.0:8443"),
            ("[::]:8443", "fd00::7", "[::]:8443"),
            ("[::]:8443", "10.0.0.7 fd00::7", "[::]:8443"),
            ("[::]:8443", "", "[::]:8443"),
            ("[::1]:8443", "10.0.0.7", "[::1]:8443"),
        ] {
            let ips: Vec<IpAddr> = pod_ips.split_whitespace().map(|ip| ip.parse().unwrap()).collect();
            assert_eq!(in_the_pods_family(given.parse().unwrap(), &ips).to_string(), bound, "{given} in {pod_ips}");
        }
    }
}
