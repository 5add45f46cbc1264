//! Where a kind's requests go.

use kube::core::{ApiResource, DynamicObject, Resource};

use crate::api::kinds::Kind;

impl Kind {
    pub fn resource(self) -> ApiResource {
        ApiResource {
            group: self.group.to_owned(),
            version: self.version.to_owned(),
            api_version: self.api_version(),
            kind: self.name.to_owned(),
            plural: self.plural.to_owned(),
        }
    }

    /// Builds requests for this kind, in one namespace or across the cluster.
    pub fn requests(self, namespace: Option<&str>) -> kube::core::Request {
        kube::core::Request::new(DynamicObject::url_path(&self.resource(), namespace.filter(|_| self.is_namespaced)))
    }
}
