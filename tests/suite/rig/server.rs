//! `jobgate serve` with no cluster, on a development certificate.

use tempfile::TempDir;

use super::process::Process;
use super::tls::Connection;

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

    pub fn authority(&self) -> String {
        std::fs::read_to_string(self.certs.path().join("ca.crt")).unwrap()
    }

    pub fn connect(&self) -> Connection {
        Connection::open(&self.address, "localhost", &self.authority(), None).unwrap()
    }
}

pub fn recorded_review(name: &str) -> Vec<u8> {
    super::read(&format!("tests/fixtures/reviews/{name}.json")).into()
}
