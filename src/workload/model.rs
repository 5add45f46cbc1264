//! A job, its sets of pods, and what an adapter says about them.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::draft::{ExpansionDraft, ExpansionFailure};
use super::networking::{HostNames, OperatorNetworking};
use super::properties::{
    Count, DedicatedNodes, Dependency, Exclusive, Label, Lifecycle, NameLimit, OwnClaim, VariablePosition,
};
use crate::api::kinds::Kind;
use crate::api::{Labels, Selector, controller, kueue};
use crate::document::Field;
use crate::facts::Facts;
use crate::text::words::clipped;

/// All that jobgate knows of one kind of job. The defaults suit a kind whose controller adds nothing.
pub trait WorkloadKind: Sync {
    fn api(&self) -> Kind;

    /// The field that holds all of the pod sets, and at which a fault of all of them together is reported.
    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a>;

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>>;

    /// A copy of the job with what its operator adds to the pods. The other methods are then asked about that copy.
    fn expand(
        &self,
        _written: Workload<'_>,
        _namespace: &str,
        _facts: &Facts<'_>,
    ) -> Result<Option<ExpansionDraft>, ExpansionFailure> {
        Ok(None)
    }

    fn lifecycle(&self, _workload: Workload<'_>) -> Lifecycle {
        Lifecycle::default()
    }

    /// What its status says of each set, in the order of the sets.
    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts>;

