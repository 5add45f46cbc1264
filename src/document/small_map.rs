//! A map that allocates nothing for the handful of names in a typical pod, and stays linear for thousands.

use std::collections::HashMap;
use std::hash::Hash;

const INLINE: usize = 12;

pub struct SmallMap<K, V> {
    first: [Option<(K, V)>; INLINE],
    rest: Option<HashMap<K, V>>,
}

pub type SmallSet<K> = SmallMap<K, ()>;

impl<K: Copy + Eq + Hash, V: Copy> SmallMap<K, V> {
    pub fn new() -> Self {
        Self { first: [None; INLINE], rest: None }
    }

    pub fn get(&self, key: K) -> Option<V> {
        let inline = self.first.iter().map_while(Option::as_ref).find(|(known, _)| *known == key);
        inline.map(|(_, value)| *value).or_else(|| self.rest.as_ref()?.get(&key).copied())
    }

    pub fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// Adds `value` unless the key is taken, in which case it returns the value already there.
    pub fn claim(&mut self, key: K, value: V) -> Option<V> {
        for slot in &mut self.first {
            match slot {
                Some((known, earlier)) if *known == key => return Some(*earlier),
                Some(_) => {}
                None => {
                    *slot = Some((key, value));
                    return None;
                }
            }
        }
        let rest = self.rest.get_or_insert_default();
        rest.get(&key).copied().or_else(|| rest.insert(key, value))
    }
}

impl<K: Copy + Eq + Hash, V: Copy> FromIterator<(K, V)> for SmallMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut map = Self::new();
        for (key, value) in pairs {
            map.claim(key, value);
        }
        map
    }
}

impl<K: Copy + Eq + Hash> SmallSet<K> {
    pub fn from_keys(keys: impl IntoIterator<Item = K>) -> Self {
        keys.into_iter().map(|key| (key, ())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_first_value_at_any_size() {
        let mut map: SmallMap<usize, usize> = (0..INLINE * 2).map(|key| (key, key)).collect();
        for key in 0..INLINE * 2 {
            assert_eq!(map.claim(key, 99), Some(key));
            assert_eq!(map.get(key), Some(key));
        }
        assert_eq!(map.get(INLINE * 2), None);
    }
}
