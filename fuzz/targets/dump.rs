#![no_main]

use jobgate::Settings;

libfuzzer_sys::fuzz_target!(|dump: &[u8]| jobgate::fuzzing::why(&[dump], &Settings::default()));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    jobgate_fuzz::mutate(data, size, max_size, seed)
});