    /// The label on its pods whose value is the job's name, if its controller adds one.
    fn name_label(&self) -> Option<&'static str> {
        None
    }

    /// The name of the set, in any case, that a Job or a pod with these labels is of. `None` if the labels do not say.
    fn set_name<'l>(&self, _labels: &'l Labels) -> Option<&'l str> {
        None
    }

    /// The kinds that stand between such a job and its pods.
    fn child_kinds(&self) -> &'static [Kind] {
        &[]
    }

    /// A LabelSelector for its pods.
    fn pod_selector(&self, workload: Workload<'_>) -> Option<Value> {
        match self.name_label() {
            Some(key) => Some(json!({"matchLabels": {key: workload.name()}})),
            None => workload.spec.get("selector").present().map(Field::to_json),
        }
    }

    /// False for a kind that only creates other jobs, and so has no state to explain.
    fn runs_pods(&self) -> bool {
        true
    }

    /// Whether it gets nowhere until all of its pods run.
    fn is_gang(&self, _workload: Workload<'_>) -> bool {
        true
    }

    /// The value of `managedBy` that stands for its usual controller.
    fn usual_controller(&self) -> &'static str {
        ""
    }

    /// Whether a job of this kind can have an elastic set.
    fn may_be_elastic(&self) -> bool {
        false
    }

    /// Whether the set may have more pods than its count, which is then the fewest that it can work with.
    fn is_elastic(&self, _set: PodSet<'_>) -> bool {
        false
    }

    /// How many of the set's pods Kueue needs quota for at once.
    fn queued_count(&self, set: PodSet<'_>) -> i64 {
        set.fewest_admitted()
    }

    /// A container that the operator adds, and that Kueue does not count.
    fn container_unseen_by_kueue(&self) -> Option<&'static str> {
        None
    }

    /// The names of the volumes that its controller adds, as claims, to the pods.
    fn claim_volumes<'a>(&self, workload: Workload<'a>) -> Vec<&'a str> {
        workload.claims().iter().map(|claim| claim.template.get("metadata").get("name").text()).collect()
    }

    /// The name, of those that its controller derives from the job's, that is nearest to being too long.
    fn name_limit(&self, _workload: Workload<'_>) -> Option<NameLimit> {
        None
    }

    /// Whether a StatefulSet or a ReplicaSet runs its pods. Those refuse a pod that may end.
    fn keeps_pods_running(&self) -> bool {
        false
    }

    /// Where in `env` its operator puts a variable of this name, if it may add one.
    fn added_variable(&self, _name: &str) -> Option<VariablePosition> {
        None
    }

    /// Whether its operator joins the container's command and arguments into one line, and gives that to a shell.
    fn joins_command(&self, _set: PodSet<'_>, _container: Field<'_>) -> bool {
        false
    }

    /// What messages call one replica of a set.
    fn replica_noun(&self) -> &'static str {
        "Job"
    }

    /// Under exclusive placement, another set that has one pod in each of this set's domains.
    fn leader_set<'a>(&self, _set: PodSet<'a>) -> Option<PodSet<'a>> {
        None
    }

    /// The metadata and the spec of what Kueue would queue.
    fn queued_object<'a>(&self, workload: Workload<'a>) -> (Field<'a>, Field<'a>) {
        (workload.metadata, workload.spec)
    }

    /// The labels that Kueue would see on it.
    fn queued_labels<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        self.queued_object(workload).0.get("labels")
    }

    /// The fewest pods of the set that Kueue may admit.
    fn fewest_admitted(&self, set: PodSet<'_>) -> i64 {
        set.pod_count()
    }

    /// A label that a controller puts on the set's pods, over whatever the template says.
    fn added_label<'a>(&self, _set: PodSet<'a>, _key: &str) -> Option<Label<'a>> {
        None
    }

    fn exclusive<'a>(&self, _set: PodSet<'a>) -> Exclusive<'a> {
        Exclusive::No
    }

    /// Under [`Exclusive::ByNodeSelector`], the marks of the nodes that the set's last replica selects.
    fn dedicated_nodes(&self, _set: PodSet<'_>, _namespace: &str) -> Option<DedicatedNodes> {
        None
    }

    /// The fields that set how many pods run, as advice names them after "lower".
    fn count_fields(&self) -> &'static str {
        "both parallelism and completions"
    }

    /// The field that starts one set after another, if the kind has one.
    fn start_order_field(&self) -> Option<&'static str> {
        None
    }

    /// The job's own fields that name a pod which the set would not have with so many replicas of this size.
    fn fields_naming_lost_pods(&self, _set: PodSet<'_>, _replicas: i64, _replica_size: i64) -> Vec<&'static str> {
        Vec::new()
    }

    /// False if the job can succeed before all of its sets have run.
    fn needs_every_set(&self, _workload: Workload<'_>) -> bool {
        true
    }

    /// What must happen before the set's pods are created.
    fn dependencies<'a>(&self, _set: PodSet<'a>) -> Vec<Dependency<'a>> {
        Vec::new()
    }

    /// The claims that its controller creates for the pods.
    fn claims<'a>(&self, _workload: Workload<'a>) -> Vec<OwnClaim<'a>> {
        Vec::new()
    }

    /// The field that decides whether its controller creates a Service to give each pod a DNS name, if it does.
    fn headless_service<'a>(&self, _workload: Workload<'a>) -> Option<Field<'a>> {
        None
    }

    /// The DNS names of the set's pods, if they can be told from the manifest.
    fn host_names<'a>(&self, _set: PodSet<'a>) -> Option<HostNames<'a>> {
        None
    }

    fn networking(&self) -> OperatorNetworking {
        OperatorNetworking::default()
    }

    /// The fewest nodes that its operator tells torchrun to wait for.
    fn awaited_nodes<'a>(&self, _workload: Workload<'a>) -> Option<Count<'a>> {
        None
    }

    /// The field that says how many processes its operator has each pod start.
    fn processes_per_node<'a>(&self, _workload: Workload<'a>) -> Option<Field<'a>> {
        None
    }

    /// The longest name of a replica of the set.
    fn last_replica_name(&self, set: PodSet<'_>) -> String {
        set.workload.name().into_owned()
    }

    /// The set's first Job as its controller would send it, for a kind that runs its pods through Jobs.
    fn first_job(&self, _set: PodSet<'_>, _namespace: &str) -> Option<Value> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub kind: &'static dyn WorkloadKind,
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
}

/// Pods that are made from one template. They come in `replicas` of `replica_size` pods each.
#[derive(Clone, Copy)]
pub struct PodSet<'a> {
    pub workload: Workload<'a>,
    /// The field that declares the set, such as a replicatedJob.
    pub origin: Field<'a>,
    pub name: &'a str,
    pub replicas: Count<'a>,
    /// How many pods one replica runs at once.
    pub replica_size: Count<'a>,
    /// The spec of the batch Job that runs each replica, if the kind uses Jobs.
    pub job_spec: Option<Field<'a>>,
    /// Each pod of a replica has an index.
    pub is_indexed: bool,
    pub restart_policy: &'a str,
    pub pod_metadata: Field<'a>,
    /// The pod's spec.
    pub pod: Field<'a>,
}

