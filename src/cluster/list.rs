//! Listing a kind one object at a time.

use std::time::Duration;

use futures_util::AsyncBufReadExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::Client;
use kube::api::ListParams;
use serde::Deserialize;

use super::call::{Error, unthrottled, within};
use super::list_splitter::ListSplitter;
use crate::api::kinds::Kind;
use crate::facts::{Feed, Names, Source};

const PAGE_SIZE: u32 = 500;
const LONG_PAGE_SIZE: u32 = 10_000;
/// The API server itself gives up on a list after a minute.
const PAGE_TIME: Duration = Duration::from_secs(65);
const DISCOVERY_TIME: Duration = Duration::from_secs(5);

/// Which objects of a kind.
#[derive(Clone, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub only_metadata: bool,
    /// For a person who is waiting, and would rather have a few long answers.
    pub has_long_pages: bool,
}

impl Scope {
    /// What a fact's declaration asks for.
    pub fn for_source(source: &Source, namespace: Option<&str>) -> Self {
        Self {
            namespace: namespace.map(str::to_owned),
            labels: None,
            fields: if let Names::Only(name) = source.names { Some(format!("metadata.name={name}")) } else { None },
            only_metadata: source.feed == Feed::WatchMetadata,
            has_long_pages: false,
        }
    }
}

/// Where a listing ended, which is where a watch starts.
pub struct Listed {
    /// In the version that the cluster serves.
    pub kind: Kind,
    pub resource_version: String,
}

/// Calls `take` with each object's JSON. `None` if the cluster serves no version of the kind.
pub async fn each(
    client: &Client,
    kind: Kind,
    scope: &Scope,
    take: &mut impl FnMut(&[u8]),
) -> Result<Option<Listed>, Error> {
    for kind in kind.in_each_version() {
        match pages(client, kind, scope, take).await {
            Err(Error::Refused { code: 404, .. }) => {}
            // Rights are checked first, so a kind that is not installed is refused like one that is.
            Err(Error::Refused { code: 403, .. }) if is_not_served(client, kind).await => {}
            listed => return listed.map(Some),
        }
    }
    Ok(None)
}

/// Every user may ask which APIs there are.
pub async fn is_not_served(client: &Client, kind: Kind) -> bool {
    if kind.group.is_empty() {
        return false;
    }
    match within(DISCOVERY_TIME, client.list_api_group_resources(&kind.api_version())).await {
        Ok(served) => served.resources.iter().all(|resource| resource.name != kind.plural),
        Err(error) => error.code() == Some(404),
    }
}

async fn pages(client: &Client, kind: Kind, scope: &Scope, take: &mut impl FnMut(&[u8])) -> Result<Listed, Error> {
    let mut params = ListParams::default().limit(if scope.has_long_pages { LONG_PAGE_SIZE } else { PAGE_SIZE });
    params.label_selector.clone_from(&scope.labels);
    params.field_selector.clone_from(&scope.fields);
    let requests = kind.requests(scope.namespace.as_deref());
    loop {
        let request = || if scope.only_metadata { requests.list_metadata(&params) } else { requests.list(&params) };
        let end = within(PAGE_TIME, page(client, request, take)).await?;
        params.continue_token = end.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(Listed { kind, resource_version: end.resource_version.unwrap_or_default() });
        }
    }
}

async fn page(
    client: &Client,
    request: impl Fn() -> Result<hyper::Request<Vec<u8>>, kube::core::request::Error>,
    take: &mut impl FnMut(&[u8]),
) -> Result<ListMeta, Error> {
    #[derive(Deserialize)]
    struct Envelope {
        metadata: ListMeta,
    }
    let broken = |error: &dyn std::error::Error| Error::Other(format!("the API server's list is incomplete: {error}"));
    let body = unthrottled(|| async { Ok(client.request_stream(request()?).await?) }).await?;
    let (mut body, mut splitter) = (std::pin::pin!(body), ListSplitter::default());
    loop {
        let chunk = body.fill_buf().await.map_err(|error| broken(&error))?;
        if chunk.is_empty() {
            break;
        }
        splitter.feed(chunk, take);
        let length = chunk.len();
        body.consume_unpin(length);
    }
    let envelope: Envelope = serde_json::from_slice(&splitter.finish()).map_err(|error| broken(&error))?;
    Ok(envelope.metadata)
}
