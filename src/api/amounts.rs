//! A stored list of resources, such as a node's allocatable.

use super::Quantity;
use crate::document::Field;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Amounts(Box<[(Box<str>, Quantity)]>);

impl Amounts {
    pub fn read(list: Field<'_>) -> Self {
        list.fields().filter_map(|entry| Some((entry.key(), Quantity::read_resource(entry)?))).collect()
    }

    pub fn get(&self, resource: &str) -> Option<Quantity> {
        let position = self.0.binary_search_by(|(name, _)| (**name).cmp(resource)).ok()?;
        self.0.get(position).map(|(_, amount)| *amount)
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> + Clone {
        self.0.iter().map(|(resource, amount)| (&**resource, *amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> FromIterator<(&'a str, Quantity)> for Amounts {
    fn from_iter<I: IntoIterator<Item = (&'a str, Quantity)>>(entries: I) -> Self {
        let mut entries: Box<[(Box<str>, Quantity)]> =
            entries.into_iter().map(|(name, amount)| (name.into(), amount)).collect();
        entries.sort();
        Self(entries)
    }
}
