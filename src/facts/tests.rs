use std::sync::Arc;

use serde_json::{Value, json};

use super::batch_job::BatchJob;
use super::cluster_queue::{ClusterQueue, Cohort};
use super::cohort_tree::Queues;
use super::event::Event;
use super::lease::KruiseLease;
use super::namespace::Namespace;
use super::owner_link::OwnerLink;
use super::pod::Pod;
use super::priority_class::PriorityClass;
use super::service_account::ServiceAccount;
use super::snapshot_record::SnapshotRecord;
use super::stored_job::StoredJob;
use super::workload_crd::WorkloadCrd;
use super::*;
use crate::api::tests::at;
use crate::api::{KubeVersion, Quantity, SignedDuration, kinds};
use crate::document::tests::read;

fn id<T: Fact>() -> FactId {
    FactId::for_type::<T>()
}

fn object(namespace: &str, name: &str, owner: Option<&str>) -> Value {
    let owners = owner.map(|uid| json!([{"kind": "Owner", "name": "o", "uid": uid, "controller": true}]));
    json!({"metadata": {"namespace": namespace, "name": name, "uid": format!("{name}-uid"), "ownerReferences": owners}})
}

fn add<T: Fact>(store: &mut Store, namespace: &str, name: &str, owner: Option<&str>) {
    read(&object(namespace, name, owner), |object| store.read_into(id::<T>(), object, "home"));
}

/// It has one object, named `there`, in `lab` if the kind is namespaced.
fn store_of<T: Fact>(coverage: Coverage) -> Store {
    let mut store = Store::default();
    add::<T>(&mut store, "lab", "there", None);
    store.cover(id::<T>(), coverage);
    store
}

fn offline(store: &Store) -> Facts<'_> {
    Facts::new(store, LookUpMode::Nobody, None, at(0))
}

fn coverage<T: Fact>(store: &Store) -> Coverage {
    store.table(id::<T>()).unwrap().coverage.clone()
}

fn only_in(namespaces: &[&str]) -> Coverage {
    Coverage::Namespaces(namespaces.iter().map(|name| (*name).to_owned()).collect())
}

#[test]
fn an_object_is_found_under_its_present_owner_only() {
    let children = |store: &Store| {
        let names = |uid| offline(store).children::<BatchJob>("lab", uid).map(|job| &*job.name).collect::<String>();
        ["x", "y"].map(names)
    };
    let mut store = Store::default();
    for name in ["c", "a", "b"] {
        add::<BatchJob>(&mut store, "lab", name, Some("x"));
    }
    add::<BatchJob>(&mut store, "other", "d", Some("x"));
    assert_eq!(children(&store), ["abc", ""]);
    add::<BatchJob>(&mut store, "lab", "b", Some("y"));
    assert_eq!(children(&store), ["ac", "b"]);
    store.remove(id::<BatchJob>().into(), "lab", "a");
    assert_eq!(children(&store), ["c", "b"]);
}

#[test]
fn a_kind_without_owners_is_nobodys_child() {
    let store = store_of::<ServiceAccount>(Coverage::Partial);
    assert_eq!(store.get(id::<ServiceAccount>().into(), "lab", "there").unwrap().parent(), None);
}

#[test]
fn a_clone_keeps_what_is_removed_afterwards() {
    let mut store = store_of::<Pod>(Coverage::Everywhere);
    let before = store.clone();
    store.remove(id::<Pod>().into(), "lab", "there");
    assert_eq!([before, store].map(|store| store.get(id::<Pod>().into(), "lab", "there").is_some()), [true, false]);
}

#[test]
fn objects_come_in_the_order_of_their_namespaces() {
    let mut store = Store::default();
    for (namespace, name) in [("lab", "b"), ("", "c"), ("lab", "a"), ("dev", "d")] {
        add::<Pod>(&mut store, namespace, name, None);
    }
    let pods: Vec<String> =
        offline(&store).everywhere::<Pod>().map(|(_, it)| format!("{}/{}", it.namespace, it.name)).collect();
    assert_eq!(pods, ["dev/d", "home/c", "lab/a", "lab/b"]);
    assert_eq!(
        store.objects(id::<Pod>()).map(|(namespace, _)| namespace).collect::<Vec<_>>(),
        ["dev", "home", "lab", "lab"]
    );
}

