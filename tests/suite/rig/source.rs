//! The library's own source as tokens, without comments and test code, for tests of how it is written.

use std::path::Path;

#[derive(Debug)]
pub struct Token {
    /// A word, `::`, `=>`, one other sign, or a string with its quotes.
    pub text: String,
    pub line: usize,
}

impl Token {
    /// What is between the quotes, if this is a string.
    pub fn string(&self) -> Option<&str> {
        self.text.strip_prefix('"')?.strip_suffix('"')
    }
}

pub struct Source {
    pub file: String,
    pub tokens: Vec<Token>,
}

/// Every file of a top-level module. A file that only a `#[cfg(test)]` line declares is left out.
pub fn module(name: &str) -> Vec<Source> {
    let mut sources = Vec::new();
    read_module(&format!("src/{name}"), &mut sources);
    sources
}

fn read_module(stem: &str, sources: &mut Vec<Source>) {
    let flat = format!("{stem}.rs");
    let file = if Path::exists(&super::path(&flat)) { flat } else { format!("{stem}/mod.rs") };
    let tokens = tokens(&super::read(&file));
    for child in declared_modules(&tokens) {
        read_module(&format!("{stem}/{}", child.text), sources);
    }
    sources.push(Source { file, tokens });
}

/// The names in `mod NAME;` lines, in order.
pub fn declared_modules(tokens: &[Token]) -> Vec<&Token> {
    tokens.windows(3).filter(|three| three[0].text == "mod" && three[2].text == ";").map(|three| &three[1]).collect()
}

pub fn starts_with(tokens: &[Token], texts: &[&str]) -> bool {
    tokens.iter().take(texts.len()).map(|token| token.text.as_str()).eq(texts.iter().copied())
}

/// The tokens between the bracket that `tokens` starts with and its partner, each with its depth from 0.
pub fn inside(tokens: &[Token]) -> Vec<(usize, &Token)> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for token in &tokens[1..] {
        if matches!(token.text.as_str(), ")" | "]" | "}") {
            if depth == 0 {
                break;
            }
            depth -= 1;
        }
        found.push((depth, token));
        if matches!(token.text.as_str(), "(" | "[" | "{") {
            depth += 1;
        }
    }
    found
}

pub fn tokens(code: &str) -> Vec<Token> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), code, 1);
    while !rest.is_empty() {
        let (text, after) = rest.split_at(token_length(rest));
        if !text.trim().is_empty() && !text.starts_with("//") && !text.starts_with("/*") {
            tokens.push(Token { text: text.to_owned(), line });
        }
        line += text.matches('\n').count();
        rest = after;
    }
    const FOR_TESTS: [&str; 7] = ["#", "[", "cfg", "(", "test", ")", "]"];
    while let Some(start) = (0..tokens.len()).find(|start| starts_with(&tokens[*start..], &FOR_TESTS)) {
        let item = start + FOR_TESTS.len();
        tokens.drain(start..item + item_length(&tokens[item..]));
    }
    tokens
}

/// An item ends with its first block or semicolon, and a field with the block around it.
fn item_length(tokens: &[Token]) -> usize {
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        match token.text.as_str() {
            ";" => return at + 1,
            "}" => return at,
            "{" => return at + inside(&tokens[at..]).len() + 2,
            "(" | "[" => at += inside(&tokens[at..]).len() + 2,
            _ => at += 1,
        }
    }
    tokens.len()
}

fn token_length(code: &str) -> usize {
    let through = |from: usize, end: &str| code[from..].find(end).map_or(code.len(), |at| from + at + end.len());
    let word = code.find(|sign: char| !sign.is_alphanumeric() && sign != '_').unwrap_or(code.len());
    let first = code.chars().next().unwrap();
    if matches!(&code[..word], "r" | "br") && code[word..].trim_start_matches('#').starts_with('"') {
        let body = through(word, "\"");
        return through(body, &format!("\"{}", &code[word..body - 1]));
    }
    match first {
        _ if word > 0 => word,
        '/' if code.starts_with("//") => through(2, "\n"),
        '/' if code.starts_with("/*") => through(2, "*/"),
        ':' | '=' if code.starts_with("::") || code.starts_with("=>") => 2,
        '\'' if code.starts_with("'\\") => through(3, "'"),
        '\'' if code.chars().nth(2) == Some('\'') => through(1, "'"),
        '"' => {
            let mut at = 1;
            while code.as_bytes()[at] != b'"' {
                at += if code.as_bytes()[at] == b'\\' { 2 } else { 1 };
            }
            at + 1
        }
        _ => first.len_utf8(),
    }
}
