use serde_json::json;

use crate::api::Quantity;
use crate::document::tests::read;

fn quantity(text: &str) -> Quantity {
    Quantity::parse(text).unwrap()
}

#[test]
fn any_spelling_is_rounded_up_to_billionths() {
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip(0..);
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi"].into_iter().zip(1..);
    let mut units: Vec<(&str, u128)> = decimal.map(|(suffix, power)| (suffix, 1000u128.pow(power))).collect();
    units.extend(binary.map(|(suffix, power)| (suffix, 1024u128.pow(power) * 1_000_000_000)));
    units.extend([("e2", 100_000_000_000), ("E-8", 10)]);
    let mut random = fastrand::Rng::with_seed(1);
    for (suffix, nanos) in units {
        for places in 0..11 {
            let (whole, fraction) = (random.u128(..20), random.u128(..10u128.pow(places)));
            let text = match places as usize {
                0 => format!("{whole}{suffix}"),
                width => format!("{whole}.{fraction:0width$}{suffix}"),
            };
            let expected = whole * nanos + (fraction * nanos).div_ceil(10u128.pow(places));
            assert_eq!(quantity(&text), quantity(&format!("{expected}n")), "{text}");
        }
    }
}

#[test]
fn a_point_needs_digits_on_only_one_side() {
    assert_eq!(["5.", ".5", "-.5"].map(|text| quantity(text).to_string()), ["5", "500m", "-500m"]);
}

#[test]
fn only_a_binary_quantity_is_capped() {
    let printed = ["7Ei", "8Ei", "-9Ei", "10E"].map(|text| quantity(text).to_string());
    assert_eq!(printed, ["7Ei", "9223372036854775807", "-9223372036854775807", "10000000000G"]);
}

#[test]
fn a_quantity_may_be_a_json_number() {
    for (value, expected) in [(json!(3), "3"), (json!(0.25), "250m"), (json!("2k"), "2000"), (json!(true), "none")] {
        assert_eq!(read(&value, Quantity::read), Quantity::parse(expected), "{value}");
    }
}

#[test]
fn a_resource_is_rounded_away_from_zero_to_thousandths() {
    for (text, expected) in [("0", "0"), ("1n", "1m"), ("2m", "2m"), ("2000001n", "3m"), ("-1500u", "-2m")] {
        assert_eq!(read(&json!(text), Quantity::read_resource), Some(quantity(expected)), "{text}");
    }
}

#[test]
fn arithmetic_is_exact() {
    assert_eq!(quantity("1500m").times(3), quantity("4500m"));
    assert_eq!(quantity("2").less(quantity("5")), quantity("-3"));
    assert_eq!(["2", "3", "500m"].map(quantity).into_iter().sum::<Quantity>(), quantity("5500m"));
    assert_eq!(Quantity::UNLIMITED.times(2) + Quantity::ONE, Quantity::UNLIMITED);
}

#[test]
fn a_share_is_rounded_down() {
    for (whole, count, expected) in
        [("10", 3, "3333m"), ("10", 0, "10"), ("2999999", 3, "999999666m"), ("3000002", 3, "1000000")]
    {
        assert_eq!(quantity(whole).share(count), quantity(expected), "{whole} by {count}");
    }
}

#[test]
fn an_amount_holds_only_whole_parts() {
    for (whole, part, expected) in [("7", "2", 3), ("8", "2", 4), ("1", "2", 0), ("-4", "2", 0), ("1", "0", i64::MAX)] {
        assert_eq!(quantity(whole).holds(quantity(part)), expected, "{whole} by {part}");
    }
    assert_eq!(Quantity::UNLIMITED.holds(quantity("1E")), i64::MAX);
}

#[test]
fn a_rough_amount_keeps_nine_binary_digits() {
    assert_eq!(
        ["0", "511n", "1023n", "4103n", "4112n"].map(|text| quantity(text).roughly()),
        [0, 511, 1022, 4096, 4112]
    );
}

#[test]
fn an_amount_is_a_number_of_pages_once_rounded_up_to_bytes() {
    for (amount, page, expected) in [
        ("6Mi", "2Mi", true),
        ("3Mi", "2Mi", false),
        ("0", "2Mi", true),
        ("3000000001n", "4", true),
        ("4000000001n", "4", false),
        ("3", "4", false),
        ("3", "1500m", false),
        ("4", "0", false),
        ("4", "-2", false),
    ] {
        assert_eq!(quantity(amount).is_multiple_of(quantity(page)), expected, "{amount} by {page}");
    }
}

#[test]
fn an_amount_is_printed_in_the_largest_unit_that_divides_it() {
    for (text, expected) in [
        ("1k", "1000"),
        ("1000001", "1000001"),
        ("3000k", "3M"),
        ("1.5G", "1500M"),
        ("2T", "2000G"),
        ("1536Ki", "1572864"),
        ("1024Ki", "1Mi"),
        ("1.5Gi", "1536Mi"),
        ("3072Gi", "3Ti"),
        ("9223372036854775808", "9223372036854775808"),
        ("1500u", "1500000n"),
    ] {
        assert_eq!(quantity(text).to_string(), expected);
    }
}
