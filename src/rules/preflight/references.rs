//! The objects that the pods name.

use std::collections::BTreeSet;
use std::fmt;

use crate::api::pod_spec;
use crate::api::providers::SECRETS_STORE_DRIVER;
use crate::document::{Edit, Field, SmallSet};
use crate::facts::claim::{Claim, class_to_provision};
use crate::facts::config_map::ConfigMap;
use crate::facts::device_claim::{DeviceClaim, DeviceClaimTemplate};
use crate::facts::device_class::DeviceClass;
use crate::facts::priority_class::PriorityClass;
use crate::facts::runtime_class::RuntimeClass;
use crate::facts::secret::Secret;
use crate::facts::service_account::ServiceAccount;
use crate::facts::storage_class::StorageClass;
use crate::facts::workload_priority_class::WorkloadPriorityClass;
use crate::facts::{Fact, Facts};
use crate::finding::{Fix, Stage};
use crate::policy::disclosure;
use crate::rules::{Check, Details, not_judged};
use crate::text::spelling::{is_only_near_miss, is_typo, misspelt};
use crate::text::words::{Quoted, some_of};
use crate::workload::{ClaimedDevices, DefaultedPod, OwnClaim, PodSet, Workload, claimed_devices};

/// A controller puts these in every namespace.
const ALWAYS_THERE: [(&str, &str); 3] =
    [("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"), ("ConfigMap", "openshift-service-ca.crt")];
const UNLESS_A_VOLUME_IS_FREE: &str = "unless a PersistentVolume of that class is free";

