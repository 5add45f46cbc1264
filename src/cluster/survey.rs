//! A command's facts: one list of each kind that a server would watch.

use std::time::Duration;

use futures_util::future::join_all;
use kube::Client;

use super::list::{self, Scope};
use super::lookup::within;
use crate::document::Document;
use crate::facts::{Coverage, Declaration, FactId, Store, Table};

const BUDGET: Duration = Duration::from_secs(120);

/// In one namespace, or in all. What the user may not list stays unknown.
pub async fn survey(client: &Client, namespace: Option<&str>) -> Store {
    let watched = FactId::all().filter(|(_, declaration)| declaration.source.is_watched());
    let tables = watched.map(|(fact, declaration)| async move { (fact, table(client, declaration, namespace).await) });
    let mut store = Store::default();
    for (fact, table) in join_all(tables).await {
        store.replace(fact, table);
    }
    store
}

async fn table(client: &Client, declaration: &Declaration, namespace: Option<&str>) -> Table {
    let (source, mut table) = (&declaration.source, Table::default());
    let mut take = |json: &[u8]| {
        if let Ok(document) = Document::parse(json) {
            let metadata = document.root().get("metadata");
            let namespace = metadata.get("namespace").text();
            table.insert(namespace, metadata.get("name").text(), (declaration.read)(namespace, document.root()));
        }
    };
    let listed = within(BUDGET, list::each(client, source.kind, &Scope::of(source, namespace), &mut take)).await;
    table.coverage = match (listed, namespace) {
        (Err(_), _) => Coverage::Partial,
        (Ok(None), _) => Coverage::NotInstalled,
        (Ok(Some(_)), Some(namespace)) if source.kind.is_namespaced => Coverage::Namespace(namespace.to_owned()),
        (Ok(Some(_)), _) => Coverage::Everywhere,
    };
    table
}
