//! Which template each document of `helm template` came from.

use std::ops::Range;

/// Where each stretch of the text starts, with the place of its template's name if it has one.
pub struct Templates(Vec<(usize, Option<Range<usize>>)>);

const LABEL: &str = "# Source: ";

impl Templates {
    pub fn find_in(text: &str) -> Self {
        let mut starts = Vec::new();
        let (mut offset, mut is_in_heading, mut has_template) = (0, true, false);
        for line in text.split_inclusive(['\n', '\r']) {
            let name = line.trim_end().strip_prefix(LABEL).filter(|name| is_in_heading && is_template(name));
            if let Some(name) = name {
                starts.push((offset, Some(offset + LABEL.len()..offset + LABEL.len() + name.len())));
                is_in_heading = false;
                has_template = true;
            } else if line.split([' ', '\t', '\n', '\r']).next() == Some("---") {
                starts.extend(has_template.then_some((offset, None)));
                is_in_heading = true;
                has_template = false;
            } else if !line.starts_with('#') && !line.trim().is_empty() {
                is_in_heading = false;
            }
            offset += line.len();
        }
        Self(starts)
    }

    pub fn at<'a>(&self, text: &'a str, offset: usize) -> Option<&'a str> {
        let after = self.0.partition_point(|(start, _)| *start <= offset);
        let (_, name) = self.0.get(after.checked_sub(1)?)?;
        text.get(name.clone()?)
    }
}

/// People also write `# Source:` above what they copied from somewhere. No file has a path of over 4 KiB.
fn is_template(name: &str) -> bool {
    name.len() <= 4096 && !name.contains("://") && name.split('/').any(|folder| folder == "templates")
}
