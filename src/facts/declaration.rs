//! How a kind of fact is declared.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::ALL;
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
}

/// Where a fact comes from, which also decides the rights that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub kind: Kind,
    pub feed: Feed,
    pub names: Names,
    /// Why jobgate reads it, for docs/permissions.md.
    pub why: &'static str,
    /// Whether objects of this kind among the files being checked are taken to be all that there are.
    pub is_complete_in_manifests: bool,
    /// The key under `preflight` without which a server neither reads the kind nor has the right to.
    pub switch: Option<&'static str>,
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
        Self { kind, feed, names: Names::All, why, is_complete_in_manifests: false, switch: None }
    }

    pub const fn only(self, names: Names) -> Self {
        Self { names, ..self }
    }

    pub const fn complete_in_manifests(self) -> Self {
        Self { is_complete_in_manifests: true, ..self }
    }

    pub const fn switched_by(self, key: &'static str) -> Self {
        Self { switch: Some(key), ..self }
    }

    pub fn is_watched(&self) -> bool {
        matches!(self.feed, Feed::Watch | Feed::WatchMetadata)
    }
}

/// A fact of any kind.
pub type Stored = Arc<dyn Any + Send + Sync>;

/// A [`Fact`] without its type, for the code that treats every kind alike.
pub struct Declaration {
    pub source: Source,
    /// Takes the namespace and the object.
    pub read: fn(&str, Field<'_>) -> Stored,
    pub(super) is_same: fn(&Stored, &Stored) -> bool,
    type_id: TypeId,
}

impl Declaration {
    pub(super) const fn of<T: Fact>() -> Self {
        Self {
            source: T::SOURCE,
            read: |namespace, object| Arc::new(T::read_in(namespace, object)),
            is_same: |one, other| one.downcast_ref::<T>() == other.downcast_ref::<T>(),
            type_id: TypeId::of::<T>(),
        }
    }
}

/// A position in [`ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(pub(super) usize);

impl FactId {
    pub fn all() -> impl Iterator<Item = (Self, &'static Declaration)> {
        ALL.iter().enumerate().map(|(position, declaration)| (Self(position), declaration))
    }

    /// A type that was left out of [`ALL`] gets an id that no store has, and so is always unknown.
    pub(super) fn of<T: Fact>() -> Self {
        let position = ALL.iter().position(|declaration| declaration.type_id == TypeId::of::<T>());
        debug_assert!(position.is_some(), "{} is missing from facts::ALL", T::SOURCE.kind.name);
        Self(position.unwrap_or(ALL.len()))
    }

    pub fn declaration(self) -> Option<&'static Declaration> {
        ALL.get(self.0)
    }
}
