//! From what a user typed to one job: a name alone finds its kind, and a pod finds the object that its user made.
//!
//! It reads nothing itself. It says which objects it needs next, and the caller finds them in a cluster or in files.

use anyhow::bail;

use super::job_name::{JobName, JobQuery, explainable_kinds, in_namespace};
use super::kinds::find_in_group;
use crate::api::kinds::{self, Kind};
use crate::api::{controller, group_of};
use crate::document::Field;
use crate::text::format::OBJECT_NAME;
use crate::text::words::{Quoted, alternatives};

/// More than any operator nests. Owner references can form a cycle.
const MAX_OWNERS: usize = 8;

/// An object's place among its owners.
#[derive(Clone)]
pub struct Ownership {
    uid: String,
    /// Its controller with that object's uid, if it is of a kind that can lead to a job.
    owner: Option<(JobName, String)>,
}

pub enum Lookup {
    Found(Ownership),
    Absent,
    /// With the API server's message.
    Forbidden(String),
}

pub enum SearchStep {
    LookUp(Vec<JobName>),
    Done(JobName),
}

pub struct JobSearch<'a> {
    query: &'a JobQuery,
    namespace: Option<&'a str>,
    lookups: Vec<(JobName, Lookup)>,
}

/// Every kind that a search may ask for.
pub fn searched_kinds() -> impl Iterator<Item = Kind> {
    explainable_kinds().chain([kinds::REPLICA_SET])
}

impl Ownership {
    pub fn read(object: Field<'_>) -> Self {
        let metadata = object.get("metadata");
        Self { uid: metadata.get("uid").text().to_owned(), owner: controller(metadata).and_then(read_owner) }
    }

    /// False for a later object of the same name. A file may leave uids out.
    fn has_uid(&self, uid: &str) -> bool {
        self.uid == uid || self.uid.is_empty() || uid.is_empty()
    }
}

fn read_owner(reference: Field<'_>) -> Option<(JobName, String)> {
    let [api_version, kind, name, uid] = ["apiVersion", "kind", "name", "uid"].map(|key| reference.get(key).text());
    let kind = searched_kinds().find(|known| known.name == kind && known.group == group_of(api_version))?;
    // Anything else is not safe in a URL.
    (OBJECT_NAME.accepts)(name).then(|| (JobName { kind, name: name.to_owned() }, uid.to_owned()))
}

/// Whether such a job runs its pods through objects of these kinds, the nearest to the pod first.
fn runs_pods_through(kind: Kind, between: &[Kind]) -> bool {
    let Some(adapter) = find_in_group(kind.group, kind.name).filter(|_| kind != kinds::POD) else { return false };
    between.iter().enumerate().all(|(position, child)| match (*child, &between[..position]) {
        (kinds::JOB, []) => true,
        // A leader pod owns the StatefulSet of its workers. What any other pod owns is no part of the same job.
        (kinds::POD, [kinds::STATEFUL_SET]) => true,
        _ => adapter.child_kinds().contains(child),
    })
}

impl<'a> JobSearch<'a> {
    pub fn new(query: &'a JobQuery, namespace: Option<&'a str>) -> Self {
        Self { query, namespace, lookups: Vec::new() }
    }

    pub fn add(&mut self, object: JobName, lookup: Lookup) {
        self.lookups.push((object, lookup));
    }

    pub fn next_step(&self) -> anyhow::Result<SearchStep> {
        let with_kind = |kind| JobName { kind, name: self.query.name.clone() };
        let named = match self.query.kind {
            Some(kind) => with_kind(kind),
            None if self.lookups.is_empty() => {
                return Ok(SearchStep::LookUp(explainable_kinds().map(with_kind).collect()));
            }
            None => self.only_job_of_the_name()?,
        };
        Ok(if named.kind == kinds::POD { self.job_of_pod(named) } else { SearchStep::Done(named) })
    }

    /// The owner of this object with the API server's message, if the search ended because it may not be read.
    pub fn forbidden_owner(&self) -> Option<(&JobName, &str)> {
        let (last, Lookup::Forbidden(message)) = self.lookups.last()? else { return None };
        let is_owner =
            |(_, ownership): (_, &Ownership)| ownership.owner.as_ref().is_some_and(|(owner, _)| owner == last);
        self.found().any(is_owner).then_some((last, message))
    }

    fn found(&self) -> impl Iterator<Item = (&JobName, &Ownership)> + Clone {
        self.lookups.iter().filter_map(|(object, lookup)| match lookup {
            Lookup::Found(ownership) => Some((object, ownership)),
            _ => None,
        })
    }

    fn only_job_of_the_name(&self) -> anyhow::Result<JobName> {
        let namesakes = self.found().filter(|(object, _)| object.name == self.query.name);
        let is_part_of_a_namesake = |ownership: &Ownership| {
            let Some((owner, uid)) = &ownership.owner else { return false };
            namesakes.clone().any(|(other, other_ownership)| other == owner && other_ownership.has_uid(uid))
        };
        let jobs: Vec<&JobName> = namesakes
            .clone()
            .filter(|(_, ownership)| !is_part_of_a_namesake(ownership))
            .map(|(object, _)| object)
            .collect();
        match jobs.as_slice() {
            [only] => Ok((*only).clone()),
            [] => bail!(self.not_found()),
            several => {
                let names: Vec<String> = several.iter().map(ToString::to_string).collect();
                let names: Vec<&str> = names.iter().map(String::as_str).collect();
                bail!("several jobs have the name {}; write {}", Quoted(&self.query.name), alternatives(&names))
            }
        }
    }

