//! A command's facts: one list of each kind that a server would watch.

use std::time::Duration;

use futures_util::future::join_all;
use kube::Client;

use super::list::{self, Scope};
use super::lookup::within;
use crate::document::Document;
use crate::facts::{Coverage, Declaration, FactId, Store, Table};

const BUDGET: Duration = Duration::from_secs(120);

/// In these namespaces, or in all. What the user may not list stays unknown.
pub async fn survey(client: &Client, namespaces: Option<&[&str]>) -> Store {
    let watched = FactId::all().filter(|(_, declaration)| declaration.source.is_watched());
    let tables = watched.map(|(fact, declaration)| async move { (fact, table(client, declaration, namespaces).await) });
    let mut store = Store::default();
    for (fact, table) in join_all(tables).await {
        store.replace(fact, table);
    }
    store
}

async fn table(client: &Client, declaration: &Declaration, namespaces: Option<&[&str]>) -> Table {
    let mut table = Table::default();
    let Some(namespaces) = namespaces.filter(|_| declaration.source.kind.is_namespaced) else {
        table.coverage = fill(&mut table, client, declaration, None).await;
        return table;
    };
    let mut listed = Vec::new();
    for namespace in namespaces {
        match fill(&mut table, client, declaration, Some(namespace)).await {
            Coverage::Everywhere => listed.push((*namespace).to_owned()),
            Coverage::NotInstalled => return Table::not_installed(),
            _ => {}
        }
    }
    table.coverage = Coverage::Namespaces(listed);
    table
}

/// Returns how much of what was asked for it got.
async fn fill(table: &mut Table, client: &Client, declaration: &Declaration, namespace: Option<&str>) -> Coverage {
    let source = &declaration.source;
    let mut take = |json: &[u8]| {
        if let Ok(document) = Document::parse(json) {
            let metadata = document.root().get("metadata");
            let namespace = metadata.get("namespace").text();
            table.insert(namespace, metadata.get("name").text(), (declaration.read)(namespace, document.root()));
        }
    };
    match within(BUDGET, list::each(client, source.kind, &Scope::of(source, namespace), &mut take)).await {
        Err(_) => Coverage::Partial,
        Ok(None) => Coverage::NotInstalled,
        Ok(Some(_)) => Coverage::Everywhere,
    }
}
