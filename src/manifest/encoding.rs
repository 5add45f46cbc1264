//! Bytes to text: UTF-8, unless a byte order mark says UTF-16, as PowerShell's `>` writes.

use std::borrow::Cow;

use anyhow::bail;

pub fn decode(bytes: Vec<u8>) -> anyhow::Result<String> {
    let (decoded, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // A YAML parser may take a NUL for the end of the file.
    if decoded.contains('\0') {
        bail!(
            "line {} has a NUL byte, so the file may be UTF-32 or UTF-16 with no byte order mark; save \
                 the file as UTF-8",
            line_of('\0', &decoded)
        );
    }
    if is_malformed {
        let line = line_of(char::REPLACEMENT_CHARACTER, &decoded);
        bail!("line {line} is not {}; save the file as UTF-8", encoding.name());
    }
    let text = match decoded {
        Cow::Owned(text) => text,
        // Keeping the buffer saves a copy of the file.
        Cow::Borrowed(_) => String::from_utf8(bytes)?,
    };
    if !text.contains('\u{feff}') {
        return Ok(text);
    }
    // Files that were joined together keep their byte order marks.
    Ok(text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n"))
}

fn line_of(character: char, text: &str) -> usize {
    let before = text.split(character).next().unwrap_or_default();
    before.matches('\n').count() + 1
}

/// How a text was stored, so that it can be stored in that way again.
#[derive(Clone, Copy)]
pub struct Encoding {
    /// The encoding that a byte order mark named.
    marked: Option<&'static encoding_rs::Encoding>,
}

impl Encoding {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { marked: encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding) }
    }

    /// How many bytes [`Self::encode`] makes of the text.
    pub fn size_of(self, text: &str) -> usize {
        if self.marked.is_some() { self.encode(text).len() } else { text.len() }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.marked else { return text.into() };
        let marked = format!("\u{feff}{text}");
        if encoding == encoding_rs::UTF_8 {
            return marked.into();
        }
        let to_bytes = if encoding == encoding_rs::UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        marked.encode_utf16().flat_map(to_bytes).collect()
    }
}
