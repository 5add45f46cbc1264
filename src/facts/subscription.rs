//! What one watch puts into a store, and the changes that result.

use super::{FactId, Source, Stored, TableId};
use crate::document::Field;

/// Takes an object's namespace and the object. `None` means that the table has no use for it.
pub type ReadObject = Box<dyn Fn(&str, Field<'_>) -> Option<Stored> + Send>;

/// One kind to watch, and what each table keeps of its objects.
pub struct Subscription {
    pub source: Source,
    pub tables: Vec<(TableId, ReadObject)>,
}

impl Subscription {
    pub fn new(source: Source, facts: &[FactId]) -> Self {
        let mut tables: Vec<(TableId, ReadObject)> = Vec::new();
        for (fact, declaration) in facts.iter().filter_map(|fact| Some((*fact, fact.declaration()?))) {
            let read = |namespace: &str, object: Field<'_>| {
                declaration.source.selects(object).then(|| (declaration.read)(namespace, object))
            };
            tables.push((fact.into(), Box::new(read)));
        }
        Self { source, tables }
    }
}

#[derive(Clone)]
pub enum Change {
    /// The object has come, changed or gone. `object` is its last known state.
    Object { namespace: String, object: Stored },
    /// A kind was listed afresh, so any of its objects may have changed.
    Listed,
}