#[test]
fn a_cluster_wide_object_is_found_from_any_namespace() {
    let store = store_of::<PriorityClass>(Coverage::Everywhere);
    assert!(offline(&store).known_named::<PriorityClass>("other", "there").is_some());
    assert!(store.get(id::<PriorityClass>().into(), "", "there").is_some());
}

#[test]
fn a_replaced_table_loses_its_objects() {
    let mut store = store_of::<Pod>(Coverage::Everywhere);
    store.replace(id::<Pod>(), Table::not_installed());
    assert_eq!((store.objects(id::<Pod>()).count(), coverage::<Pod>(&store)), (0, Coverage::NotInstalled));
}

#[test]
fn stale_objects_are_only_last_seen() {
    let fresh = store_of::<Pod>(Coverage::Everywhere);
    for (store, is_current) in [(fresh.gone_stale(), false), (store_of::<Pod>(Coverage::Stale), false), (fresh, true)] {
        let facts = offline(&store);
        let known = [facts.known::<Pod>("lab").count(), facts.some::<Pod>("lab").count()];
        assert_eq!((known, facts.has_all::<Pod>("lab")), ([usize::from(is_current); 2], is_current));
        assert_eq!(["lab", "other"].map(|namespace| facts.last_seen::<Pod>(namespace).len()), [1, 0]);
    }
}

#[test]
fn jobs_are_kept_whole_by_kind() {
    let (mut store, job) = (Store::default(), object("", "a", Some("x")));
    read(&job, |job| store.add_job(kinds::JOB, job, "lab"));
    let all: Vec<_> = store.jobs().map(|(namespace, job)| (namespace, job.uid.as_str(), job.json.clone())).collect();
    assert_eq!(all, [("lab", "a-uid", job.to_string())]);
    assert_eq!(["Job", "JobSet"].map(|kind| store.job("lab", kind, "a").is_some()), [true, false]);
    assert_eq!(store.get(TableId::Jobs("Job"), "lab", "a").unwrap().parent(), Some("x"));
}

#[test]
fn a_link_is_kept_only_if_it_has_an_owner() {
    let mut store = Store::default();
    for (name, owner) in [("a", Some("x")), ("b", Some("y")), ("c", None)] {
        read(&object("", name, owner), |object| store.add_link(kinds::REPLICA_SET, object, "lab"));
    }
    assert_eq!(store.links("lab", "x").map(|link| link.uid.as_str()).collect::<Vec<_>>(), ["a-uid"]);
    assert_eq!(
        ["b", "c"].map(|name| Some(store.link("lab", "ReplicaSet", name)?.owner.uid.as_str())),
        [Some("y"), None]
    );
    assert!(store.get(TableId::Links("ReplicaSet"), "lab", "a").is_some());
}

#[test]
fn completing_a_kind_only_widens_its_coverage() {
    let mut store = Store::default();
    for (namespace, expected) in [
        (Some("a"), only_in(&["a"])),
        (Some("b"), only_in(&["a", "b"])),
        (None, Coverage::Everywhere),
        (Some("c"), Coverage::Everywhere),
    ] {
        store.complete(id::<Pod>(), namespace);
        assert_eq!(coverage::<Pod>(&store), expected);
    }
}

#[test]
fn nothing_is_known_until_a_cluster_is_spoken_of() {
    let (empty, mut expecting, replies) = (Store::default(), Store::default(), Replies::new());
    expecting.expect_a_cluster();
    let stores = [&empty, &expecting, &store_of::<Pod>(Coverage::Partial)];
    assert_eq!(stores.map(|store| offline(store).knows_nothing()), [true, false, false]);
    assert!(!Facts::new(&empty, LookUpMode::AfterLists(&replies), None, at(0)).knows_nothing());
}