/// How many of a set's replicas are in each state, by the job's own status.
#[derive(Clone, Copy, Default)]
pub struct ReportedCounts {
    pub active: i64,
    pub ready: i64,
    pub succeeded: i64,
}

impl ReportedCounts {
    /// From a status that counts pods and not replicas.
    pub fn from_pods(set: PodSet<'_>, [active, ready, succeeded]: [Field<'_>; 3]) -> Self {
        let whole_replicas = |pods: Field<'_>| pods.int().unwrap_or(0).max(0) / set.replica_size.value.max(1);
        let has_any = i64::from(active.int() > Some(0));
        Self {
            active: whole_replicas(active).max(has_any),
            ready: whole_replicas(ready),
            succeeded: whole_replicas(succeeded),
        }
    }
}

impl<'a> Workload<'a> {
    pub fn new(kind: &'static dyn WorkloadKind, object: Field<'a>) -> Self {
        Self { kind, metadata: object.get("metadata"), spec: object.get("spec") }
    }

    /// For the adapters and a kind's own rules. Other code asks what the job does, not what it is.
    pub fn is_kind(self, kind: Kind) -> bool {
        self.kind.api() == kind
    }

    /// A CRD stores it and a controller copies its templates, so the API server never sees them as they were written.
    pub fn is_custom_resource(self) -> bool {
        self.kind.api().group.contains('.')
    }

    /// Whether an API server has stored it. One that is being admitted has a uid, and no version yet.
    pub fn is_stored(self) -> bool {
        !self.metadata.get("resourceVersion").is_empty() || !self.status().is_empty()
    }

    pub fn status(self) -> Field<'a> {
        self.metadata.parent().get("status")
    }

    pub fn pod_sets(self) -> std::vec::IntoIter<PodSet<'a>> {
        self.kind.pod_sets(self).into_iter()
    }

    pub fn sets_field(self) -> Field<'a> {
        self.kind.sets_field(self)
    }

    /// `metadata.name`, or `generateName` if that is what gives the name.
    pub fn name_field(self) -> Field<'a> {
        let name = self.metadata.get("name");
        name.filled().or(self.metadata.get("generateName").filled()).unwrap_or(name)
    }

    /// The name, or one of the length that the API server will generate. It begins many other names, so one that is
    /// far too long is cut.
    pub fn name(self) -> Cow<'a, str> {
        let field = self.name_field();
        match field.key() {
            "generateName" => format!("{:.58}xxxxx", field.text()).into(),
            _ => clipped(field.text(), 300).into(),
        }
    }

    /// `Kind/name`.
    pub fn title(self) -> String {
        format!("{}/{}", self.kind.api().name, self.name())
    }

    pub fn lifecycle(self) -> Lifecycle {
        self.kind.lifecycle(self)
    }

    pub fn is_gang(self) -> bool {
        self.kind.is_gang(self)
    }

    pub fn queued_metadata(self) -> Field<'a> {
        self.kind.queued_object(self).0
    }

    pub fn queued_spec(self) -> Field<'a> {
        self.kind.queued_object(self).1
    }

    /// Whether what Kueue would queue is a batch Job, which has annotations of its own.
    pub fn queues_a_batch_job(self) -> bool {
        !self.is_custom_resource() && self.pod_sets().any(|set| set.job_spec.is_some())
    }

    /// A label of what Kueue would queue.
    pub fn queued_label(self, key: &'a str) -> Field<'a> {
        let label = self.kind.queued_labels(self).get(key);
        label.present().unwrap_or(self.queued_metadata().get("labels").get(key))
    }

    /// The label that puts it in a queue.
    pub fn queue_label(self) -> Field<'a> {
        self.queued_label(kueue::QUEUE_LABEL)
    }

    /// Whether it belongs to one of the kinds that make jobs and that Kueue queues as a whole.
    pub fn is_queued_by_its_owner(self) -> bool {
        controller(self.metadata).is_some_and(kueue::queues_such_an_owner)
    }

    pub fn suspend_field(self) -> Field<'a> {
        self.queued_spec().get("suspend")
    }

    pub fn is_suspended(self) -> bool {
        self.suspend_field().is_true()
    }

    pub fn manager_field(self) -> Field<'a> {
        self.queued_spec().get("managedBy")
    }

    /// Whether another controller, such as MultiKueue, runs it. Its pods are then not in this cluster.
    pub fn runs_elsewhere(self) -> bool {
        let usual = self.kind.usual_controller();
        self.manager_field().text_or(usual) != usual
    }

    pub fn pod_selector(self) -> Option<Value> {
        self.kind.pod_selector(self)
    }

    pub fn claims(self) -> Vec<OwnClaim<'a>> {
        self.kind.claims(self)
    }

    pub fn headless_service(self) -> Option<Field<'a>> {
        self.kind.headless_service(self)
    }
}