rules! {
    /// The ServiceAccount, PriorityClass, RuntimeClass, claims for volumes and devices, their classes, ConfigMaps,
    /// Secrets and keys that the pods need exist. No pod starts until they do.
    JOBSET_MISSING_REFERENCE: "jobset/missing-reference", Warn, needs Cluster, blocks Startup by Reference, in Pod {
        given: "[{kind: PersistentVolumeClaim, metadata: {name: data-demo}}]",
        fails: "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
        at: "claimName",
        passes: "volumes: [{name: data, persistentVolumeClaim: {claimName: data-demo}}]",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, pods: &[DefaultedPod<'_>], facts: &Facts<'_>) {
    let check = check.under(&JOBSET_MISSING_REFERENCE);
    if check.is_off() {
        return;
    }
    let own_claims: BTreeSet<String> = workload.claims().into_iter().map(|claim| claim.name).collect();
    // A StatefulSet drops a volume that has the name of a claim template.
    let replaced = SmallSet::from_keys(workload.kind.claim_volumes(workload));
    let mut references = References { check, facts, set: None, seen: SmallSet::new() };
    for OwnClaim { name, template, .. } in workload.claims() {
        let made = facts.get::<Claim>(check.namespace(), &name).present();
        if made.is_none_or(|claim| claim.awaited_class.is_some()) {
            references.storage_class(template.get("spec"));
        }
    }
    for set in pods.iter().filter(|pod| !pod.repeats).map(|pod| pod.set) {
        references.set = Some(set);
        for source in set.pod.get("volumes").each("ephemeral") {
            references.storage_class(source.get("volumeClaimTemplate").get("spec"));
        }
        references.require::<ServiceAccount>(pod_spec::service_account(set.pod));
        references.require::<PriorityClass>(set.pod.get("priorityClassName"));
        references.require::<RuntimeClass>(set.pod.get("runtimeClassName"));
        // The scheduler waits for every claim, mounted or not.
        for volume in set.pod.get("volumes").items().filter(|volume| !replaced.contains(volume.get("name").text())) {
            let name = volume.get("persistentVolumeClaim").get("claimName");
            if !own_claims.contains(name.text()) {
                references.claim(name);
            }
        }
        for entry in set.pod.get("resourceClaims").items() {
            references.require::<DeviceClaim>(entry.get("resourceClaimName"));
            references.require::<DeviceClaimTemplate>(entry.get("resourceClaimTemplateName"));
        }
        claimed_devices(set, check.namespace(), facts).into_iter().for_each(|claim| references.device_classes(claim));
        // An imagePullSecret is not among these: without it the kubelet still tries to pull.
        pod_spec::containers(set.pod).for_each(|container| references.environment(container));
        // The kubelet skips a volume that no container mounts.
        let mounted = SmallSet::from_keys(pod_spec::mounted_volumes(set.pod));
        for volume in set.pod.get("volumes").items() {
            if mounted.contains(volume.get("name").text()) {
                references.volume(volume);
            }
        }
    }
    if facts.has_skipped_look_ups() {
        let problem = "the job names too many objects that seem to be missing, so jobgate did not check them all";
        not_judged::report(check, workload.sets_field(), problem, "run `jobgate check --live` to see them all");
    }
}

/// Each kind is looked for at another moment of a pod's life.
fn about<'a>(kind: &'static str, name: &'a str) -> Details<'a> {
    let stage = match kind {
        "ServiceAccount" | "PriorityClass" | "RuntimeClass" => Stage::Creation,
        "PersistentVolumeClaim" | "StorageClass" | "ResourceClaim" | "ResourceClaimTemplate" | "DeviceClass" => {
            Stage::Scheduling
        }
        _ => Stage::Startup,
    };
    Details { stage: Some(stage), object: Some((kind, name)) }
}

fn near_miss<'k>(fix: Fix, field: Field<'_>, meant: Option<&str>, known: impl Iterator<Item = &'k str>) -> Fix {
    let Some(meant) = meant else { return fix };
    fix.with_near_miss([Edit::set(field, meant)], is_only_near_miss(field.text(), meant, known))
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Variable,
    File,
}

/// A ConfigMap or a Secret.
trait Keyed: Fact {
    /// Whoever applies a job may have no right to read the object.
    const MAY_LIST_KEYS: bool;

    fn keys(&self, used_as: Use) -> impl Iterator<Item = &str>;
    fn has(&self, key: &str, used_as: Use) -> bool;
}

impl Keyed for ConfigMap {
    const MAY_LIST_KEYS: bool = true;

    fn keys(&self, used_as: Use) -> impl Iterator<Item = &str> {
        self.text_keys.iter().chain(self.binary_keys.iter().filter(move |_| used_as == Use::File))
    }

    fn has(&self, key: &str, used_as: Use) -> bool {
        self.is_promised || self.text_keys.contains(key) || (used_as == Use::File && self.binary_keys.contains(key))
    }
}

impl Keyed for Secret {
    const MAY_LIST_KEYS: bool = false;

    fn keys(&self, _: Use) -> impl Iterator<Item = &str> {
        self.keys.iter()
    }

    fn has(&self, key: &str, _: Use) -> bool {
        self.is_promised || self.keys.contains(key)
    }
}

struct References<'a, 'f> {
    check: Check<'a>,
    facts: &'a Facts<'f>,
    /// The set whose pods are being read.
    set: Option<PodSet<'a>>,
    /// What is missing, by kind, name and key, so that each is reported once.
    seen: SmallSet<(&'static str, &'a str, &'a str)>,
}

impl<'a, 'f> References<'a, 'f> {
    fn environment(&mut self, container: Field<'a>) {
        for from in container.get("env").each("valueFrom").filter(|from| from.exists()) {
            self.variable::<ConfigMap>(from.get("configMapKeyRef"));
            self.variable::<Secret>(from.get("secretKeyRef"));
        }
        for from in container.get("envFrom").items() {
            self.unless_optional::<ConfigMap>(from.get("configMapRef").get("name"));
            self.unless_optional::<Secret>(from.get("secretRef").get("name"));
        }
    }

    fn volume(&mut self, volume: Field<'a>) {
        self.files::<ConfigMap>(volume.get("configMap").get("name"));
        self.files::<Secret>(volume.get("secret").get("secretName"));
        for source in volume.get("projected").get("sources").items() {
            self.files::<ConfigMap>(source.get("configMap").get("name"));
            self.files::<Secret>(source.get("secret").get("name"));
        }
        self.require::<Secret>(volume.get("csi").get("nodePublishSecretRef").get("name"));
        self.require::<Secret>(volume.get("azureFile").get("secretName"));
        self.require::<Secret>(volume.get("flexVolume").get("secretRef").get("name"));
        let iscsi = volume.get("iscsi");
        if iscsi.get("chapAuthDiscovery").is_true() || iscsi.get("chapAuthSession").is_true() {
            self.require::<Secret>(iscsi.get("secretRef").get("name"));
        }
    }

    fn variable<T: Keyed>(&mut self, source: Field<'a>) {
        if let Some(object) = self.unless_optional::<T>(source.get("name")) {
            self.key(object, source.get("name").text(), source.get("key"), Use::Variable);
        }
    }

    fn files<T: Keyed>(&mut self, name: Field<'a>) {
        if let Some(object) = self.unless_optional::<T>(name) {
            for key in name.parent().get("items").each("key") {
                self.key(object, name.text(), key, Use::File);
            }
        }
    }

    /// `optional`, beside the name, excuses the object and its keys alike.
    fn unless_optional<T: Fact>(&mut self, name: Field<'a>) -> Option<&'f T> {
        if name.is_empty() || name.parent().get("optional").is_true() { None } else { self.require(name) }
    }

    fn key<T: Keyed>(&mut self, last_seen: &T, name: &'a str, field: Field<'a>, used_as: Use) {
        let (kind, key) = (T::SOURCE.kind.name, field.text());
        if key.is_empty() || last_seen.has(key, used_as) {
            return;
        }
        let Some(object) = self.facts.confirm::<T>(self.check.namespace(), name).present() else { return };
        if object.has(key, used_as) || self.seen.claim((kind, name, key), ()).is_some() {
            return;
        }
        let fix = fmt::from_fn(|f| match misspelt(key, object.keys(used_as)) {
            _ if object.has(key, Use::File) => f.write_str("a variable cannot read binaryData, so move it to data"),
            Some(meant) => write!(f, "did you mean {}?", Quoted(meant)),
            None if !T::MAY_LIST_KEYS => f.write_str("add the key, or correct its name"),
            None if object.keys(used_as).next().is_none() => f.write_str("add the key"),
            None => write!(f, "add the key, or use one that it has: {}", some_of(object.keys(used_as))),
        });
        let problem = format_args!("the {kind} {} has no key {}, so no pod will start", Quoted(name), Quoted(key));
        let fix = || near_miss(Fix::advice(fix), field, misspelt(key, object.keys(used_as)), object.keys(used_as));
        self.check.about(key).fail_with(about(kind, name), field, problem, fix);
    }

    fn claim(&mut self, field: Field<'a>) {
        let (facts, namespace, name) = (self.facts, self.check.namespace(), field.text());
        let missing_class = |claim: &'f Claim| {
            claim.awaited_class.as_deref().filter(|class| facts.require::<StorageClass>("", class).is_absent())
        };
        if self.require::<Claim>(field).and_then(missing_class).is_some()
            && let Some(class) = facts.confirm(namespace, name).present().and_then(missing_class)
            && self.seen.claim((Claim::SOURCE.kind.name, name, ""), ()).is_none()
        {
            let (name, class) = (Quoted(name), Quoted(class));
            let problem = format_args!("the claim {name} waits for the StorageClass {class}, which does not exist");
            let fix = "create that class, or use a new claim with a class that exists";
            let is_pending =
                facts.get::<Claim>(namespace, field.text()).present().is_some_and(|claim| claim.is_pending);
            let check = if is_pending {
                self.check.warning(UNLESS_A_VOLUME_IS_FREE)
            } else {
                self.check.note(UNLESS_A_VOLUME_IS_FREE)
            };
            check.fail_with(about(Claim::SOURCE.kind.name, field.text()), field, problem, || Fix::advice(fix));
        }
    }

    /// The scheduler needs the class of every choice, even of one that it would not take.
    fn device_classes(&mut self, claim: ClaimedDevices<'_>) {
        let (facts, kind) = (self.facts, DeviceClass::SOURCE.kind.name);
        let mut classes = claim.requests.choices().map(|choice| choice.class.as_str());
        let Some(class) = classes.find(|class| facts.require::<DeviceClass>("", class).is_absent()) else { return };
        let fix = fmt::from_fn(|f| match disclosure::name_meant::<DeviceClass>(class, "", facts) {
            Some(meant) => write!(f, "use a claim whose deviceClassName is right; did you mean {}?", Quoted(meant)),
            None => f.write_str("use a claim with another class, or ask an admin to install the driver for it"),
        });
        let (name, quoted) = (Quoted(claim.at.text()), Quoted(class));
        let problem = format_args!("{name} asks for the {kind} {quoted}, which does not exist, so no pod will start");
        self.check.fail_with(about(kind, class), claim.at, problem, || Fix::advice(fix));
    }

    fn storage_class(&mut self, claim: Field<'a>) {
        if let Some(class) = class_to_provision(claim) {
            self.require_for::<StorageClass>(self.check.warning(UNLESS_A_VOLUME_IS_FREE), class);
        }
    }

    fn require<T: Fact>(&mut self, field: Field<'a>) -> Option<&'f T> {
        self.require_for(self.check, field)
    }

    fn require_for<T: Fact>(&mut self, check: Check<'_>, field: Field<'a>) -> Option<&'f T> {
        let (facts, kind, name) = (self.facts, T::SOURCE.kind.name, field.text());
        if name.is_empty() || ALWAYS_THERE.contains(&(kind, name)) {
            return None;
        }
        let answer = facts.require::<T>(check.namespace(), name);
        if answer.is_absent() && self.seen.claim((kind, name, ""), ()).is_none() {
            let fix = || match disclosure::name_meant::<T>(name, check.namespace(), facts) {
                _ if let Some(fix) = self.as_kueues_priority(field) => fix,
                Some(meant) => {
                    let fix = Fix::from(format!("create it, or did you mean {}?", Quoted(meant)));
                    near_miss(fix, field, Some(meant), facts.some::<T>(check.namespace()).map(|(other, _)| other))
                }
                None => "create it, or correct the name".into(),
            };
            let problem = format_args!("the {kind} {} does not exist, so no pod will start", Quoted(name));
            let check = self.possible_maker::<T>(field).map_or(check, |unless| check.note(unless));
            check.fail_with(about(kind, name), field, problem, fix);
        }
        answer.present()
    }

    /// Kueue has priority classes of its own, which a job names in a label.
    fn as_kueues_priority(&self, field: Field<'_>) -> Option<Fix> {
        const LABEL: &str = "kueue.x-k8s.io/priority-class";
        let metadata = self.set.filter(|_| field.key() == "priorityClassName")?.workload.queued_metadata();
        self.facts.known_named::<WorkloadPriorityClass>("", field.text())?;
        let edits = [Edit::remove(field), Edit::set_below(metadata, &["labels", LABEL], field.text())];
        Some(
            Fix::from(format!("it is one of Kueue's priority classes, so name it in the job's label {LABEL}"))
                .with_edits(edits),
        )
    }

    /// What in the job itself may create the object before these pods need it.
    fn possible_maker<T: Fact>(&self, name: Field<'_>) -> Option<&'static str> {
        let (set, kind) = (self.set?, T::SOURCE.kind.name);
        let mut drivers = set.pod.get("volumes").each("csi").map(|source| source.get("driver").text());
        let is_for_a_driver = name.parent().key() == "nodePublishSecretRef";
        let maker = if kind == "Secret" && !is_for_a_driver && drivers.any(|driver| driver == SECRETS_STORE_DRIVER) {
            "unless the secrets store's CSI driver creates it"
        } else if T::SOURCE.kind.is_namespaced && !set.dependencies().is_empty() {
            "unless an earlier Job creates it"
        } else {
            return None;
        };
        let is_a_slip = self.facts.some::<T>(self.check.namespace()).any(|(known, _)| is_typo(name.text(), known));
        (!is_a_slip).then_some(maker)
    }
}
