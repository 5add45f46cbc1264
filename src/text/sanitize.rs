//! Making text from a manifest or a cluster safe for a terminal, a CI log or a shell.

/// Whether a character can move the cursor, end a line or reorder the text around it.
pub fn is_unsafe_to_print(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a manifest or a cluster, with the same number of characters and no power over a terminal or a CI log.
pub fn sanitize_for_terminal(text: &str) -> String {
    let replace = |character| match character {
        '\t' => ' ',
        _ if is_unsafe_to_print(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    let text = replace_command_brackets(&text.chars().map(replace).collect::<String>(), "(");
    if starts_a_github_command(&text) { text.replacen("::", "_:", 1) } else { text }
}

/// The same JSON, with no power over a terminal or a CI log. serde_json leaves some controls unescaped.
pub fn sanitize_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in replace_command_brackets(json, "\\u005b").chars() {
        if character >= '\u{7f}' && is_unsafe_to_print(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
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

/// Sanitized text that a POSIX shell takes as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", sanitize_for_terminal(text).replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(sanitize_for_terminal(text), expected);
        }
    }

    #[test]
    fn leaves_what_only_looks_like_a_command() {
        for text in ["::1 localhost", "::ffff:10.0.0.1", "in std::vector::at", "## notes [1]", "a[0]#[b]"] {
            assert_eq!(sanitize_for_terminal(text), text);
        }
    }

    #[test]
    fn sanitized_json_has_the_same_value() {
        let value = serde_json::json!(["##[a] ##vso[b] \\##[ \u{7f}\u{80}\u{2028}", ["##"], []]);
        let json = sanitize_json(&value.to_string());
        assert!(json.is_ascii() && !json.contains("##[") && !json.contains("##vso["), "{json}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
    }
}