impl<'a> PodSet<'a> {
    /// One pod, which its controller creates straight from the template.
    pub fn from_template(workload: Workload<'a>, origin: Field<'a>, name: &'a str, template: Field<'a>) -> Self {
        let pod = template.get("spec");
        Self {
            workload,
            origin,
            name,
            replicas: Count::one(origin),
            replica_size: Count::one(origin),
            job_spec: None,
            is_indexed: false,
            restart_policy: pod.get("restartPolicy").text_or("Always"),
            pod_metadata: template.get("metadata"),
            pod,
        }
    }

    /// How many pods all its replicas run at once.
    pub fn pod_count(self) -> i64 {
        self.replicas.value.max(0).saturating_mul(self.replica_size.value)
    }

    pub fn fewest_admitted(self) -> i64 {
        self.workload.kind.fewest_admitted(self)
    }

    pub fn queued_count(self) -> i64 {
        self.workload.kind.queued_count(self)
    }

    /// Whether it is certain that all of its pods are wanted at once.
    pub fn runs_as_one(self) -> bool {
        self.workload.is_gang() && self.fewest_admitted() == self.pod_count()
    }

    /// A label of its pods, once the controllers have added theirs.
    pub fn label(self, key: &str) -> Label<'a> {
        let written = || self.pod_metadata.get("labels").text_at(key).map_or(Label::Absent, Label::Is);
        self.workload.kind.added_label(self, key).unwrap_or_else(written)
    }

    /// `None` if that depends on a value that the manifest does not show.
    pub fn is_selected_by(self, selector: &Selector) -> Option<bool> {
        let mut is_certain = true;
        for requirement in selector.requirements() {
            let is_met = match self.label(&requirement.key) {
                Label::Absent => Some(requirement.is_met_by(None)),
                Label::Is(value) => Some(requirement.is_met_by(Some(value))),
                Label::OfTheSet | Label::OfEachJob | Label::OfEachPod => requirement.is_met_by_any_value(),
            };
            if is_met == Some(false) {
                return is_met;
            }
            is_certain &= is_met.is_some();
        }
        is_certain.then_some(true)
    }

    pub fn exclusive(self) -> Exclusive<'a> {
        self.workload.kind.exclusive(self)
    }

    pub fn dependencies(self) -> Vec<Dependency<'a>> {
        self.workload.kind.dependencies(self)
    }

    pub fn last_replica_name(self) -> String {
        self.workload.kind.last_replica_name(self)
    }

    pub fn first_job(self, namespace: &str) -> Option<Value> {
        self.workload.kind.first_job(self, namespace)
    }

    /// The metadata of the Job that runs each replica, if there is one.
    pub fn job_metadata(self) -> Option<Field<'a>> {
        self.job_spec.map(|spec| spec.parent().get("metadata"))
    }

    /// Whether the API server's validation sees this list. A controller drops an empty one.
    pub fn sends(self, list: Field<'_>) -> bool {
        list.exists() && !(list.is_empty() && self.workload.is_custom_resource())
    }

    /// Whether its pod's spec and annotations are the other's, to the letter.
    pub fn has_the_pod_of(self, other: Self) -> bool {
        self.pod.is_identical_to(other.pod)
            && self.pod_metadata.get("annotations").is_identical_to(other.pod_metadata.get("annotations"))
    }

    /// Whether its pods are the other's in all but the values of their labels.
    pub fn has_pods_like(self, other: Self) -> bool {
        let label_keys = |set: Self| set.pod_metadata.get("labels").fields().map(Field::key);
        let has_manual_selector = |set: Self| set.job_spec.is_some_and(|job| job.get("manualSelector").is_true());
        self.has_the_pod_of(other)
            && label_keys(self).eq(label_keys(other))
            && self.is_indexed == other.is_indexed
            && has_manual_selector(self) == has_manual_selector(other)
    }
}
