//! Bytes to text: UTF-8, and the UTF-16 that PowerShell's `>` writes.

use anyhow::{Context, bail};

pub fn decode(bytes: Vec<u8>) -> anyhow::Result<String> {
    let text = match bytes.as_slice() {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] => bail!("it is UTF-32 or not text; save it as UTF-8"),
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let line =
                error.as_bytes().iter().take(error.utf8_error().valid_up_to()).filter(|byte| **byte == b'\n').count()
                    + 1;
            anyhow::anyhow!("line {line} is not UTF-8; save the file as UTF-8")
        })?,
    };
    if !text.contains('\u{feff}') {
        return Ok(text);
    }
    // Files that were joined together keep their byte order marks.
    Ok(text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> anyhow::Result<String> {
    let (pairs, rest) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok();
    text.filter(|_| rest.is_empty()).context("it starts as UTF-16 but is broken; save it as UTF-8")
}
