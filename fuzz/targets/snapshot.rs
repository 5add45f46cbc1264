#![no_main]

use jobgate::Settings;

// The same bytes are the manifests too, so that each seed brings a job that asks about its facts.
libfuzzer_sys::fuzz_target!(|snapshot: &[u8]| jobgate::fuzzing::check(&[snapshot], &[snapshot], &Settings::default()));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    jobgate_fuzz::mutate(data, size, max_size, seed)
});
