#![no_main]

use std::sync::LazyLock;

use jobgate::{Settings, Stage};

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let optional = "jobSetFeatureGates: {InPlaceRestart: true, RestartJob: true, ElasticJobSet: true}\n\
                    debugPolicy: {allowedImages: [registry.example], denyPrivileged: true, maxPerPod: 2}";
    Settings::from_yaml(optional).unwrap()
});

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for stage in [Stage::Mutate, Stage::Validate] {
        let Ok(answer) = jobgate::review(stage, body, &SETTINGS, None) else { return };
        assert!(answer.starts_with(br#"{"apiVersion":"admission.k8s.io/v1""#));
    }
});
