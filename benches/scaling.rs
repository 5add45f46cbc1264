//! How time and memory grow with ten times the input: for reviews in which pairs of lists grow together, and for `jobgate check`.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use common::rig::objects::jobset;
use common::rig::server::recorded_review;
use common::rig::shapes::SHAPES;
use common::rig::{process, run};
use common::{median, seconds};
use jobgate::{Settings, Stage};
use serde_json::{Value, json};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The time and the peak heap of `large`, as multiples of `small`'s.
fn growth(stage: Stage, small: &str, large: &str) -> (f64, f64) {
    let settings = Settings::default();
    let judge = |body: &str| _ = jobgate::review(stage, body.as_bytes(), &settings, None).unwrap();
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
    (median((0..21).map(|_| time(large) / time(small))), heap(large) / heap(small))
}

fn main() {
    println!("| From 500 to 5,000 | KiB | ms | Time | Memory |\n|---|---|---|---|---|");
    for shape in SHAPES {
        let [small, large] = [500, 5000].map(|size| (shape.review)(size).to_string());
        let (time, memory) = growth(shape.stage, &small, &large);
        let millis = 1e3 * seconds(|| _ = jobgate::review(shape.stage, large.as_bytes(), &Settings::default(), None));
        println!("| {} | {} | {millis:.1} | {time:.1}× | {memory:.1}× |", shape.name, large.len() >> 10);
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
