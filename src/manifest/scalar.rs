//! What an unquoted scalar means to kubectl, which reads YAML 1.1: `yes` is a boolean and `0644` is octal.

use serde_json::Value;

pub fn resolve(text: &str) -> Value {
    literal(text).unwrap_or_else(|| text.into())
}

/// `None` for a string, which most are, and which need not be copied to find that out.
pub fn literal(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Some(false.into()),
        _ => number(text),
    }
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.')) {
        return None;
    }
    let bare = text.replace('_', "");
    let (sign, unsigned) =
        bare.strip_prefix('-').map_or((1, bare.strip_prefix('+').unwrap_or(&bare)), |rest| (-1, rest));
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let integer = i128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']));
    match integer.and_then(|integer| i64::try_from(sign * integer).ok()) {
        Some(integer) => Some(integer.into()),
        None => serde_json::Number::from_f64(bare.parse().ok()?).map(Value::Number),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn reads_plain_scalars_as_kubectl_does() {
        let texts = [
            "no",
            "0644",
            "089",
            "0x1F",
            "-1_000",
            "1e3",
            "1.10",
            "1.2.3",
            "500m",
            "12:30",
            "2026-01-01",
            "-inf",
            "yEs",
            "--1",
        ];
        let expected = json!([
            false,
            420,
            89.0,
            31,
            -1000,
            1000.0,
            1.1,
            "1.2.3",
            "500m",
            "12:30",
            "2026-01-01",
            "-inf",
            "yEs",
            "--1"
        ]);
        assert_eq!(json!(texts.map(super::resolve)), expected);
    }
}
