#![no_main]

/// Two devices with a property of every type, which agree in some of them.
const SLICE: &str = r#"{"spec": {"driver": "gpu.nvidia.com", "devices": [
    {"attributes": {"productName": {"string": "H100"}, "index": {"int": 0}, "driverVersion": {"version": "570.1.0"}},
     "capacity": {"memory": {"value": "80Gi"}}},
    {"attributes": {"productName": {"string": "H100"}, "index": {"int": 1}, "pci.io/fast": {"bool": true}},
     "capacity": {"memory": {"value": "40Gi"}}}
]}}"#;

libfuzzer_sys::fuzz_target!(|expression: &str| jobgate::fuzzing::select(expression, SLICE.as_bytes()));
