//! The objects in a document, with lists opened up.

use super::tree::Tree;
use super::{Span, Unreadable};
use crate::document::Path;
use crate::text::words::Quoted;

pub struct Object<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub(super) tree: Tree<'a>,
}

impl<'a> Object<'a> {
    /// A field of the metadata, such as `name`. Empty if there is no such string.
    pub fn metadata(&self, field: &str) -> &'a str {
        self.tree.get("metadata").map_or("", |metadata| metadata.text_of(field))
    }

    /// Empty if there is no such string.
    pub fn annotation(&self, key: &str) -> &'a str {
        let annotations = self.tree.get("metadata").and_then(|metadata| metadata.get("annotations"));
        annotations.map_or("", |annotations| annotations.text_of(key))
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.tree)
    }

    /// The same, with the kind that an item takes from its list.
    pub fn to_json_with_its_kind(&self) -> serde_json::Result<String> {
        if self.tree.get("kind").is_some() {
            return self.to_json();
        }
        let mut object = serde_json::to_value(self.tree)?;
        json_patch::merge(&mut object, &serde_json::json!({"apiVersion": self.api_version, "kind": self.kind}));
        Ok(object.to_string())
    }

    /// Whether it has `Kind` or `ApiVersion` in place of the real key.
    pub fn has_a_capitalized_key(&self) -> bool {
        let has_only = |slip: &str, key: &str| self.tree.get(slip).is_some() && self.tree.get(key).is_none();
        has_only("Kind", "kind") || has_only("ApiVersion", "apiVersion")
    }

    pub fn span(&self) -> Span {
        self.tree.span()
    }

    /// Where a field's value is written, or its key. This walks the maps and lists on the way to it.
    pub fn locate(&self, path: &Path, at_key: bool) -> Span {
        self.tree.locate(path, at_key).span()
    }

    /// The same place, and the string that is there, if any.
    pub fn written(&self, path: &Path, at_key: bool) -> (Span, &'a str) {
        let found = self.tree.locate(path, at_key);
        (found.span(), found.text())
    }

    /// Visits each key that its map already has: its path, where it was before, and where it is now.
    pub fn for_each_duplicate_key(&self, mut visit: impl FnMut(&Path, Span, Span)) {
        self.tree.for_each_repeat(&mut Path::default(), &mut visit);
    }
}

/// The items of a `PodList` take their kind from it.
pub fn flatten<'a>(
    line_at: &dyn Fn(Span) -> usize,
    tree: Tree<'a>,
    list_version: &'a str,
    item_kind: &'a str,
    visit: &mut impl FnMut(Result<Object<'a>, Unreadable>),
) {
    // A capital letter is a slip to report, not a reason to skip the object.
    let either = |key: &str, slip: &str| match tree.text_of(key) {
        "" => tree.text_of(slip),
        text => text,
    };
    let (api_version, kind) = match either("kind", "Kind") {
        "" if !item_kind.is_empty() => (list_version, item_kind),
        kind => (either("apiVersion", "ApiVersion"), kind),
    };
    if let Some(fault) = run_together(line_at, tree, kind) {
        visit(Err(fault));
    } else if let Some((kind, items)) = kind.strip_suffix("List").zip(tree.get("items")) {
        items.items().for_each(|item| flatten(line_at, item, api_version, kind, visit));
    } else if tree.is_list() {
        let objects = tree.items().filter(|item| item.get("metadata").is_some());
        objects.for_each(|item| flatten(line_at, item, "", "", visit));
    } else {
        visit(Ok(Object { api_version, kind, tree }));
    }
}

/// Most duplicate keys lose a value. These lose a whole object, which no warning about the other one would show.
fn run_together(line_at: &dyn Fn(Span) -> usize, tree: Tree<'_>, kind: &str) -> Option<Unreadable> {
    let repeated = |name: &str| {
        let mut keys = tree.written_keys().filter(|key| key.text() == name);
        keys.next().zip(keys.next())
    };
    let (first, second) = repeated("apiVersion")
        .or_else(|| repeated("kind").filter(|(first, _)| first.value().text() != kind))
        .or_else(|| repeated("items").filter(|_| kind.ends_with("List")))?;
    let (name, line) = (Quoted(second.text()), line_at(first.span()));
    let problem = format!(
        "duplicate key {name}, also on line {line}, so kubectl would lose an object; put a line of --- between two objects"
    );
    Some(Unreadable::at(second.span(), problem))
}
