//! Quantities that Kubernetes accepts, in a unit that nobody means.

use crate::api::Quantity;
use crate::api::pod_spec::is_hugepages;
use crate::document::Field;
use crate::rules::Check;

rules! {
    /// An amount should have the right unit. For memory or storage, 512m is half a byte and 512 is 512 bytes. For CPU,
    /// 500M is 500 million cores.
    RESOURCES_UNIT: "resources/unit", Warn, needs Nothing, in Container {
        fails: "resources: {limits: {memory: 512m}}",
        at: "limits[memory]",
        passes: "resources: {limits: {memory: 512Mi}}",
    }
}

/// A number this large was worked out in bytes. Typed clients write 1.2Gi as 1288490188800m.
const COUNTED_IN_BYTES: f64 = 1_048_576.0;

/// One entry of requests, limits or overhead.
pub fn resource(check: Check<'_>, entry: Field<'_>) {
    match entry.key() {
        "cpu" => cores(check, entry),
        name if name == "memory" || name == "ephemeral-storage" || is_hugepages(name) => bytes(check, entry),
        _ => {}
    }
}

pub fn bytes(check: Check<'_>, size: Field<'_>) {
    let text = size.text();
    if text.ends_with('i') {
        return;
    }
    let thousandths = text.strip_suffix('m');
    let unquoted = size.float().or(size.int().map(|whole| whole as f64));
    let number = unquoted.or_else(|| thousandths.unwrap_or(text).parse().ok());
    let Some(number) = number.filter(|number| *number > 0.0 && *number < COUNTED_IN_BYTES) else { return };

    let check = check.under(&RESOURCES_UNIT);
    if thousandths.is_some() {
        let problem = format_args!("{number}m is {} bytes, because m means a thousandth", number / 1000.0);
        check.fail(size, problem, format_args!("write {number}Mi"));
    } else {
        let problem = format_args!("{number} has no unit, so it means bytes");
        check.fail(size, problem, format_args!("write {number}Mi or {number}Gi"));
    }
}

/// `k` is left alone, because typed clients write 1000 as 1k.
fn cores(check: Check<'_>, amount: Field<'_>) {
    let text = amount.text();
    if !text.ends_with(['i', 'M', 'G', 'T', 'P', 'E']) || Quantity::parse(text).is_none_or(|n| n <= Quantity::ZERO) {
        return;
    }
    let (digits, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let Ok(number) = digits.parse::<f64>() else { return };
    let fix = std::fmt::from_fn(|f| match unit {
        "M" | "Mi" => write!(f, "write {number}m for thousandths of a core"),
        _ => write!(f, "write {number} for whole cores"),
    });
    check.under(&RESOURCES_UNIT).fail(
        amount,
        format_args!("{number}{unit} is a size, but cpu is measured in cores"),
        fix,
    );
}
