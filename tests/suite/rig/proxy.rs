//! A proxy on loopback in front of a real API server, which can make watches hang while other requests work.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::cluster::{Cluster, tool};

pub struct Proxy {
    pub kubeconfig: PathBuf,
    watches: Arc<Mutex<Watches>>,
    /// It takes off the TLS, so that a watch can be told from other requests.
    kubectl: Child,
}

/// Watches are numbered from 0 as they start.
#[derive(Default)]
struct Watches {
    started: u64,
    hung_below: u64,
}

/// The exchange that a connection is in.
#[derive(Default)]
struct Exchange {
    watch: Option<u64>,
    has_head: bool,
}

impl Proxy {
    pub fn start(cluster: &Cluster) -> Self {
        let mut kubectl = tool("kubectl");
        kubectl.arg("--kubeconfig").arg(cluster.file("kubeconfig")).args(["proxy", "--address=127.0.0.1", "--port=0"]);
        let mut kubectl = kubectl.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(kubectl.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let upstream = greeting.split_whitespace().last().unwrap().to_owned();

        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = json!({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", socket.local_addr().unwrap())}}],
            "users": [{"name": "proxy", "user": {}}],
        });
        let proxy = Self { kubeconfig: cluster.file("proxy.kubeconfig"), watches: Arc::default(), kubectl };
        std::fs::write(&proxy.kubeconfig, config.to_string()).unwrap();
        let watches = Arc::clone(&proxy.watches);
        std::thread::spawn(move || {
            for client in socket.incoming().map_while(Result::ok) {
                let Ok(server) = TcpStream::connect(&upstream) else { return };
                let watches = Arc::clone(&watches);
                std::thread::spawn(move || relay(&client, &server, &watches));
            }
        });
        proxy
    }

    /// The watches that are open hang for good, and new ones work.
    pub fn hang_open_watches(&self) {
        let mut watches = self.watches.lock().unwrap();
        watches.hung_below = watches.started;
    }

    /// New watches get their response's head, and nothing after it.
    pub fn hang_every_watch(&self) {
        self.watches.lock().unwrap().hung_below = u64::MAX;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.kubectl.kill();
        _ = self.kubectl.wait();
    }
}

fn relay(client: &TcpStream, server: &TcpStream, watches: &Mutex<Watches>) {
    let exchange = Mutex::new(Exchange::default());
    let note_request = |request: &[u8]| {
        let is_watch = String::from_utf8_lossy(request).contains("watch=true");
        let mut watches = watches.lock().unwrap();
        let watch = is_watch.then_some(watches.started);
        watches.started += u64::from(is_watch);
        drop(watches);
        *exchange.lock().unwrap() = Exchange { watch, has_head: false };
        request.len()
    };
    let hold_back_hung = |response: &[u8]| {
        let mut exchange = exchange.lock().unwrap();
        let is_hung = exchange.watch.is_some_and(|number| number < watches.lock().unwrap().hung_below);
        match (is_hung, std::mem::replace(&mut exchange.has_head, true)) {
            (false, _) => response.len(),
            (true, false) => response.windows(4).position(|end| end == b"\r\n\r\n").map_or(0, |at| at + 4),
            (true, true) => 0,
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| copy(client, server, note_request));
        copy(server, client, hold_back_hung);
    });
}

/// `passing` says how many bytes of each read go on.
fn copy(mut from: &TcpStream, mut to: &TcpStream, passing: impl Fn(&[u8]) -> usize) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if to.write_all(&buffer[..passing(&buffer[..length])]).is_err() {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Both);
}