    fn not_found(&self) -> String {
        let forbidden = self.lookups.iter().filter(|(_, lookup)| matches!(lookup, Lookup::Forbidden(_)));
        let forbidden: Vec<&str> = forbidden.map(|(object, _)| object.kind.plural).collect();
        let (name, place) = (Quoted(&self.query.name), in_namespace(self.namespace));
        if forbidden.is_empty() {
            return format!("there is no job {name}{place}");
        }
        format!(
            "found no job {name}{place}\nYou may not read these kinds, so it may be one of them: {}",
            forbidden.join(", ")
        )
    }

    /// The highest owner that answers for the pod, or else the pod itself.
    fn job_of_pod(&self, pod: JobName) -> SearchStep {
        let (mut job, mut next) = (pod.clone(), Some((pod, String::new())));
        // The kinds from the pod up to, but without, the object that is looked at.
        let mut below: Vec<Kind> = Vec::new();
        while let Some((object, uid)) = next.take().filter(|_| below.len() <= MAX_OWNERS) {
            let ownership = match self.lookups.iter().find(|(known, _)| *known == object) {
                None => return SearchStep::LookUp(vec![object]),
                Some((_, Lookup::Found(ownership))) if ownership.has_uid(&uid) => ownership,
                Some(_) => break,
            };
            let kind = object.kind;
            if below.split_first().is_some_and(|(_pod, between)| runs_pods_through(kind, between)) {
                job = object;
            }
            below.push(kind);
            next.clone_from(&ownership.owner);
        }
        SearchStep::Done(job)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    /// Each object is `Kind/name`, or `Kind/name < Kind/name` with its controller. Its uid is its title.
    fn search(typed: &str, objects: &[&str]) -> String {
        let look_up = |wanted: &JobName| {
            let title = format!("{}/{}", wanted.kind.name, wanted.name);
            let mut pairs = objects.iter().map(|object| object.split_once(" < ").unwrap_or((object, "")));
            let Some((_, owner)) = pairs.find(|(object, _)| *object == title) else { return Lookup::Absent };
            let (kind, name) = owner.split_once('/').unwrap_or_default();
            let api_version = searched_kinds().find(|known| known.name == kind).map(Kind::api_version);
            let owner =
                json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": owner, "controller": true});
            let object = json!({"metadata": {"uid": title, "ownerReferences": [owner]}}).to_string();
            Lookup::Found(Ownership::read(Document::parse(object.as_bytes()).unwrap().root()))
        };
        let query = JobQuery::parse(typed, None).unwrap();
        let mut search = JobSearch::new(&query, None);
        loop {
            match search.next_step() {
                Ok(SearchStep::LookUp(wanted)) => {
                    wanted.into_iter().for_each(|it| search.add(it.clone(), look_up(&it)))
                }
                Ok(SearchStep::Done(job)) => return job.to_string(),
                Err(error) => return error.to_string(),
            }
        }
    }

    const LEADER_WORKER_SET: [&str; 5] = [
        "Pod/a-0-1 < StatefulSet/a-0",
        "StatefulSet/a-0 < Pod/a-0",
        "Pod/a-0 < StatefulSet/a",
        "StatefulSet/a < LeaderWorkerSet/a",
        "LeaderWorkerSet/a",
    ];

    #[test]
    fn a_part_of_a_job_does_not_compete_for_its_name() {
        assert_eq!(search("a", &["JobSet/a < TrainJob/a", "TrainJob/a"]), "trainjob/a");
        assert_eq!(search("a-0", &LEADER_WORKER_SET), "leaderworkerset/a");
    }

    #[test]
    fn unrelated_jobs_of_one_name_are_listed() {
        let said = search("a", &["JobSet/a", "TrainJob/a"]);
        assert_eq!(said, "several jobs have the name \"a\"; write jobset/a or trainjob/a");
    }

    #[test]
    fn a_kind_that_is_given_is_taken_as_it_is() {
        assert_eq!(search("sts/a", &LEADER_WORKER_SET), "statefulset/a");
    }

    #[test]
    fn a_pod_leads_to_the_object_that_its_user_made() {
        assert_eq!(search("pod/a-0-1", &LEADER_WORKER_SET), "leaderworkerset/a");
        let deployment = ["Pod/p < ReplicaSet/r", "ReplicaSet/r < Deployment/a", "Deployment/a"];
        assert_eq!(search("po/p", &deployment), "deployment/a");
        let train_job = ["Pod/p < Job/j", "Job/j < JobSet/a", "JobSet/a < TrainJob/a", "TrainJob/a"];
        assert_eq!(search("pods/p", &train_job), "trainjob/a");
    }

    #[test]
    fn a_pod_is_itself_when_no_job_answers_for_it() {
        for objects in [
            &["Pod/p"][..],
            &["Pod/p < DaemonSet/a"],
            &["Pod/p < Job/deleted"],
            &["Pod/p < ReplicaSet/r", "ReplicaSet/r"],
            &["Pod/p < Pod/driver", "Pod/driver < Job/a", "Job/a"],
            &["Pod/p < Pod/p"],
        ] {
            assert_eq!(search("pod/p", objects), "pod/p", "{objects:?}");
        }
    }

    #[test]
    fn a_job_that_another_jobs_pod_made_answers_for_itself() {
        let objects = ["Pod/p < Job/a", "Job/a < Pod/q", "Pod/q < StatefulSet/b", "StatefulSet/b"];
        assert_eq!(search("pod/p", &objects), "job/a");
    }
}
