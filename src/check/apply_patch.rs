//! Applies a patch to JSON text. Only what lies on the patch's paths is parsed, because a whole `serde_json::Value`
//! can take a hundred times the size of its text.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use json_patch::PatchOperation;
use json_patch::jsonptr::Pointer;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Serialize)]
#[serde(untagged)]
enum Part<'a> {
    Untouched(&'a RawValue),
    New(&'a Value),
    Map(BTreeMap<String, Part<'a>>),
    List(Vec<Part<'a>>),
}

/// Every path must lead through the object as it was, as those of a `Patch` do.
pub fn apply_patch(json: &str, operations: &[PatchOperation]) -> anyhow::Result<String> {
    let mut root = Part::Untouched(serde_json::from_str(json)?);
    for operation in operations {
        match operation {
            PatchOperation::Add(add) => root.change(&add.path, false, Some(&add.value))?,
            PatchOperation::Replace(replace) => root.change(&replace.path, true, Some(&replace.value))?,
            PatchOperation::Remove(remove) => root.change(&remove.path, true, None)?,
            _ => bail!("a patch may only add, replace and remove"),
        }
    }
    Ok(serde_json::to_string(&root)?)
}

impl<'a> Part<'a> {
    fn change(&mut self, path: &Pointer, removes: bool, new: Option<&'a Value>) -> anyhow::Result<()> {
        const NOWHERE: &str = "a patch names a field that is not there";
        let (step, rest) = path.split_front().context(NOWHERE)?;
        let (step, is_last) = (step.decoded(), rest.is_root());
        self.open()?;
        match self {
            Self::Map(fields) if is_last => {
                fields.remove(&*step);
                fields.extend(new.map(|new| (step.into_owned(), Part::New(new))));
            }
            Self::Map(fields) => fields.get_mut(&*step).context(NOWHERE)?.change(rest, removes, new)?,
            Self::List(items) if is_last => {
                let index: usize = step.parse()?;
                let end = index.checked_add(removes.into()).filter(|end| *end <= items.len()).context(NOWHERE)?;
                items.splice(index..end, new.map(Part::New));
            }
            Self::List(items) => items.get_mut(step.parse::<usize>()?).context(NOWHERE)?.change(rest, removes, new)?,
            Self::Untouched(_) | Self::New(_) => bail!(NOWHERE),
        }
        Ok(())
    }

    /// Parses one level.
    fn open(&mut self) -> serde_json::Result<()> {
        let Self::Untouched(raw) = *self else { return Ok(()) };
        *self = if raw.get().starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(raw.get())?;
            Self::List(items.into_iter().map(Part::Untouched).collect())
        } else {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(raw.get())?;
            Self::Map(fields.into_iter().map(|(name, value)| (name, Part::Untouched(value))).collect())
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn agrees_with_a_whole_patch() {
        let mut object = json!({"a/b": [{"c": 1}, 2, 3], "d": {"e": null, "f": [[]]}});
        let patch: json_patch::Patch = serde_json::from_value(json!([
            {"op": "add", "path": "/a~1b/0/g", "value": {"h": []}},
            {"op": "replace", "path": "/a~1b/1", "value": 4},
            {"op": "remove", "path": "/a~1b/2"},
            {"op": "add", "path": "/a~1b/0", "value": 5},
            {"op": "add", "path": "/d/e", "value": 6},
            {"op": "remove", "path": "/d/f"},
        ]))
        .unwrap();
        let patched = super::apply_patch(&object.to_string(), &patch).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&patched).unwrap(), object);
        assert!(super::apply_patch("{}", &patch).is_err());
    }
}
