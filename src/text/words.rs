//! Putting a user's text into a message: bounded, on one line, and with no terminal escapes.

use std::fmt::{self, Display, Write};

const MAX_SHOWN: usize = 100;

/// Whether a character can move the cursor, end a line or reorder the text around it.
pub fn is_unsafe_to_print(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a manifest or a cluster, with the same number of characters and no power over a terminal or a CI log.
pub fn harmless(text: &str) -> String {
    let replace = |character| match character {
        '\t' => ' ',
        _ if is_unsafe_to_print(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    // Runners look for `##[command]` anywhere in a line.
    text.chars().map(replace).collect::<String>().replace("##[", "##(")
}

/// Harmless text that a POSIX shell takes as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", harmless(text).replace('\'', r"'\''")) }
}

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

/// The candidate with the fewest edits from `word`, ignoring case, and that number.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, usize)> {
    let word: String = word.chars().take(MAX_SHOWN).flat_map(char::to_lowercase).collect();
    candidates
        .into_iter()
        .map(|candidate| (candidate, strsim::osa_distance(&word, &candidate.to_lowercase())))
        .min_by_key(|(_, edits)| *edits)
}

/// The candidate that `word` is plainly a slip for: another case, an edit or two, or cut a little short.
pub fn misspelt<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let of_like_length = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= 4);
    let (candidate, edits) = nearest(word, of_like_length)?;
    let tolerated = match word.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ if candidate.starts_with(word) => 4,
        _ => 2,
    };
    (edits <= tolerated).then_some(candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_shortens_user_text() {
        assert_eq!(Quoted("a\n\u{1b}[2J").to_string(), r#""a\n\u{1b}[2J""#);
        assert_eq!(Plain(&"x".repeat(500)).to_string().len(), MAX_SHOWN + 3);
    }

    #[test]
    fn tells_slips_from_new_words() {
        let known = ["args", "command", "env", "targetContainerName", "restartPolicy"];
        assert_eq!(misspelt("Args", known), Some("args"));
        assert_eq!(misspelt("comand", known), Some("command"));
        assert_eq!(misspelt("targetContainer", known), Some("targetContainerName"));
        assert_eq!(misspelt("restartPolicyRules", known), None);
        assert_eq!(misspelt("tty", known), None);
    }
}
