//! How a kind of fact is declared.

use std::any::{Any, TypeId};
use std::sync::Arc;

use crate::api::kinds::Kind;
use crate::document::Field;

/// The little that is kept of one object.
pub trait Fact: Any + PartialEq + Send + Sync + Sized {
    const SOURCE: Source;

    fn read(object: Field<'_>) -> Self;

    /// For a fact that keeps its namespace, which a file may leave out.
    fn read_in(_namespace: &str, object: Field<'_>) -> Self {
        Self::read(object)
    }

    /// The uid of the object that it belongs to, for a fact that is found through `Facts::children`.
    fn parent_uid(&self) -> Option<&str> {
        None
    }
}

/// Where a fact comes from, which also decides the rights that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub kind: Kind,
    pub reader: Reader,
    pub feed: Feed,
    pub names: Names,
    /// Why jobgate reads it, for docs/permissions.md.
    pub why: &'static str,
    /// Whether objects of this kind among the files being checked are taken to be all that there are.
    pub is_complete_in_manifests: bool,
    /// For a kind that only `why` lists: the rules still learn from the objects that are in a dump.
    pub is_read_from_files: bool,
    /// The key under `preflight` without which a server neither reads the kind nor has the right to.
    pub switch: Option<&'static str>,
    /// Another API group that serves the same objects.
    pub other_group: Option<&'static str>,
    /// Field selectors, if only the objects that meet one of them are of use.
    pub selectors: &'static [&'static str],
}

/// Who needs a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The webhook, `check` and `why` alike.
    Rules,
    /// Only `why`. The webhook neither keeps it nor has the right to read it.
    Diagnosis,
}

/// How a server learns of the objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    Watch,
    /// The API server sends only metadata, so `read` finds nothing else.
    WatchMetadata,
    /// Too many or too large to hold, so they are listed for the request that needs them.
    ListOnRequest,
    GetOnRequest,
}

/// Which objects of the kind may be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    All,
    Only(&'static str),
    /// The one that the setting `kruiseLease` names.
    KruiseLease,
}

impl Source {
    pub const fn new(kind: Kind, feed: Feed, why: &'static str) -> Self {
        Self {
            kind,
            reader: Reader::Rules,
            feed,
            names: Names::All,
            why,
            is_complete_in_manifests: false,
            is_read_from_files: false,
            switch: None,
            other_group: None,
            selectors: &[],
        }
    }

    pub const fn for_diagnosis(kind: Kind, why: &'static str) -> Self {
        Self { reader: Reader::Diagnosis, ..Self::new(kind, Feed::ListOnRequest, why) }
    }

    pub const fn also_in_group(self, group: &'static str) -> Self {
        Self { other_group: Some(group), ..self }
    }

    pub const fn only_where(self, selectors: &'static [&'static str]) -> Self {
        Self { selectors, ..self }
    }

    pub const fn only(self, names: Names) -> Self {
        Self { names, ..self }
    }

    pub const fn complete_in_manifests(self) -> Self {
        Self { is_complete_in_manifests: true, ..self }
    }

    pub const fn also_from_files(self) -> Self {
        Self { is_read_from_files: true, ..self }
    }

    pub const fn switched_by(self, key: &'static str) -> Self {
        Self { switch: Some(key), ..self }
    }

    /// Whether the object meets one of the field selectors, for a reader that cannot send them all.
    pub fn selects(&self, object: Field<'_>) -> bool {
        let is_met =
            |selector: &&str| selector.split_once('=').is_some_and(|(key, value)| object.text_at(key) == Some(value));
        self.selectors.is_empty() || self.selectors.iter().any(is_met)
    }

    pub fn is_watched(&self) -> bool {
        matches!(self.feed, Feed::Watch | Feed::WatchMetadata)
    }
}

/// A fact of any kind.
pub type Stored = Arc<dyn StoredFact>;

/// What the store needs of a fact, whatever its type.
pub trait StoredFact: Any + Send + Sync {
    fn parent(&self) -> Option<&str>;

    fn is_same(&self, other: &dyn StoredFact) -> bool;
}

impl<T: Fact> StoredFact for T {
    fn parent(&self) -> Option<&str> {
        self.parent_uid()
    }

    fn is_same(&self, other: &dyn StoredFact) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl dyn StoredFact {
    pub fn downcast_ref<T: Any>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn downcast<T: Any + Send + Sync>(self: Arc<Self>) -> Option<Arc<T>> {
        (self as Arc<dyn Any + Send + Sync>).downcast().ok()
    }
}

/// A [`Fact`] without its type, for the code that treats every kind alike.
pub struct Declaration {
    pub source: Source,
    /// Takes the namespace and the object.
    pub read: fn(&str, Field<'_>) -> Stored,
    pub(super) type_id: TypeId,
}

impl Declaration {
    pub(super) const fn new<T: Fact>() -> Self {
        Self {
            source: T::SOURCE,
            read: |namespace, object| Arc::new(T::read_in(namespace, object)),
            type_id: TypeId::of::<T>(),
        }
    }
}