/// What comes of a question with nobody to ask, behind watches, and after lists.
fn in_each_mode(store: &Store, ask: impl Fn(&Facts<'_>) -> &'static str) -> [&'static str; 3] {
    let replies = Replies::new();
    [LookUpMode::Nobody, LookUpMode::BehindWatches(&replies), LookUpMode::AfterLists(&replies)].map(|mode| {
        let facts = Facts::new(store, mode, None, at(0));
        let answer = ask(&facts);
        if facts.into_questions().is_empty() { answer } else { "asks" }
    })
}

fn word<T>(answer: Answer<'_, T>) -> &'static str {
    if answer.is_absent() { "absent" } else { answer.present().map_or("unknown", |_| "present") }
}

#[test]
fn an_optional_object_is_looked_up_only_if_no_list_can_show_it() {
    fn get<T: Fact>(coverage: Coverage, name: &str) -> [&'static str; 3] {
        in_each_mode(&store_of::<T>(coverage), |facts| word(facts.get::<T>("lab", name)))
    }
    assert_eq!(get::<ServiceAccount>(Coverage::Partial, "there"), ["present"; 3]);
    assert_eq!(get::<ServiceAccount>(Coverage::Everywhere, "new"), ["absent"; 3]);
    assert_eq!(get::<ServiceAccount>(Coverage::Partial, "new"), ["unknown", "unknown", "asks"]);
    assert_eq!(get::<ServiceAccount>(Coverage::NotInstalled, "new"), ["unknown"; 3]);
    assert_eq!(get::<Pod>(Coverage::Partial, "new"), ["unknown"; 3]);
    assert_eq!(get::<KruiseLease>(Coverage::Partial, "new"), ["unknown", "asks", "asks"]);
}

#[test]
fn a_required_object_is_absent_only_once_that_is_certain() {
    for (coverage, name, expected) in [
        (Coverage::Everywhere, "there", ["present"; 3]),
        (Coverage::Everywhere, "new", ["absent", "asks", "absent"]),
        (Coverage::Everywhere, "no name", ["absent", "unknown", "absent"]),
        (Coverage::Partial, "new", ["unknown", "unknown", "asks"]),
        (Coverage::NotInstalled, "new", ["unknown"; 3]),
    ] {
        let store = store_of::<ServiceAccount>(coverage);
        assert_eq!(in_each_mode(&store, |facts| word(facts.require::<ServiceAccount>("lab", name))), expected);
    }
}

#[test]
fn only_what_a_watch_has_seen_is_confirmed() {
    let store = store_of::<Pod>(Coverage::Everywhere);
    assert_eq!(
        in_each_mode(&store, |facts| word(facts.confirm::<Pod>("lab", "there"))),
        ["present", "asks", "present"]
    );
}

#[test]
fn a_fresh_list_comes_from_the_store_only_if_that_was_just_filled() {
    let list = |coverage| in_each_mode(&store_of::<Pod>(coverage), |facts| word(facts.list_afresh::<Pod>("lab", "")));
    assert_eq!(list(Coverage::Everywhere), ["present", "asks", "present"]);
    assert_eq!(list(Coverage::Partial), ["unknown", "asks", "asks"]);
}

fn get_account(name: &str) -> Question {
    Question::Get { fact: id::<ServiceAccount>(), namespace: "lab".to_owned(), name: name.to_owned() }
}

fn may_enter(namespace: &str) -> Question {
    Question::May { right: Right::ENTER_PODS, namespace: namespace.to_owned() }
}

fn failed(error: &str) -> Reply {
    Reply::Failed(error.to_owned())
}

#[test]
fn a_reply_settles_its_question() {
    let list = Question::List { fact: id::<ServiceAccount>(), namespace: "lab".to_owned(), labels: "a=b".to_owned() };
    let replies = Replies::from([
        (get_account("gone"), Reply::Objects(Vec::new())),
        (get_account("hidden"), failed("forbidden")),
        (list, Reply::Objects(vec![Arc::new(ServiceAccount)])),
        (may_enter("yes"), Reply::Allowed(true)),
        (may_enter("no"), Reply::Allowed(false)),
        (may_enter("down"), failed("timeout")),
        (may_enter("nobody"), Reply::NotAsked),
    ]);
    let store = Store::default();
    let facts = Facts::new(&store, LookUpMode::AfterLists(&replies), None, at(0));
    assert_eq!(
        ["gone", "hidden"].map(|name| facts.require::<ServiceAccount>("lab", name)),
        [Answer::Absent, Answer::Unknown(Some("forbidden"))]
    );
    assert_eq!(facts.list_afresh("lab", "a=b"), Answer::Present(vec![Arc::new(ServiceAccount)]));
    assert_eq!(
        ["yes", "no", "down", "nobody"].map(|namespace| facts.requester_has(Right::ENTER_PODS, namespace)),
        [Answer::Present(()), Answer::Absent, Answer::Unknown(Some("timeout")), Answer::Unknown(None)]
    );
    assert!(facts.into_questions().is_empty());
}

#[test]
fn only_a_look_up_that_a_server_left_out_counts_as_skipped() {
    let store = Store::default();
    for (question, reply, expected) in [
        (get_account("a"), Reply::NotAsked, true),
        (get_account("a"), failed("timeout"), false),
        (may_enter("lab"), Reply::NotAsked, false),
    ] {
        let replies = Replies::from([(question, reply)]);
        let modes = [LookUpMode::BehindWatches(&replies), LookUpMode::AfterLists(&replies)];
        assert_eq!(modes.map(|mode| Facts::new(&store, mode, None, at(0)).has_skipped_look_ups()), [expected, false]);
    }
}

#[test]
fn a_bare_dump_is_only_presumed_to_be_complete() {
    for (coverage, expected) in [
        (Coverage::Everywhere, [Completeness::Known; 2]),
        (Coverage::NotInstalled, [Completeness::Known; 2]),
        (Coverage::Partial, [Completeness::Unknown, Completeness::Presumed]),
    ] {
        let mut store = store_of::<Pod>(coverage);
        let found = [false, true].map(|is_a_bare_dump| {
            store.is_a_bare_dump = is_a_bare_dump;
            offline(&store).completeness::<Pod>("lab")
        });
        assert_eq!(found, expected);
    }
}

#[test]
fn a_summary_follows_the_objects_of_a_complete_kind() {
    let count = |store: &Store| offline(store).summary::<PriorityClass, usize>(|all| all.len()).copied();
    assert_eq!(count(&store_of::<PriorityClass>(Coverage::Partial)), None);
    let mut store = store_of::<PriorityClass>(Coverage::Everywhere);
    assert_eq!(count(&store), Some(1));
    add::<PriorityClass>(&mut store, "", "new", None);
    assert_eq!(count(&store), Some(2));
    store.remove(id::<PriorityClass>().into(), "", "there");
    assert_eq!(count(&store), Some(1));
}

#[test]
fn a_kind_is_unread_only_if_a_rule_needed_it() {
    let unread = |coverage, ask: fn(&Facts<'_>)| {
        let store = store_of::<Pod>(coverage);
        let facts = offline(&store);
        ask(&facts);
        json!(facts.unread())
    };
    let missed = json!({"pods": "they are not in the files that were given"});
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.some::<Pod>("lab")), missed);
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.get::<Pod>("lab", "new")), missed);
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.list_afresh::<Pod>("lab", "")), missed);
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.get::<Pod>("lab", "there")), json!({}));
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.known::<Pod>("lab")), json!({}));
    assert_eq!(unread(Coverage::Everywhere, |facts| _ = facts.some::<Pod>("lab")), json!({}));
    assert_eq!(unread(Coverage::NotInstalled, |facts| _ = facts.some::<Pod>("lab")), json!({}));
    assert_eq!(unread(Coverage::Partial, |facts| _ = facts.get::<WorkloadCrd>("", "a")), json!({}));
}

