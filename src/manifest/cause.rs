//! A parser's complaint is often about the effect of a template or a tab, and on a later line.

use super::{Manifest, Span, Unreadable};

pub fn likely(manifest: &Manifest, fault: &Unreadable) -> Option<Unreadable> {
    let (text, place) = (manifest.text(), manifest.place(fault.span?));
    if text.trim_start().starts_with("{\n") {
        return None;
    }
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate().take(place.line + 1) {
        let (content, is_near) = (line.trim_start(), index + 2 >= place.line);
        let indent = line.strip_suffix(content).unwrap_or_default();
        let cause = match (line.find("{{"), indent.find('\t')) {
            _ if content.starts_with('#') || content.is_empty() => None,
            (Some(at), _) if (index + 1 == place.line || at == indent.len()) && line.contains("}}") => Some((
                at,
                2,
                "this is an unrendered template; check the output of `helm template` or your renderer instead",
            )),
            _ if content.starts_with("{%") => {
                Some((indent.len(), 2, "this is an unrendered template; check your renderer's output instead"))
            }
            _ if is_near && line.contains('\u{a0}') => {
                line.find('\u{a0}').map(|at| (at, 2, "this is a no-break space; YAML needs plain spaces"))
            }
            (_, Some(at)) if is_near => Some((at, 1, "this line is indented with a tab; YAML needs spaces")),
            _ => None,
        };
        if let Some((at, width, problem)) = cause {
            return Some(Unreadable::at(Span { start: start + at, end: start + at + width }, problem));
        }
        start += line.len();
    }
    None
}
