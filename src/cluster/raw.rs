//! An object kept as the text that the API server sent. A typed watch stalls for every namespace on one
//! object that it cannot decode; this one decodes only the name.

use std::borrow::Cow;

use kube::core::{ApiResource, DynamicResourceScope, ObjectMeta, Resource};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use crate::document::{Document, ParseError};

#[derive(Clone, Debug)]
pub struct Raw {
    /// Only the name, namespace, uid and resourceVersion.
    pub metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl Raw {
    /// Decodes the fields that `T` has, however broken the others are.
    pub fn decode<T: de::DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.json.get())
    }

    pub fn json(&self) -> &[u8] {
        self.json.get().as_bytes()
    }

    pub fn parse(&self) -> Result<Document<'_>, ParseError> {
        Document::parse(self.json.get().as_bytes())
    }
}

#[derive(Deserialize)]
struct Named {
    metadata: Identity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Named { metadata: Identity { name, namespace, uid, resource_version } } =
            serde_json::from_str(json.get()).map_err(de::Error::custom)?;
        Ok(Self { metadata: ObjectMeta { name, namespace, uid, resource_version, ..ObjectMeta::default() }, json })
    }
}

impl Resource for Raw {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
