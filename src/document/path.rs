//! The place of a field in the user's manifest.

use std::fmt;

use json_patch::jsonptr::PointerBuf;

use crate::text::words::Plain;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

/// Fields whose keys are the user's own, which Kubernetes prints in brackets.
const MAPS: [&str; 7] = ["labels", "annotations", "matchLabels", "nodeSelector", "limits", "requests", "overhead"];

impl Path {
    /// Goes on through these keys, which dots separate.
    pub fn join(&self, keys: &str) -> Self {
        Self(self.0.iter().cloned().chain(keys.split('.').map(|key| Step::Key(key.to_owned()))).collect())
    }

    pub fn with_step(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(super) fn pointer(&self) -> PointerBuf {
        let mut pointer = PointerBuf::new();
        for step in &self.0 {
            match step {
                Step::Key(key) => pointer.push_back(key),
                Step::Index(index) => pointer.push_back(*index),
            }
        }
        pointer
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut in_map = false;
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if in_map || key.is_empty() || !key.bytes().all(|b| b.is_ascii_alphanumeric()) => {
                    write!(f, "[{}]", Plain(key))?;
                }
                Step::Key(key) if position == 0 => write!(f, "{}", Plain(key))?,
                Step::Key(key) => write!(f, ".{}", Plain(key))?,
            }
            in_map = matches!(step, Step::Key(key) if MAPS.contains(&key.as_str()));
        }
        Ok(())
    }
}
