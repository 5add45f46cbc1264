//! Single questions to the API server.

use std::sync::{Arc, Once};

use kube::Client;
use kube::api::GetParams;

use super::Raw;
pub use super::call::{Error, unthrottled, within};
use super::list::{self, Scope};
use crate::api::KubeVersion;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::kinds::{self, Kind};
use crate::api::node::NodeHealth;
use crate::api::pod::Pod;
use crate::api::revision::Revision;
use crate::document::{Document, Field};

/// The object as JSON, or `None` if there is none.
pub async fn get(client: &Client, kind: Kind, namespace: Option<&str>, name: &str) -> Result<Option<String>, Error> {
    for kind in kind.in_each_version() {
        let ask =
            || async { Ok(client.request_text(kind.requests(namespace).get(name, &GetParams::default())?).await?) };
        match unthrottled(ask).await {
            Err(Error::Refused { code: 404, .. }) => {}
            found => return found.map(Some),
        }
    }
    Ok(None)
}

/// Keeps only what `read` takes of each object's JSON. A kind that is not installed has no objects.
async fn list_json<T>(
    client: &Client,
    kind: Kind,
    namespace: Option<&str>,
    labels: &str,
    mut read: impl FnMut(&[u8]) -> Option<T>,
) -> Result<Vec<T>, Error> {
    let scope = Scope { namespace: namespace.map(str::to_owned), labels: Some(labels.to_owned()), ..Scope::default() };
    let mut found = Vec::new();
    list::each(client, kind, &scope, &mut |json| found.extend(read(json))).await?;
    Ok(found)
}

pub async fn list_raw<T>(
    client: &Client,
    kind: Kind,
    namespace: Option<&str>,
    labels: &str,
    mut read: impl FnMut(Raw) -> Option<T>,
) -> Result<Vec<T>, Error> {
    list_json(client, kind, namespace, labels, |json| read(serde_json::from_slice(json).ok()?)).await
}

pub async fn list<T>(
    client: &Client,
    kind: Kind,
    namespace: Option<&str>,
    labels: &str,
    read: impl Fn(Field<'_>) -> Option<T>,
) -> Result<Vec<T>, Error> {
    list_json(client, kind, namespace, labels, |json| read(Document::parse(json).ok()?.root())).await
}

pub async fn pod(client: &Client, namespace: &str, name: &str) -> Result<Option<Pod>, Error> {
    let found = get(client, kinds::POD, Some(namespace), name).await?;
    Ok(found.and_then(|text| Some(Pod::read(Document::parse(text.as_bytes()).ok()?.root()))))
}

pub async fn pods(client: &Client, namespace: &str, labels: &str) -> Result<Vec<Arc<Pod>>, Error> {
    list(client, kinds::POD, Some(namespace), labels, |pod| Some(Arc::new(Pod::read(pod)))).await
}

pub async fn nodes(client: &Client) -> Result<Vec<Arc<NodeHealth>>, Error> {
    list(client, kinds::NODE, None, "", |node| Some(Arc::new(NodeHealth::read(node)))).await
}

/// The revisions of a namespace's workloads, if the job asks about them.
pub async fn revisions(client: &Client, job: &EphemeralJob) -> Result<Vec<Revision>, Error> {
    if !job.current_revision_only {
        return Ok(Vec::new());
    }
    let namespace = Some(job.namespace.as_str());
    let (replica_sets, controller_revisions, stateful_sets) = tokio::try_join!(
        list(client, kinds::REPLICA_SET, namespace, "", Revision::from_replica_set),
        list(client, kinds::CONTROLLER_REVISION, namespace, "", Revision::from_controller_revision),
        list(client, kinds::STATEFUL_SET, namespace, "", Revision::from_stateful_set),
    )?;
    Ok([replica_sets, controller_revisions, stateful_sets].concat())
}

/// The release that the API server behaves as, or `None` if jobgate does not support it.
pub async fn version(client: &Client) -> Result<Option<KubeVersion>, Error> {
    let request = hyper::Request::get("/version").body(Vec::new()).map_err(|error| Error::Other(error.to_string()))?;
    let text = client.request_text(request).await?;
    let document =
        Document::parse(text.as_bytes()).map_err(|error| Error::Other(format!("cannot read /version: {error}")))?;
    let version = match document.root().get("emulationMinor").filled() {
        Some(minor) => format!("1.{}", minor.text()).parse(),
        None => document.root().get("gitVersion").text().parse(),
    };
    static SAID: Once = Once::new();
    if let Err(error) = &version {
        SAID.call_once(|| tracing::warn!(%error, "using the rules that every supported version shares"));
    }
    Ok(version.ok())
}
