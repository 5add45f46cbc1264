//! Many short texts in little memory, each found without a scan.

use crate::document::Field;

/// A sorted set of texts, in two allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PackedStrings {
    text: Box<str>,
    ends: Box<[u32]>,
}

impl PackedStrings {
    pub fn from_texts<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut texts: Vec<&str> = texts.collect();
        texts.sort_unstable();
        texts.dedup();
        Self::in_order(&texts)
    }

    fn in_order(texts: &[&str]) -> Self {
        let mut end: u32 = 0;
        let ends = texts.iter().map(|text| {
            end = end.saturating_add(text.len().try_into().unwrap_or(u32::MAX));
            end
        });
        Self { ends: ends.collect(), text: texts.concat().into() }
    }

    pub fn contains(&self, text: &str) -> bool {
        self.search(text, 1).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|index| self.at(index))
    }

    fn at(&self, index: usize) -> &str {
        let end_of = |index: usize| self.ends.get(index).map_or(0, |end| *end as usize);
        self.text.get(index.checked_sub(1).map_or(0, end_of)..end_of(index)).unwrap_or_default()
    }

    /// The position of `wanted` among every `stride`th text.
    fn search(&self, wanted: &str, stride: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.ends.len() / stride);
        while low < high {
            let middle = low.midpoint(high);
            match self.at(middle * stride).cmp(wanted) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle * stride),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

/// An object's labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(PackedStrings);

impl Labels {
    pub fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut pairs: Vec<[&str; 2]> = pairs.map(|(key, value)| [key, value]).collect();
        pairs.sort_unstable();
        Self(PackedStrings::in_order(pairs.as_flattened()))
    }

    pub fn read(labels: Field<'_>) -> Self {
        Self::from_pairs(labels.fields().map(|label| (label.key(), label.text())))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().step_by(2).zip(self.0.iter().skip(1).step_by(2))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.search(key, 2).map(|index| self.0.at(index + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_only_the_names_that_it_was_given() {
        let names = PackedStrings::from_texts(["b", "", "ab", "b", "é\n"].into_iter());
        assert_eq!(names.iter().collect::<Vec<_>>(), ["", "ab", "b", "é\n"]);
        assert!(names.iter().all(|name| names.contains(name)) && !names.contains("a"));
    }

    #[test]
    fn finds_only_the_labels_that_it_was_given() {
        let labels = Labels::from_pairs([("z", "a"), ("a", ""), ("m", "z")].into_iter());
        assert_eq!(["a", "m", "z", ""].map(|key| labels.get(key)), [Some(""), Some("z"), Some("a"), None]);
    }
}