#[test]
fn the_first_failed_look_up_is_the_reason_that_a_kind_is_unread() {
    let mut store = Store::default();
    store.mark_unread("serviceaccounts", "no list");
    let replies = Replies::from([(get_account("b"), failed("first")), (get_account("c"), failed("second"))]);
    let facts = Facts::new(&store, LookUpMode::AfterLists(&replies), None, at(0));
    for (name, expected) in [("a", "no list"), ("b", "first"), ("c", "first"), ("a", "first")] {
        facts.require::<ServiceAccount>("lab", name);
        assert_eq!(facts.unread().reason("serviceaccounts"), Some(expected));
    }
    assert_eq!([ServiceAccount::SOURCE.kind, kinds::POD].map(|kind| facts.could_not_read(kind)), [true, false]);
}

#[test]
fn a_kind_keeps_its_first_reason_until_it_is_removed() {
    let (mut unread, mut other) = (Unread::default(), Unread::default());
    assert!(unread.is_empty());
    unread.add("pods", "first");
    for plural in ["pods", "nodes", "jobs"] {
        other.add(plural, "second");
    }
    unread.add_all(&other);
    unread.remove("jobs");
    assert_eq!(unread.iter().collect::<Vec<_>>(), [("nodes", "second"), ("pods", "first")]);
    assert!(!unread.is_empty());
}

