//! How time and memory grow with ten times the input: for one review, and for `jobgate check`.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use common::rig::answer::review;
use common::rig::objects::{jobset, jobset_of, replicated_job};
use common::rig::server::recorded_review;
use common::rig::{process, run};
use common::{median, seconds};
use jobgate::{Settings, Stage};
use serde_json::{Value, json};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn many(count: usize, item: impl Fn(String) -> Value) -> Value {
    (0..count).map(|index| item(format!("n{index:06}"))).collect()
}

fn jobset_with(what: &str, count: usize) -> Value {
    let container = |field: &str, items: Value| json!([{"name": "main", "image": "i", field: items}]);
    match what {
        "replicatedJobs" => jobset("demo", many(count, |name| replicated_job(&name, json!({})))),
        "containers" => jobset_of(json!({"containers": many(count, |name| json!({"name": name, "image": "i"}))})),
        "env vars" => {
            jobset_of(json!({"containers": container("env", many(count, |name| json!({"name": name, "value": "v"})))}))
        }
        "violations" => {
            jobset_of(json!({"containers": container("env", many(count, |name| json!({"name": name + "="})))}))
        }
        _ => {
            let mounts = many(count, |name| json!({"name": name, "mountPath": name}));
            jobset_of(
                json!({"containers": container("volumeMounts", mounts), "volumes": many(count, |name| json!({"name": name}))}),
            )
        }
    }
}

/// The time and the peak heap of `large`, as multiples of `small`'s.
fn growth(small: &str, large: &str) -> (f64, f64) {
    let settings = Settings::default();
    let judge = |body: &str| _ = jobgate::review(Stage::Validate, body.as_bytes(), &settings, None).unwrap();
    // The two alternate, so that a busy moment slows both. Each is run once first, to warm the caches.
    let time = |body| {
        judge(body);
        seconds(|| judge(body))
    };
    let heap = |body| {
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        judge(body);
        (HEAP.peak_usage() - before) as f64
    };
    (median((0..201).map(|_| time(large) / time(small))), heap(large) / heap(small))
}

fn main() {
    println!("| From 500 to 5,000 | Time | Memory |\n|---|---|---|");
    for what in ["replicatedJobs", "containers", "env vars", "mounts", "violations"] {
        let [small, large] = [500, 5000].map(|count| review(&jobset_with(what, count), None, "").to_string());
        let (time, memory) = growth(&small, &large);
        println!("| {what} | {time:.1}× | {memory:.1}× |");
    }

    let recorded: Value = serde_json::from_slice(&recorded_review("jobset-create-validate")).unwrap();
    let typical =
        common::rig::with(&jobset("ranker", Value::Null), json!({"spec": recorded["request"]["object"]["spec"]}));
    let document = format!("---\n{}\n", serde_saphyr::to_string(&typical).unwrap());
    for files in [1, 10] {
        let folder = tempfile::tempdir().unwrap();
        (0..files).for_each(|index| {
            std::fs::write(folder.path().join(format!("{index}.yaml")), document.repeat(1000)).unwrap()
        });
        let check = || {
            assert!(
                run(process::jobgate().arg("check").arg(folder.path()), "")
                    .ok()
                    .contains(&format!("Checked {files}000 objects"))
            )
        };
        println!(
            "check: {files},000 JobSets of {} bytes each in {:.2} s",
            document.len(),
            median((0..3).map(|_| seconds(check)))
        );
    }
}
