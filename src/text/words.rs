//! Putting a user's text into a message: bounded, on one line, and with no terminal escapes.

use std::fmt::{self, Display, Write};

use super::sanitize::is_unsafe_to_print;

const MAX_SHOWN: usize = 100;

/// The start of the text, up to this many bytes.
pub fn clipped(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or(text)
}

pub struct Plain<'a>(pub &'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (count, character) in self.0.chars().enumerate() {
            match character {
                _ if count == MAX_SHOWN => return f.write_str("..."),
                _ if is_unsafe_to_print(character) || (character.is_whitespace() && character != ' ') => {
                    write!(f, "{}", character.escape_default())?
                }
                _ => f.write_char(character)?,
            }
        }
        Ok(())
    }
}

pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", Plain(self.0))
    }
}

/// `containers[0].resources.limits[nvidia.com/gpu]` ends in `limits[nvidia.com/gpu]`.
pub fn last_field(path: &str) -> &str {
    // A key may hold dots.
    let before_key = match path.rsplit_once('[') {
        Some((head, _)) if path.ends_with(']') => head,
        _ => path,
    };
    let start = before_key.rfind('.').map_or(0, |dot| dot + 1);
    path.get(start..).unwrap_or(path)
}

/// "1 pod", "2 pods".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "1 pod", "2 pods", from a count that a manifest gives.
pub fn pods(count: i64) -> String {
    counted(count.try_into().unwrap_or(0), "pod")
}

/// "once", "2 times".
pub fn times(count: i64) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
}

/// "1st", "12th", "22nd".
pub fn ordinal(number: usize) -> String {
    let suffix = match (number % 10, number % 100) {
        (_, 11..=13) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

/// "8 cpu", "500m cpu (0.5 cores)", "2Gi of memory".
pub fn amount_of(amount: impl Display, resource: &str) -> String {
    let amount = amount.to_string();
    if let Some(thousandths) =
        amount.strip_suffix('m').and_then(|number| number.parse::<u32>().ok()).filter(|_| resource == "cpu")
    {
        return format!("{amount} cpu ({} cores)", f64::from(thousandths) / 1000.0);
    }
    let is_in_bytes = resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
    format!("{amount} {}{}", if is_in_bytes { "of " } else { "" }, Plain(resource))
}

/// "a, b or c".
pub fn alternatives(words: &[&str]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => words.concat(),
    }
}

/// The first five names, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(5).map(|name| Plain(name).to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_user_text() {
        assert_eq!(Quoted("a\n\u{1b}[2J").to_string(), r#""a\n\u{1b}[2J""#);
    }

    #[test]
    fn shortens_user_text() {
        assert_eq!(Plain(&"x".repeat(500)).to_string().len(), MAX_SHOWN + 3);
    }
}
