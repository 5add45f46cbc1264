//! The objects in the input, with lists opened up.

use std::rc::Rc;

use super::diagnostic::Diagnostic;
use crate::cli::manifest::{self, Tree};
use crate::inventory::Inventory;

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    /// Objects that are only facts, as their kind and their JSON.
    pub background: Vec<(&'static str, String)>,
}

pub struct File {
    pub name: String,
    pub text: String,
    pub objects: Vec<Object>,
    pub fault: Option<Diagnostic>,
}

pub struct Object {
    pub api_version: String,
    pub kind: String,
    pub tree: Rc<Tree>,
}

impl Object {
    pub fn is_fact(&self) -> bool {
        let group = self.api_version.split_once('/').map_or("", |(group, _)| group);
        Inventory::wants(group, &self.kind, self.tree.get("metadata").map_or("", |metadata| metadata.text("name")))
    }

    pub fn namespace(&self) -> Option<&str> {
        self.tree.get("metadata").map(|metadata| metadata.text("namespace")).filter(|namespace| !namespace.is_empty())
    }
}

impl Input {
    pub fn add(&mut self, name: String, text: anyhow::Result<String>) {
        let (text, fault) = match text {
            Ok(text) => (text, None),
            Err(error) => (
                String::new(),
                Some(manifest::Unreadable { place: None, problem: format!("cannot be read: {error:#}") }),
            ),
        };
        let (documents, syntax_fault) = manifest::documents(&text);
        let mut objects = Vec::new();
        documents.iter().for_each(|document| flatten(document, "", "", &mut objects));
        let fault = fault
            .or(syntax_fault)
            .map(|fault| Diagnostic { message: fault.problem, ..Diagnostic::at(&name, &text, fault.place) });
        self.files.push(File { name, text, objects, fault });
    }
}

/// The items of a `PodList` take their kind from it.
fn flatten(tree: &Rc<Tree>, list_version: &str, item_kind: &str, objects: &mut Vec<Object>) {
    // A capital letter is a slip to report, not a reason to skip the object.
    let either =
        |key: &str, slip: &str| Some(tree.text(key)).filter(|text| !text.is_empty()).unwrap_or(tree.text(slip));
    let (api_version, kind) = match either("kind", "Kind") {
        "" if !item_kind.is_empty() => (list_version, item_kind),
        kind => (either("apiVersion", "ApiVersion"), kind),
    };
    match (kind.strip_suffix("List").zip(tree.get("items")), tree.items()) {
        (Some((kind, items)), _) => {
            items.items().unwrap_or_default().iter().for_each(|item| flatten(item, api_version, kind, objects))
        }
        (_, Some(items)) => {
            items.iter().filter(|item| item.get("metadata").is_some()).for_each(|item| flatten(item, "", "", objects))
        }
        _ => objects.push(Object { api_version: api_version.to_owned(), kind: kind.to_owned(), tree: Rc::clone(tree) }),
    }
}
