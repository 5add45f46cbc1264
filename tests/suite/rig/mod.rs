//! What the tests share: fixtures, a jobgate process, and a control plane with the chart installed.

pub mod answer;
pub mod cluster;
pub mod kubelet;
pub mod log_server;
pub mod objects;
pub mod operators;
pub mod played;
pub mod preflight;
pub mod process;
pub mod proxy;
pub mod server;
pub mod shapes;
pub mod shared;
pub mod source;
pub mod stuck;
pub mod tls;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

pub fn path(relative: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn read(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// One of the valid objects in `tests/fixtures/rich/`.
pub fn rich(name: &str) -> Value {
    yaml(&read(&format!("tests/fixtures/rich/{name}.yaml")))
}

/// The JSON pointer of everything in `value`, each after what it holds.
pub fn pointers(value: &Value) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field)).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (step, inner) in inner {
        all.extend(pointers(inner).into_iter().map(|rest| format!("/{step}{rest}")));
    }
    all.push(String::new());
    all
}

pub fn cases() -> Vec<Value> {
    let text = read("tests/fixtures/cases/ephemeraljob.jsonl") + &read("tests/fixtures/cases/jobset.jsonl");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What is wrong with this answer to a case, if anything.
pub fn wrong_verdict(case: &Value, answer: &answer::Answer) -> Option<String> {
    let keeps_every_field =
        || case["oldObject"]["spec"].as_object().unwrap().keys().all(|key| !answer.body["spec"][key].is_null());
    let is_right = match text(&case["expect"]) {
        "allow" => answer.is_allowed(),
        "deny" => !answer.is_allowed(),
        "deny-or-restore" => !answer.is_allowed() || keeps_every_field(),
        other => other == "either",
    };
    (!is_right || answer.code >= 500)
        .then(|| format!("{} expects {}, got {} {}", case["id"], case["expect"], answer.code, answer.body["message"]))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The object with a JSON merge patch applied.
pub fn with(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

/// Compares a committed file with what generates it.
pub fn assert_current(relative: &str, generated: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path(relative), generated).unwrap();
    }
    let committed = read(relative);
    let difference = committed.lines().zip(generated.lines()).find(|(a, b)| a != b);
    assert!(
        committed == generated,
        "{relative} is out of date at {difference:?}; run the test with UPDATE_GENERATED=1"
    );
}

/// Polls until `probe` returns something. The limit is there to end a broken test, not to time a working one.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        // A long wait must not take the CPU from what it waits for.
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(50), Duration::from_millis(250)));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts that it failed, and said each of `parts`.
    #[track_caller]
    pub fn failed_with(&self, parts: &[&str]) {
        assert!(
            self.code != 0 && parts.iter().all(|part| self.stderr.contains(part)),
            "expected {parts:?} in {self:#?}"
        );
    }
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    use std::io::{Seek, Write};
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
    let Output { status, stdout, stderr } = command.stdin(stdin).output().unwrap();
    Ran {
        code: status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&stdout).into(),
        stderr: String::from_utf8_lossy(&stderr).into(),
    }
}