#[test]
fn each_option_of_a_source_changes_only_itself() {
    let plain = Source::new(kinds::POD, Feed::ListOnRequest, "");
    for (built, expected) in [
        (Source::for_diagnosis(kinds::POD, ""), Source { reader: Reader::Diagnosis, ..plain }),
        (plain.also_in_group("a"), Source { other_group: Some("a"), ..plain }),
        (plain.only_where(&["a=b"]), Source { selectors: &["a=b"], ..plain }),
        (plain.only(Names::Only("a")), Source { names: Names::Only("a"), ..plain }),
        (plain.complete_in_manifests(), Source { is_complete_in_manifests: true, ..plain }),
        (plain.also_from_files(), Source { is_read_from_files: true, ..plain }),
        (plain.switched_by("a"), Source { switch: Some("a"), ..plain }),
    ] {
        assert_eq!(format!("{built:?}"), format!("{expected:?}"));
    }
}

#[test]
fn a_stored_object_is_the_same_only_as_its_equal() {
    let all = || {
        ["x", "y"].into_iter().flat_map(|owner| {
            read(&object("lab", "a", Some(owner)), |object| -> [Stored; 3] {
                [
                    Arc::new(<Pod as Fact>::read(object)),
                    Arc::new(StoredJob::read(kinds::JOB, object)),
                    Arc::new(OwnerLink::read(object).unwrap()),
                ]
            })
        })
    };
    for (position, one) in all().enumerate() {
        let same: Vec<usize> = all().enumerate().filter(|(_, other)| one.is_same(&**other)).map(|it| it.0).collect();
        assert_eq!(same, [position]);
    }
}

#[test]
fn each_id_names_its_own_declaration() {
    assert_eq!(FactId::all().count(), ALL.len());
    assert!(FactId::all().all(|(fact, declaration)| std::ptr::eq(fact.declaration().unwrap(), declaration)));
    assert_eq!(id::<Pod>().declaration().unwrap().source.kind, kinds::POD);
}

#[test]
fn a_watch_gives_each_table_only_the_objects_that_it_selects() {
    let subscription = Subscription::new(Event::SOURCE, &[id::<Event>(), id::<Pod>()]);
    for (event, is_selected) in [
        (json!({"type": "Warning", "reason": "BackOff"}), true),
        (json!({"type": "Normal", "reason": "Killing"}), true),
        (json!({"type": "Normal", "reason": "Warning"}), false),
    ] {
        let tables = subscription.tables.iter();
        let kept: Vec<_> = tables.map(|(table, keep)| (*table, read(&event, |it| keep("lab", it)).is_some())).collect();
        assert_eq!(kept, [(TableId::Fact(id::<Event>()), is_selected), (TableId::Fact(id::<Pod>()), true)], "{event}");
    }
}

fn record(namespace: Option<&str>) -> SnapshotRecord {
    let mut record = SnapshotRecord::new(namespace, Some(KubeVersion(33)), at(0) + SignedDuration::from_millis(1));
    for kind in [kinds::POD, Namespace::SOURCE.kind, PriorityClass::SOURCE.kind] {
        record.mark_read(kind);
    }
    record.mark_not_installed(ClusterQueue::SOURCE.kind);
    record.unread.add("nodes", "forbidden");
    record
}

