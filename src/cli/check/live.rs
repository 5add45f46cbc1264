//! `check --live`: a cluster's objects as the input.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Context;
use kube::Client;

use crate::api::KubeVersion;
use crate::check::input::Input;
use crate::cli::options::Kubectl;
use crate::cluster::kinds::{self, Kind};
use crate::cluster::lookup::{self, within};
use crate::policy::Settings;

const BUDGET: Duration = Duration::from_secs(120);

/// Returns the cluster's version.
pub async fn load(
    input: &mut Input,
    kubectl: &Kubectl,
    all_namespaces: bool,
    settings: &Settings,
) -> anyhow::Result<Option<KubeVersion>> {
    let (client, namespace) = kubectl.connect().await?;
    let scope = (!all_namespaces).then_some(namespace.as_str());
    let version = within(Duration::from_secs(15), lookup::version(&client)).await?;

    // Enforcing refuses nothing where the webhooks are not called.
    let is_wanted = |namespace: &String| !all_namespaces || !settings.excludes(namespace);
    let mut with_jobs = BTreeSet::new();
    for kind in [kinds::JOBSET, kinds::EPHEMERAL_JOB] {
        let listing = lookup::list_raw(&client, kind, scope, "", |raw| {
            let namespace = raw.metadata.namespace.clone().filter(is_wanted)?;
            let text = raw
                .parse()
                .map_err(anyhow::Error::from)
                .and_then(|object| Ok(serde_json::to_string_pretty(&object.root().to_json())?));
            Some((namespace, raw.metadata.name?, text))
        });
        for (namespace, name, text) in
            within(BUDGET, listing).await.with_context(|| format!("cannot list {}", kind.plural))?
        {
            input.add(format!("{namespace}/{}/{name}", kind.name.to_lowercase()), text);
            with_jobs.extend((kind == kinds::EPHEMERAL_JOB).then_some(namespace));
        }
    }

    for (kind, scope) in
        [(kinds::CLAIM, scope), (kinds::LOCAL_QUEUE, scope), (kinds::CLUSTER_QUEUE, None), (kinds::COHORT, None)]
    {
        background(input, &client, kind, scope).await;
    }
    for namespace in &with_jobs {
        background(input, &client, kinds::POD, Some(namespace)).await;
    }
    let crd = within(BUDGET, lookup::get(&client, kinds::CRD, None, crate::api::kueue::WORKLOAD_CRD)).await;
    input.background.extend(crd.ok().flatten().map(|json| (kinds::CRD.name, json)));
    Ok(version)
}

/// What the user may not list stays unknown.
async fn background(input: &mut Input, client: &Client, kind: Kind, namespace: Option<&str>) {
    let listing = lookup::list(client, kind, namespace, "", |object| Some((kind.name, object.to_json().to_string())));
    input.background.extend(within(BUDGET, listing).await.unwrap_or_default());
}
