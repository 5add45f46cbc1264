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
    let text = replace_command_brackets(&text.chars().map(replace).collect::<String>(), "(");
    if starts_a_github_command(&text) { text.replacen("::", "_:", 1) } else { text }
}

/// The same JSON, with no power over a terminal or a CI log. serde_json leaves some controls unescaped.
pub fn harmless_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in replace_command_brackets(json, "\\u005b").chars() {
        match character {
            '\u{7f}'.. if is_unsafe_to_print(character) => _ = write!(escaped, "\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// CI runners obey `##[`, `##vso[` and `##teamcity[` anywhere in a line.
fn replace_command_brackets(text: &str, replacement: &str) -> String {
    let mut replaced = String::with_capacity(text.len());
    for piece in text.split_inclusive('[') {
        match piece.strip_suffix('[') {
            Some(before) if before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##") => {
                replaced.extend([before, replacement]);
            }
            _ => replaced.push_str(piece),
        }
    }
    replaced
}

/// GitHub's runner obeys `::name::` and `::name key=value::` at the start of a line, however far it is indented. An
/// address such as `::1` is no command.
fn starts_a_github_command(text: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix("::") else { return false };
    let after_name = rest.trim_start_matches(|c: char| c.is_alphabetic() || c == '-');
    after_name.is_empty() || after_name.starts_with(' ') || after_name.starts_with("::")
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
    fewest_edits(word, candidates, |candidate| match word.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ if candidate.starts_with(word) => 4,
        _ => 2,
    })
}

/// Like [`misspelt`], for names that the reader may have no right to list. The answer adds at most one character to
/// what they wrote, and a part of a name gets none, so a name cannot be found out piece by piece.
pub fn one_edit_away<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fewest_edits(word, candidates, |_| usize::from(word.len() > 2))
}

fn fewest_edits<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    tolerated: impl Fn(&str) -> usize,
) -> Option<&'a str> {
    let mut best: Option<(&str, usize)> = None;
    for candidate in candidates {
        let most = match best {
            Some((_, 0)) => break,
            Some((_, edits)) => tolerated(candidate).min(edits - 1),
            None => tolerated(candidate),
        };
        let is_near = |edits: &usize| is_within_edits(word.as_bytes(), candidate.as_bytes(), *edits);
        if let Some(edits) = (0..=most).rev().take_while(is_near).last() {
            best = Some((candidate, edits));
        }
    }
    best.map(|(candidate, _)| candidate)
}

/// An edit adds, drops or changes a byte, or swaps two. Working out the whole distance costs a hundred times as much,
/// and a namespace can hold ten thousand names.
fn is_within_edits(one: &[u8], other: &[u8], edits: usize) -> bool {
    if one.len().abs_diff(other.len()) > edits {
        return false;
    }
    let (mut one, mut other) = (one, other);
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (one, other) {
        if a.eq_ignore_ascii_case(b) {
            (one, other) = (after_a, after_b);
            continue;
        }
        let Some(left) = edits.checked_sub(1) else { return false };
        let is_a_swap = || match (after_a, after_b) {
            ([c, after_c @ ..], [d, after_d @ ..]) => {
                a.eq_ignore_ascii_case(d) && b.eq_ignore_ascii_case(c) && is_within_edits(after_c, after_d, left)
            }
            _ => false,
        };
        return is_within_edits(after_a, after_b, left)
            || is_within_edits(after_a, other, left)
            || is_within_edits(one, after_b, left)
            || is_a_swap();
    }
    true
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
    fn counts_edits_as_the_full_distance_does() {
        let spell = |number: u32| {
            (0..number % 5).map(|place| ['a', 'b', 'c'][(number / 5 / 3_u32.pow(place) % 3) as usize]).collect()
        };
        let words: std::collections::BTreeSet<String> = (0..405).map(spell).collect();
        for (one, other) in words.iter().flat_map(|one| words.iter().map(move |other| (one, other))) {
            let edits = (0..).find(|edits| is_within_edits(one.as_bytes(), other.as_bytes(), *edits));
            assert_eq!(edits, Some(strsim::osa_distance(one, other)), "{one} {other}");
        }
    }

    #[test]
    fn disarms_the_commands_of_ci_runners() {
        for (text, expected) in [
            ("::error::x", "_:error::x"),
            (" \t\u{a0}::Add-Mask::x", "  \u{a0}_:Add-Mask::x"),
            ("::error file=a::x", "_:error file=a::x"),
            ("a ##[error]b ###[group]", "a ##(error]b ###(group]"),
            ("a ##vso[task.complete]", "a ##vso(task.complete]"),
            ("##teamcity[buildStop]", "##teamcity(buildStop]"),
        ] {
            assert_eq!(harmless(text), expected);
        }
    }

    #[test]
    fn leaves_what_only_looks_like_a_command() {
        for text in ["::1 localhost", "::ffff:10.0.0.1", "in std::vector::at", "## notes [1]", "a[0]#[b]"] {
            assert_eq!(harmless(text), text);
        }
    }

    #[test]
    fn harmless_json_has_the_same_value() {
        let value = serde_json::json!(["##[a] ##vso[b] \\##[ \u{7f}\u{80}\u{2028}", ["##"], []]);
        let json = harmless_json(&value.to_string());
        assert!(json.is_ascii() && !json.contains("##[") && !json.contains("##vso["), "{json}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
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
