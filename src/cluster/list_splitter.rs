//! Cutting a list's JSON into its items as it arrives, so that a page of large objects is never held whole.

/// Follows only brackets and strings. Whether the pieces are valid JSON is for their parser to say.
#[derive(Default)]
pub struct ListSplitter {
    /// The list without its items.
    envelope: Vec<u8>,
    /// As much of the current item as has arrived.
    item: Vec<u8>,
    depth: usize,
    is_in_items: bool,
    is_in_string: bool,
    is_escaped: bool,
}

/// The depth just inside `{"items": [`.
const ITEMS: usize = 2;

impl ListSplitter {
    /// Calls `take` with each item that ends in this chunk.
    pub fn feed(&mut self, chunk: &[u8], take: &mut impl FnMut(&[u8])) {
        // Where the part of the current item that is in this chunk starts.
        let mut start = 0;
        for (position, &byte) in chunk.iter().enumerate() {
            let (was_in_item, was_in_items) = (self.depth > ITEMS && self.is_in_items, self.is_in_items);
            self.follow(byte);
            let is_in_item = self.depth > ITEMS && self.is_in_items;
            if is_in_item && !was_in_item {
                start = position;
            } else if was_in_item && !is_in_item {
                self.item.extend_from_slice(chunk.get(start..=position).unwrap_or_default());
                take(&self.item);
                self.item.clear();
            } else if !(was_in_items && self.is_in_items) {
                self.envelope.push(byte);
            }
        }
        if self.depth > ITEMS && self.is_in_items {
            self.item.extend_from_slice(chunk.get(start..).unwrap_or_default());
        }
    }

    #[inline]
    fn follow(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.is_in_string,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => {}
            b'{' | b'[' => {
                self.depth += 1;
                self.is_in_items |= self.depth == ITEMS && byte == b'[';
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.is_in_items &= self.depth >= ITEMS;
            }
            _ => {}
        }
    }

    /// The list, with no items.
    pub fn finish(self) -> Vec<u8> {
        self.envelope
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_same_items_wherever_the_chunks_end() {
        let items = [r#"{"a":["}\"]\\",{}]}"#, "{}", r#"{"b":"[{"}"#];
        let list = format!(r#"{{"kind":"[","items":[{}],"metadata":{{"a":{{"b":[]}}}}}}"#, items.join(", "));
        for size in 1..=list.len() {
            let (mut splitter, mut found) = (ListSplitter::default(), Vec::new());
            for chunk in list.as_bytes().chunks(size) {
                splitter.feed(chunk, &mut |item| found.push(String::from_utf8(item.to_vec()).unwrap()));
            }
            assert_eq!(found, items);
            assert_eq!(splitter.finish(), br#"{"kind":"[","items":[],"metadata":{"a":{"b":[]}}}"#);
        }
    }
}
