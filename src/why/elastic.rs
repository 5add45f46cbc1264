//! Sets that can work without all of their pods. A pod does not show that, so this needs its stored job.

use std::collections::HashMap;

use crate::document::Document;
use crate::facts::Store;
use crate::workload::{self, Workload};

/// The fewest pods that each elastic set of the job needs, by the set's name in lower case.
pub fn minimums(store: &Store, namespace: &str, title: &str) -> HashMap<String, i64> {
    let read = || {
        let (kind, name) = title.split_once('/')?;
        let adapter = workload::kinds::find("", kind).filter(|adapter| adapter.may_be_elastic())?;
        let document = Document::parse(store.job(namespace, kind, name)?.json.as_bytes()).ok()?;
        let elastic = Workload::new(adapter, document.root()).pod_sets().filter(|set| adapter.is_elastic(*set));
        Some(elastic.map(|set| (set.name.to_lowercase(), set.pod_count())).collect())
    };
    read().unwrap_or_default()
}
