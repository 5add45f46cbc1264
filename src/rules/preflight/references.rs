//! The objects that the pods name.

use std::collections::BTreeSet;

use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::facts::claim::Claim;
use crate::facts::priority_class::PriorityClass;
use crate::facts::runtime_class::RuntimeClass;
use crate::facts::service_account::ServiceAccount;
use crate::facts::storage_class::StorageClass;
use crate::facts::{Fact, Facts};
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::{CompletedPod, Workload};

rules! {
    /// The ServiceAccount, PriorityClass, RuntimeClass, claims and StorageClasses that the pods name exist. No pod starts until they
    /// do.
    JOBSET_MISSING_REFERENCE: "jobset/missing-reference", Warn, needs Cluster, in Pod {
        given: "[{kind: PersistentVolumeClaim, metadata: {name: data-demo}}]",
        fails: "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
        at: "claimName",
        passes: "volumes: [{name: data, persistentVolumeClaim: {claimName: data-demo}}]",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, pods: &[CompletedPod<'_>], facts: &Facts<'_>) {
    let check = check.under(&JOBSET_MISSING_REFERENCE);
    if check.is_off() {
        return;
    }
    let own_claims: BTreeSet<String> =
        workload.claim_templates().map(|template| workload.claim_name(template)).collect();
    let mut references = References { check, facts, seen: SmallSet::new() };
    for template in workload.claim_templates() {
        if facts.get::<Claim>(check.namespace(), &workload.claim_name(template)).present().is_none() {
            references.storage_class(template.get("spec"));
        }
    }
    for set in pods.iter().filter(|pod| !pod.repeats).map(|pod| pod.set) {
        for source in set.pod.get("volumes").each("ephemeral") {
            references.storage_class(source.get("volumeClaimTemplate").get("spec"));
        }
        references.require::<ServiceAccount>(pod_spec::service_account(set.pod));
        references.require::<PriorityClass>(set.pod.get("priorityClassName"));
        references.require::<RuntimeClass>(set.pod.get("runtimeClassName"));
        for source in set.pod.get("volumes").each("persistentVolumeClaim") {
            let name = source.get("claimName");
            if !own_claims.contains(name.text()) {
                references.require::<Claim>(name);
            }
        }
    }
}

struct References<'a, 'f> {
    check: Check<'a>,
    facts: &'a Facts<'f>,
    /// By kind and name, so that each object is reported once.
    seen: SmallSet<(&'static str, &'a str)>,
}

impl<'a> References<'a, '_> {
    /// A claim that picks its volume needs no class to make one.
    fn storage_class(&mut self, claim: Field<'a>) {
        if claim.get("volumeName").is_empty() && !claim.get("selector").exists() {
            let certain = self.check;
            self.check = certain.warning("unless a PersistentVolume of that class is free");
            self.require::<StorageClass>(claim.get("storageClassName"));
            self.check = certain;
        }
    }

    fn require<T: Fact>(&mut self, field: Field<'a>) {
        let (kind, name) = (T::SOURCE.kind.name, field.text());
        if name.is_empty() || self.seen.claim((kind, name), ()).is_some() {
            return;
        }
        if self.facts.require::<T>(self.check.namespace(), name).is_absent() {
            let problem = format_args!("the {kind} {} does not exist, so no pod will start", Quoted(name));
            self.check.fail(field, problem, "create it, or correct the name");
        }
    }
}
