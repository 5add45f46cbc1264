//! Answering from files instead of a cluster.

use anyhow::{anyhow, bail, ensure};

use super::answer::Answer;
use super::context::Context;
use super::dump_search::find_job;
use super::reads;
use crate::api::kinds::Kind;
use crate::api::{Timestamp, group_of, kinds, timestamp};
use crate::check::file::File;
use crate::check::input::Input;
use crate::document::{Document, Field};
use crate::facts::batch_job::BatchJob;
use crate::facts::job_pod::JobPod;
use crate::facts::snapshot_record::SnapshotRecord;
use crate::facts::{FactId, Facts, LookUpMode, Reader, Store, facts_from};
use crate::manifest::{Object, Unreadable};
use crate::policy::Settings;
use crate::workload::{self, JobName, JobQuery, explainable_kinds, progress};

/// "Now" is the newest time in the files.
pub fn answer_from_dumps(
    input: &Input,
    namespace: Option<&str>,
    query: Option<&JobQuery>,
    settings: &Settings,
) -> anyhow::Result<Answer> {
    let home = input.home_namespace();
    let found = query.map(|query| find_job(input, namespace, query)).transpose();
    let job = found.as_ref().ok().and_then(Option::as_ref).map(|found| &found.job);
    let mut dump = Dump { store: input.facts(home), home, job, newest: None, is_a_snapshot: false };
    for file in &input.dumps {
        dump.add_file(file)?;
    }
    // A file that cannot be read is the better explanation of a job that is not found.
    let found = found.as_ref().map_err(|error| anyhow!("{error}"))?.as_ref();
    let namespace = found.map_or(namespace, |found| found.namespace.as_deref());
    ensure!(
        job.is_some() || dump.store.jobs().next().is_some(),
        "the files hold no JobSet or other job; `jobgate snapshot NAME` saves one"
    );
    dump.note_missing_children();
    let now = dump.newest.unwrap_or(Timestamp::UNIX_EPOCH);
    let mut context = Context::new(&dump.store, settings, input.kubernetes(), now);
    context.clock.is_exact = dump.is_a_snapshot;
    Answer::new(&context, namespace, job)
}

struct Dump<'a> {
    store: Store,
    home: &'a str,
    /// The one that is asked about.
    job: Option<&'a JobName>,
    /// The newest time in any object.
    newest: Option<Timestamp>,
    /// A snapshot says when it was taken.
    is_a_snapshot: bool,
}

impl Dump<'_> {
    fn add_file(&mut self, file: &File) -> anyhow::Result<()> {
        let mut faults = Vec::new();
        file.manifest.for_each_object(|object| match object {
            Ok(object) => {
                if let Err(error) = self.add_object(&object) {
                    faults.push(Unreadable { span: Some(object.span()), problem: error.to_string() });
                }
            }
            Err(fault) => faults.push(fault),
        });
        if let Some(Unreadable { span, problem }) = faults.first().or(file.fault.as_ref()) {
            let line = span.map(|span| format!(":{}", file.manifest.place(span).line)).unwrap_or_default();
            bail!("{}{line}: {problem}", file.name);
        }
        Ok(())
    }

    fn add_object(&mut self, object: &Object<'_>) -> anyhow::Result<()> {
        if SnapshotRecord::is_one(object.api_version, object.kind) {
            self.newest = self.newest.max(object.metadata("creationTimestamp").parse().ok());
            self.is_a_snapshot = true;
        }
        let group = group_of(object.api_version);
        let job_kind = explainable_kinds().find(|kind| kind.name == object.kind && kind.group == group);
        let mut link_kinds = workload::kinds::ALL.iter().flat_map(|adapter| adapter.child_kinds());
        let link_kind = link_kinds.find(|kind| kind.name == object.kind && kind.group == group);
        let facts = facts_from(Reader::Diagnosis, object.api_version, object.kind, object.metadata("name"));
        let facts: Vec<FactId> = facts.map(|(fact, _)| fact).collect();
        if facts.is_empty() && job_kind.is_none() && link_kind.is_none() {
            return Ok(());
        }
        let json = object.to_json()?;
        let document = Document::parse(json.as_bytes())?;
        self.newest = self.newest.max(newest_time_in(document.root()));
        for fact in facts {
            self.store.read_into(fact, document.root(), self.home);
        }
        if let Some(kind) = link_kind {
            self.store.add_link(*kind, document.root(), self.home);
        }
        let is_named =
            |kind: &Kind| self.job.is_some_and(|job| job.kind == *kind && job.name == object.metadata("name"));
        if let Some(kind) = job_kind.filter(|kind| is_named(kind) || reads::is_listed(*kind, document.root())) {
            self.store.add_job(kind, document.root(), self.home);
        }
        Ok(())
    }

    /// A dump does not say which kinds were asked for. One was left out if the dump has none of it, and an owner counts some.
    fn note_missing_children(&mut self) {
        let facts = Facts::new(&self.store, LookUpMode::Nobody, None, Timestamp::UNIX_EPOCH);
        let lacks_jobs = facts.everywhere::<BatchJob>().next().is_none() && self.has_an_active_set(true);
        let lacks_pods = facts.everywhere::<JobPod>().next().is_none()
            && (facts.everywhere::<BatchJob>().any(|(_, job)| job.active_pods > 0)
                || self.has_an_active_set(false)
                || self.has_an_open_run());
        if lacks_jobs {
            self.store.mark_unread(kinds::JOB.plural, "the files have none, although a job counts some");
        }
        if lacks_pods {
            self.store.mark_unread(kinds::POD.plural, "the files have none, although a job counts some");
        }
    }

    fn has_an_open_run(&self) -> bool {
        self.store.jobs().filter(|(_, job)| job.kind == kinds::EPHEMERAL_JOB).any(|(_, job)| {
            let Ok(document) = Document::parse(job.json.as_bytes()) else { return false };
            ["running", "waiting"].iter().any(|count| document.root().get("status").get(count).int() > Some(0))
        })
    }

    fn has_an_active_set(&self, of_jobs: bool) -> bool {
        let facts = Facts::new(&self.store, LookUpMode::Nobody, None, Timestamp::UNIX_EPOCH);
        self.store.jobs().any(|(namespace, job)| {
            let Some(kind) = workload::kinds::find("", job.kind.name) else { return false };
            let Ok(document) = Document::parse(job.json.as_bytes()) else { return false };
            workload::expand(kind, document.root(), namespace, &facts).with_workload(|workload| {
                let sets = progress::by_set(workload);
                sets.iter().any(|set| set.set.job_spec.is_some() == of_jobs && set.replicas.active > 0)
            })
        })
    }
}

/// The latest thing that the object says has happened.
fn newest_time_in(object: Field<'_>) -> Option<Timestamp> {
    let status = object.get("status");
    let of_object = [
        object.get("metadata").get("creationTimestamp"),
        object.get("lastTimestamp"),
        object.get("eventTime"),
        object.get("series").get("lastObservedTime"),
    ];
    let conditions = status.get("conditions").items();
    let changes =
        conditions.flat_map(|condition| [condition.get("lastTransitionTime"), condition.get("lastHeartbeatTime")]);
    let states = status.get("containerStatuses").each("state").flat_map(Field::fields);
    let runs = states.flat_map(|state| [state.get("startedAt"), state.get("finishedAt")]);
    of_object.into_iter().chain(changes).chain(runs).filter_map(timestamp).max()
}
