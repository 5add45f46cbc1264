//! `jobgate serve` with no cluster, on a development certificate.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use super::process::Process;
use super::tls::{Connection, Http2};

pub struct Server {
    pub process: Process,
    pub certs: TempDir,
    address: String,
}

pub const ON_FREE_PORTS: [&str; 3] = ["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"];

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        let certs = TempDir::new().unwrap();
        let process =
            Process::start([&ON_FREE_PORTS[..], &["--cert-dir", certs.path().to_str().unwrap()], flags].concat());
        Self { address: process.address("address"), process, certs }
    }

    pub fn with_file_limit(limit: usize) -> Self {
        let certs = TempDir::new().unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("KUBECONFIG", "/dev/null");
        shell.args(["-c", &format!("ulimit -n {limit} && exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_jobgate")]);
        let process = Process::spawn(shell.args(ON_FREE_PORTS).arg("--cert-dir").arg(certs.path()));
        Self { address: process.address("address"), process, certs }
    }

    pub fn connect_http2(&self) -> Http2 {
        Http2::open(&self.address, &self.authority())
    }

    pub fn authority(&self) -> String {
        std::fs::read_to_string(self.certs.path().join("ca.crt")).unwrap()
    }

    pub fn connect(&self) -> Connection {
        Connection::open(&self.address, "localhost", &self.authority(), None).unwrap()
    }
}

/// An API server that reads each request's first line and never answers.
pub struct HungApiServer {
    kubeconfig: NamedTempFile,
    requests: Arc<Mutex<Vec<String>>>,
}

impl HungApiServer {
    pub fn start() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = json!({
            "current-context": "hung",
            "contexts": [{"name": "hung", "context": {"cluster": "hung", "user": "hung"}}],
            "clusters": [{"name": "hung", "cluster": {"server": format!("http://{}", socket.local_addr().unwrap())}}],
            "users": [{"name": "hung", "user": {}}],
        });
        let hung = Self { kubeconfig: NamedTempFile::new().unwrap(), requests: Arc::default() };
        std::fs::write(hung.kubeconfig.path(), config.to_string()).unwrap();
        let requests = Arc::clone(&hung.requests);
        let hold = move |stream: TcpStream| {
            let requests = Arc::clone(&requests);
            std::thread::spawn(move || {
                let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
                let first = lines.next();
                requests.lock().unwrap().extend(first);
                lines.for_each(drop);
            });
        };
        std::thread::spawn(move || socket.incoming().map_while(Result::ok).for_each(hold));
        hung
    }

    pub fn flag(&self) -> String {
        format!("--kubeconfig={}", self.kubeconfig.path().display())
    }

    pub fn rights_checks(&self) -> usize {
        self.requests.lock().unwrap().iter().filter(|line| line.contains("subjectaccessreviews")).count()
    }
}

/// For tests that keep every core busy. Side by side, they starve each other's uploads past the server's limits.
pub fn one_load_at_a_time() -> MutexGuard<'static, ()> {
    static LOAD: Mutex<()> = Mutex::new(());
    LOAD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn recorded_review(name: &str) -> Vec<u8> {
    super::read(&format!("tests/fixtures/reviews/{name}.json")).into()
}
