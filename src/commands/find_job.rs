//! Looking up in a cluster which job a user means.

use std::time::Duration;

use futures_util::future::try_join_all;
use kube::Client;

use super::output;
use crate::cluster::list;
use crate::cluster::lookup::{self, Error, within};
use crate::document::Document;
use crate::workload::job_search::{JobSearch, Lookup, Ownership, SearchStep};
use crate::workload::{JobName, JobQuery};

const BUDGET: Duration = Duration::from_secs(15);

pub async fn find_job(client: &Client, namespace: &str, query: &JobQuery) -> anyhow::Result<JobName> {
    let mut search = JobSearch::new(query, Some(namespace));
    loop {
        match search.next_step()? {
            SearchStep::LookUp(objects) => {
                let lookups = try_join_all(objects.iter().map(|object| look_up(client, namespace, object))).await?;
                for (object, lookup) in objects.into_iter().zip(lookups) {
                    search.add(object, lookup);
                }
            }
            SearchStep::Done(job) => {
                if let Some((owner, reason)) = search.forbidden_owner() {
                    output::note(&format!("using {job}, because its owner {owner} cannot be read: {reason}"));
                }
                return Ok(job);
            }
        }
    }
}

async fn look_up(client: &Client, namespace: &str, object: &JobName) -> anyhow::Result<Lookup> {
    match within(BUDGET, lookup::get(client, object.kind, Some(namespace), &object.name)).await {
        Ok(Some(json)) => Ok(Lookup::Found(Ownership::read(Document::parse(json.as_bytes())?.root()))),
        Ok(None) => Ok(Lookup::Absent),
        // Rights are checked first, so a kind that is not installed is refused like one that is.
        Err(Error::Refused { code: 403, .. }) if list::is_not_served(client, object.kind).await => Ok(Lookup::Absent),
        Err(Error::Refused { code: 403, message }) => Ok(Lookup::Forbidden(message)),
        Err(error) => Err(error.into()),
    }
}
