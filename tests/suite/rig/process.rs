//! The built binary, as a child process.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{eventually, text, until};

/// The binary, with nothing of the developer's environment to steer it. `JOBGATE_TEST_BINARY` names another
/// build, such as a release, to try the tests on.
pub fn jobgate() -> Command {
    let binary = std::env::var_os("JOBGATE_TEST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_jobgate").into());
    let mut command = Command::new(binary);
    command.env_clear().env("KUBECONFIG", "/dev/null").current_dir(super::path(""));
    command
}

pub struct Process {
    child: Child,
    output: NamedTempFile,
}

impl Process {
    /// Starts it with JSON logs, and waits until it listens.
    pub fn start(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self::spawn(jobgate().args(args))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let file = || output.as_file().try_clone().unwrap();
        let child = command
            .env("JOBGATE_LOG_FORMAT", "json")
            .stdin(Stdio::null())
            .stdout(file())
            .stderr(file())
            .spawn()
            .unwrap();
        let mut process = Self { child, output };
        until("jobgate to listen", || {
            assert!(process.child.try_wait().unwrap().is_none(), "jobgate stopped");
            !process.logged("listening").is_empty()
        });
        process
    }

    pub fn output(&self) -> String {
        std::fs::read_to_string(self.output.path()).unwrap()
    }

    /// The log lines with this message.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        self.output()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .filter(|line: &Value| line["message"] == message)
            .collect()
    }

    /// `address` or `admin`.
    pub fn address(&self, which: &str) -> String {
        text(&self.logged("listening")[0][which]).to_owned()
    }

    /// The whole HTTP response from the admin port.
    pub fn admin(&self, path: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(self.address("admin")).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// The value of one series, such as `jobgate_reconciler_leader`, or 0 if it is not there yet.
    pub fn metric(&self, series: &str) -> u64 {
        self.admin("/metrics").lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap_or(0)
    }

    /// Waits until every watch has listed its kind.
    pub fn await_watches(&self) {
        let is_behind = |line: &str| line.starts_with("jobgate_cache_age_seconds{") && !line.ends_with(" 0");
        until("the watches", || !self.admin("/metrics").lines().any(is_behind));
    }

    pub fn is_ready(&self) -> bool {
        self.admin("/readyz").starts_with("HTTP/1.1 200")
    }

    pub fn signal(&self, name: &str) {
        super::run(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]), "").ok();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("jobgate to exit", || self.child.try_wait().unwrap()).code()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The most memory that it has held, in MiB.
    pub fn peak_memory(&self) -> f64 {
        memory(self.id(), "VmHWM:")
    }

    /// The same without the program's own code, which is several times larger in a test build than in a release.
    pub fn peak_memory_for_data(&self) -> f64 {
        self.peak_memory() - memory(self.id(), "RssFile:")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if std::thread::panicking() {
            let output = self.output();
            eprintln!("jobgate said:\n{}", &output[output.floor_char_boundary(output.len().saturating_sub(4000))..]);
        }
    }
}

/// A line of a process's status, such as `VmRSS:`, in MiB.
pub fn memory(pid: u32, line: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status
        .lines()
        .find_map(|found| found.strip_prefix(line))
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}
