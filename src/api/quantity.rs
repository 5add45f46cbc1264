//! Kubernetes quantities, exactly. Floating point cannot tell `1Ei` from one byte more.

use std::fmt;
use std::ops::Add;

use crate::document::{Field, JsonType};

const NANO: i128 = 1_000_000_000;
const MILLI: i128 = NANO / 1000;

/// A quantity such as `500m` or `16Gi`, held in billionths, which is Kubernetes' own precision.
///
/// Arithmetic saturates at about 10^29.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Quantity(i128);

impl Quantity {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(NANO);
    pub(crate) const UNLIMITED: Self = Self(i128::MAX);

    /// Parses the text, or returns `None` if it is no quantity.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned)?;
        let (fraction, suffix) = rest.strip_prefix('.').map_or(Some(("", rest)), split_digits)?;
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (tens, twos) = scale(suffix)?;
        let mut nanos = scaled(whole, fraction, tens.saturating_add(9), 1 << twos);
        if twos > 0 {
            // Kubernetes caps binary quantities here.
            nanos = nanos.min(i128::from(i64::MAX) * NANO);
        }
        Some(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }

    pub(crate) fn read(field: Field<'_>) -> Option<Self> {
        match field.json_type() {
            JsonType::Int => field.int().map(|whole| Self(i128::from(whole) * NANO)),
            JsonType::Float => Self::parse(&format!("{:e}", field.float()?)),
            _ => Self::parse(field.str()?),
        }
    }

    /// Reads an entry of requests or limits, which the API server rounds up to thousandths.
    pub(crate) fn read_resource(field: Field<'_>) -> Option<Self> {
        let Self(nanos) = Self::read(field)?;
        let millis = nanos.signum() * (nanos.abs().saturating_add(MILLI - 1) / MILLI);
        Some(Self(millis * MILLI))
    }

    pub(crate) fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }

    pub(crate) fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// One of `count` equal shares, rounded down to thousandths, or to whole units once it is large enough to be bytes.
    pub(crate) fn share(self, count: i64) -> Self {
        let nanos = self.0 / i128::from(count.max(1));
        let step = if nanos > 1_000_000 * NANO { NANO } else { MILLI };
        Self(nanos - nanos % step)
    }

    /// How many whole `part`s fit in it.
    pub(crate) fn holds(self, part: Self) -> i64 {
        if self == Self::UNLIMITED {
            return i64::MAX;
        }
        self.0.checked_div(part.0).map_or(i64::MAX, |times| times.max(0).try_into().unwrap_or(i64::MAX))
    }

    /// A number that two amounts share only if they are within half a percent of each other.
    pub(crate) fn roughly(self) -> i128 {
        let dropped = self.0.checked_ilog2().unwrap_or(0).saturating_sub(8);
        self.0 >> dropped << dropped
    }

    pub(crate) fn is_whole(self) -> bool {
        self.0 % NANO == 0
    }

    /// Whether this, rounded up to whole bytes, is a number of pages.
    pub(crate) fn is_multiple_of(self, page: Self) -> bool {
        let bytes = self.0.saturating_add(NANO - 1) / NANO;
        page.is_whole() && page > Self::ZERO && bytes % (page.0 / NANO) == 0
    }
}

/// The digits that the text starts with, and the rest.
fn split_digits(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A suffix's powers of ten and of two.
fn scale(suffix: &str) -> Option<(i64, u32)> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some(position) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((3 * position as i64 - 9, 0));
    }
    if let Some(position) = BINARY.iter().position(|known| *known == suffix) {
        return Some((0, 10 * (position as u32 + 1)));
    }
    Some((suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0))
}

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// `whole.fraction` × 10^`tens` × `factor`, rounded up.
fn scaled(whole: &str, fraction: &str, tens: i64, factor: i128) -> i128 {
    // Nearly every quantity is a small whole number, which needs none of the long arithmetic.
    if let ("", Ok(number), Ok(tens @ ..=18)) = (fraction, whole.parse::<u32>(), u32::try_from(tens)) {
        return (i128::from(number) * i128::from(10i64.pow(tens))).saturating_mul(factor);
    }
    let digits = || whole.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0'));
    let len = whole.len() + fraction.len();
    let point = (whole.len() as i64).saturating_add(tens);
    let before_point = point.clamp(0, len as i64) as usize;

    let integer = digits().take(before_point).fold(0i128, |sum, digit| sum.saturating_mul(10).saturating_add(digit));
    let zeros_after = point.saturating_sub(len as i64).clamp(0, 40) as u32;
    let integer = integer.saturating_mul(10i128.saturating_pow(zeros_after)).saturating_mul(factor);

    // Long multiplication from the last digit; rounding up at each step equals rounding up once.
    let after_point = digits().rev().take(len - before_point);
    integer.saturating_add(after_point.fold(0, |carry, digit| (digit * factor + carry + 9) / 10))
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, |sum, amount| sum + amount)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_whole() {
            return if self.0 % MILLI == 0 { write!(f, "{}m", self.0 / MILLI) } else { write!(f, "{}n", self.0) };
        }
        let whole = self.0 / NANO;
        // 1024 GPUs should not read as "1Ki", so units start at a million.
        let unit = BINARY.iter().zip(1..).skip(1).filter(|(_, power)| whole != 0 && whole % (1 << (10 * power)) == 0);
        match unit.last() {
            Some((suffix, power)) if whole.abs() <= i128::from(i64::MAX) => {
                write!(f, "{}{suffix}", whole >> (10 * power))
            }
            _ if whole != 0 && whole % 1_000_000_000 == 0 => write!(f, "{}G", whole / 1_000_000_000),
            _ if whole != 0 && whole % 1_000_000 == 0 => write!(f, "{}M", whole / 1_000_000),
            _ => write!(f, "{whole}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        Quantity::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [("1", "1000m"), ("1Gi", "1073741824"), ("1.5Ki", "1536"), ("1e3", "1k"), (".5", "+5E-1")] {
            assert_eq!(quantity(a), quantity(b), "{a} and {b}");
        }
    }

    #[test]
    fn is_exact_where_a_float_is_not() {
        assert!(quantity("1152921504606846977") > quantity("1Ei"));
        assert_eq!(quantity("0.1") + quantity("0.2"), quantity("0.3"));
        assert_eq!(quantity("1e-400"), quantity("1n"));
        assert_eq!(quantity("0.0000000001Ki"), quantity("103n"));
        assert!(quantity("1e9223372036854775807") > quantity("1000E"));
    }

    #[test]
    fn rejects_what_is_no_quantity() {
        for text in ["", ".", "1.2.3", "1K", "1 Gi", "1GB", "Gi", "1e", "--1", "1e1.5"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    #[test]
    fn prints_as_people_write() {
        for text in ["0", "1024", "1500m", "16Gi", "5G", "-3Mi", "7n"] {
            assert_eq!(quantity(text).to_string(), text);
        }
    }
}
