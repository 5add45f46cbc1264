//! One change to a user's manifest, as data.

use json_patch::{AddOperation, MoveOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::{Field, Path, Step};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// It may lead through maps that do not exist yet.
    pub path: Path,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Set(Value),
    /// Adds an item to the end of a list, which may not exist yet.
    Append(Value),
    Remove,
    /// Gives a field another key.
    Rename(String),
}

impl Edit {
    /// The field's parent must exist.
    pub fn set(field: Field<'_>, value: impl Into<Value>) -> Self {
        Self::set_below(field, &[], value)
    }

    pub fn set_below(field: Field<'_>, keys: &[&str], value: impl Into<Value>) -> Self {
        Self { path: below(field, keys), change: Change::Set(value.into()) }
    }

    pub fn append_below(field: Field<'_>, keys: &[&str], item: impl Into<Value>) -> Self {
        Self { path: below(field, keys), change: Change::Append(item.into()) }
    }

    /// A map or a list that would be left empty goes too.
    pub fn remove(field: Field<'_>) -> Self {
        let mut outermost = field;
        while outermost.parent().len() == 1 && outermost.path().0.len() > 1 {
            outermost = outermost.parent();
        }
        Self { path: outermost.path(), change: Change::Remove }
    }

    pub fn rename(field: Field<'_>, key: &str) -> Self {
        Self { path: field.path(), change: Change::Rename(key.to_owned()) }
    }

    /// The same edit, on a path of which only the last step may be missing from the object. `None` if there is none.
    fn rooted_in(&self, object: &Value) -> Option<Self> {
        let mut existing = object;
        for (position, step) in self.path.0.iter().enumerate() {
            let next = match step {
                Step::Key(key) => existing.as_object()?.get(key),
                Step::Index(index) => Some(existing.get(index)?),
            };
            match next.filter(|value| !value.is_null()) {
                Some(next) => existing = next,
                None => return self.creating_from(position),
            }
        }
        Some(self.clone())
    }

    fn creating_from(&self, missing: usize) -> Option<Self> {
        let mut value = match &self.change {
            Change::Set(value) => value.clone(),
            Change::Append(item) => json!([item]),
            Change::Remove | Change::Rename(_) => return None,
        };
        let (path, rest) = self.path.0.split_at_checked(missing + 1)?;
        for step in rest.iter().rev() {
            let Step::Key(key) = step else { return None };
            value = json!({key: value});
        }
        Some(Self { path: Path(path.to_vec()), change: Change::Set(value) })
    }

    /// Changes the object, and returns the JSON Patch operation that does the same.
    pub fn apply(&self, object: &mut Value) -> Option<PatchOperation> {
        let rooted = self.rooted_in(object)?;
        let path = rooted.path.pointer();
        let operation = match rooted.change {
            Change::Set(value) if object.pointer(path.as_str()).is_some() => {
                PatchOperation::Replace(ReplaceOperation { path, value })
            }
            Change::Set(value) => PatchOperation::Add(AddOperation { path, value }),
            Change::Append(value) => {
                object.pointer(path.as_str())?.as_array()?;
                PatchOperation::Add(AddOperation { path: path.with_trailing_token("-"), value })
            }
            Change::Remove => PatchOperation::Remove(RemoveOperation { path }),
            Change::Rename(key) => {
                let renamed = path.parent()?.with_trailing_token(key);
                // Moving onto a field would lose what that one holds.
                if object.pointer(renamed.as_str()).is_some() {
                    return None;
                }
                PatchOperation::Move(MoveOperation { from: path, path: renamed })
            }
        };
        json_patch::patch(object, std::slice::from_ref(&operation)).ok()?;
        Some(operation)
    }
}

fn below(field: Field<'_>, keys: &[&str]) -> Path {
    let mut path = field.path();
    path.0.extend(keys.iter().map(|key| Step::Key((*key).to_owned())));
    path
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    fn applied(mut object: Value, edit: impl Fn(Field<'_>) -> Edit) -> Option<(Value, Value)> {
        let text = object.to_string();
        let operation = edit(Document::parse(text.as_bytes()).unwrap().root()).apply(&mut object)?;
        Some((object, json!(operation)))
    }

    #[test]
    fn creates_the_maps_on_its_way() {
        let (object, operation) =
            applied(json!({"a": {}}), |root| Edit::append_below(root, &["a", "b", "c"], 1)).unwrap();
        assert_eq!(object, json!({"a": {"b": {"c": [1]}}}));
        assert_eq!(operation, json!({"op": "add", "path": "/a/b", "value": {"c": [1]}}));
    }

    #[test]
    fn leaves_no_empty_map_behind() {
        let (object, _) = applied(json!({"a": {"b": 1}, "c": 2}), |root| Edit::remove(root.get("a").get("b"))).unwrap();
        assert_eq!(object, json!({"c": 2}));
    }

    #[test]
    fn never_renames_onto_another_field() {
        assert_eq!(applied(json!({"a": 1, "b": 2}), |root| Edit::rename(root.get("a"), "b")), None);
    }
}
