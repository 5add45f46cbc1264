#![no_main]

use jobgate::Settings;

const FLEET: &[u8] = include_bytes!("../../tests/cluster/demo-fleet.yaml");

libfuzzer_sys::fuzz_target!(|manifest: &[u8]| jobgate::fuzzing::fix(manifest, &[FLEET], &Settings::default()));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    jobgate_fuzz::mutate(data, size, max_size, seed)
});