#[test]
fn a_snapshots_record_names_kinds_as_kubectl_does() {
    let expected = json!({
        "apiVersion": "jobgate.dev/v1",
        "kind": "Snapshot",
        "metadata": {"name": "facts", "namespace": "lab", "creationTimestamp": "2027-01-15T08:00:00Z"},
        "kubernetes": "1.33",
        "read": ["pods", "namespaces", "priorityclasses.scheduling.k8s.io"],
        "notInstalled": ["clusterqueues.kueue.x-k8s.io"],
        "unread": {"nodes": "forbidden"},
    });
    assert_eq!(json!(record(Some("lab"))), expected);
    assert_eq!(serde_json::from_value::<SnapshotRecord>(expected).unwrap().kubernetes(), Some(KubeVersion(33)));
}

#[test]
fn another_projects_snapshot_is_no_record() {
    let kinds = [("jobgate.dev/v1", "Snapshot"), ("example.com/v1", "Snapshot"), ("jobgate.dev/v1", "Other")];
    assert_eq!(kinds.map(|(api_version, kind)| SnapshotRecord::is_one(api_version, kind)), [true, false, false]);
}

#[test]
fn a_snapshot_is_complete_only_where_it_was_taken() {
    for (namespace, local) in [(Some("lab"), only_in(&["lab"])), (None, Coverage::Everywhere)] {
        let mut store = Store::default();
        store.add_record(&record(namespace));
        assert_eq!([coverage::<Pod>(&store), coverage::<Namespace>(&store)], [local.clone(), local]);
        assert_eq!(
            [coverage::<PriorityClass>(&store), coverage::<ClusterQueue>(&store), coverage::<ServiceAccount>(&store)],
            [Coverage::Everywhere, Coverage::NotInstalled, Coverage::Partial]
        );
    }
}

#[test]
fn a_snapshot_accounts_for_each_kind_that_the_rules_list() {
    let mut store = Store::default();
    store.add_record(&record(None));
    assert_eq!(store.unread.reason("nodes"), Some("the snapshot could not read them: forbidden"));
    assert_eq!(store.unread.reason("serviceaccounts"), Some("the snapshot did not read them"));
    assert_eq!(["pods", "clusterqueues", "leases", "events"].map(|plural| store.unread.reason(plural)), [None; 4]);
}

#[test]
fn a_lease_runs_from_its_last_renewal_for_its_own_duration() {
    for (spec, end) in [
        (json!({"acquireTime": at(0)}), 60),
        (json!({"acquireTime": at(0), "renewTime": at(10)}), 70),
        (json!({"renewTime": at(0), "leaseDurationSeconds": 100}), 145),
    ] {
        let lease = read(&json!({"spec": spec}), KruiseLease::read);
        assert_eq!([end - 1, end, end + 1].map(|now| lease.recent_holder(at(now)).is_some()), [true, false, false]);
    }
}

#[test]
fn a_cohort_lends_what_all_of_its_children_have_of_one_resource() {
    let holder = |name: &str, parent: &str, resource: &str, nominal: u32| {
        let flavor = json!({"name": "f", "resources": [{"name": resource, "nominalQuota": nominal}]});
        json!({"metadata": {"name": name}, "spec": {"cohortName": parent, "resourceGroups": [{"flavors": [flavor]}]}})
    };
    let cohorts = [("top", "", "cpu", 2), ("mid", "top", "cpu", 4), ("a", "mid", "cpu", 8), ("b", "mid", "cpu", 16)];
    let cohorts = cohorts.into_iter().chain([("c", "mid", "memory", 32)]);
    let cohorts = cohorts.map(|(name, parent, resource, nominal)| holder(name, parent, resource, nominal));
    let queue = Arc::new(read(&holder("queue", "top", "cpu", 1), ClusterQueue::read));
    let tree = Queues::new(vec![queue.clone()]).tree(cohorts.map(|it| Arc::new(read(&it, Cohort::read))).collect());
    assert_eq!(tree.reach(&queue.holder, &queue.holder.quotas[0]), Quantity::parse("31"));
}
