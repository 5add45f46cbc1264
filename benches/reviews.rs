//! The pure path, from a review's bytes to the answer's.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use criterion::{Criterion, criterion_group, criterion_main};
use jobgate::{Settings, Stage};

fn reviews(criterion: &mut Criterion) {
    let settings = Settings::default();
    for name in common::reviews::ALL {
        let body = common::reviews::body(name);
        let stage = if name.ends_with("mutate") { Stage::Mutate } else { Stage::Validate };
        criterion
            .bench_function(name, |bencher| bencher.iter(|| jobgate::review(stage, &body, &settings, None).unwrap()));
    }
}

criterion_group!(benches, reviews);
criterion_main!(benches);
