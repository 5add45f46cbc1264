#![no_main]

use jobgate::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(quantity) = Quantity::parse(text) {
        assert_eq!(Quantity::parse(&quantity.to_string()), Some(quantity));
        assert_eq!(quantity + Quantity::default(), quantity);
    }
});
