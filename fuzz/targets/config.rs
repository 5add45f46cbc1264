#![no_main]

use jobgate::Settings;

const JOBSET: &[u8] = include_bytes!("../../examples/jobset.yaml");
const FLEET: &[u8] = include_bytes!("../../tests/cluster/demo-fleet.yaml");

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(settings) = Settings::from_yaml(text) {
        jobgate::fuzzing::check(&[JOBSET], &[FLEET], &settings);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    jobgate_fuzz::mutate(data, size, max_size, seed)
});
