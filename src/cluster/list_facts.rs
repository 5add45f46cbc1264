//! A command's facts: one list of each kind that a server would watch.

use std::time::Duration;

use futures_util::future::join_all;
use kube::Client;

use super::call::{Error, within};
use super::list::{self, Scope};
use crate::document::Document;
use crate::facts::{Coverage, Declaration, FactId, Store, Table};

const BUDGET: Duration = Duration::from_secs(120);

/// In these namespaces, or in all. What the user may not list stays unknown.
pub async fn list_facts(client: &Client, namespaces: Option<&[&str]>) -> Store {
    let watched = FactId::all().filter(|(_, declaration)| declaration.source.is_watched());
    let tables = watched
        .map(|(fact, declaration)| async move { (fact, declaration, table(client, declaration, namespaces).await) });
    let mut store = Store::default();
    for (fact, declaration, (table, error)) in join_all(tables).await {
        store.replace(fact, table);
        if let Some(error) = error {
            store.mark_unread(declaration.source.kind.plural, &error.to_string());
        }
    }
    store
}

/// With the error of a list that failed.
async fn table(client: &Client, declaration: &Declaration, namespaces: Option<&[&str]>) -> (Table, Option<Error>) {
    let mut table = Table::default();
    let Some(namespaces) = namespaces.filter(|_| declaration.source.kind.is_namespaced) else {
        return match fill(&mut table, client, declaration, None).await {
            Ok(coverage) => {
                table.coverage = coverage;
                (table, None)
            }
            Err(error) => (table, Some(error)),
        };
    };
    let mut listed = Vec::new();
    let mut failure = None;
    for namespace in namespaces {
        match fill(&mut table, client, declaration, Some(namespace)).await {
            Ok(Coverage::NotInstalled) => return (Table::not_installed(), None),
            Ok(_) => listed.push((*namespace).to_owned()),
            Err(error) => failure = Some(error),
        }
    }
    table.coverage = Coverage::Namespaces(listed);
    (table, failure)
}

async fn fill(
    table: &mut Table,
    client: &Client,
    declaration: &Declaration,
    namespace: Option<&str>,
) -> Result<Coverage, Error> {
    let source = &declaration.source;
    let mut take = |json: &[u8]| {
        if let Ok(document) = Document::parse(json) {
            let metadata = document.root().get("metadata");
            let namespace = metadata.get("namespace").text();
            table.insert(namespace, metadata.get("name").text(), (declaration.read)(namespace, document.root()));
        }
    };
    let listed =
        within(BUDGET, list::each(client, source.kind, &Scope::for_source(source, namespace), &mut take)).await?;
    Ok(if listed.is_some() { Coverage::Everywhere } else { Coverage::NotInstalled })
}
