//! The questions that a rule can ask about the cluster.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use super::{Coverage, Fact, FactId, Feed, Names, Question, Replies, Reply, Right, Store, Table, Unread};
use crate::api::kinds::Kind;
use crate::api::{KubeVersion, Timestamp};
use crate::text::format::OBJECT_NAME;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer<'a, T> {
    Present(T),
    Absent,
    /// With the error, if a look-up failed.
    Unknown(Option<&'a str>),
}

impl<T> Answer<'_, T> {
    pub fn present(self) -> Option<T> {
        if let Self::Present(found) = self { Some(found) } else { None }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// Whether the known objects of a kind are all that there are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completeness {
    Known,
    /// A dump has none, and cannot say whether any were looked for. A finding that rests on it says so, and only warns.
    Presumed,
    Unknown,
}

/// Who can be asked about what the store does not settle.
#[derive(Clone, Copy)]
pub enum LookUpMode<'a> {
    Nobody,
    /// The store follows watches, which may lag. So an object that it lacks is looked up.
    BehindWatches(&'a Replies),
    /// The store was just listed. Only a kind that the user may not list is looked up.
    AfterLists(&'a Replies),
}

/// What one judgement knows.
pub struct Facts<'a> {
    pub kubernetes: Option<KubeVersion>,
    pub now: Timestamp,
    /// No CRD schema has seen the object, so unknown fields are ours to report.
    pub no_api_server: bool,
    store: &'a Store,
    asking: LookUpMode<'a>,
    questions: RefCell<BTreeSet<Question>>,
    /// The kinds that a rule needed and heard "unknown" about, each with the error of its look-up, if there was one.
    missed: RefCell<BTreeMap<&'static str, Option<String>>>,
}

/// Objects of a cluster-wide kind are in no namespace, whichever one the rule is about.
fn home_of<T: Fact>(namespace: &str) -> &str {
    if T::SOURCE.kind.is_namespaced { namespace } else { "" }
}

impl<'a> Facts<'a> {
    pub fn new(store: &'a Store, asking: LookUpMode<'a>, kubernetes: Option<KubeVersion>, now: Timestamp) -> Self {
        Self {
            kubernetes,
            now,
            no_api_server: false,
            store,
            asking,
            questions: RefCell::default(),
            missed: RefCell::default(),
        }
    }

    /// One object, for a rule that finds nothing wrong if it is absent.
    pub fn get<T: Fact>(&self, namespace: &str, name: &str) -> Answer<'a, &'a T> {
        let answer = match (self.stored(namespace, name), self.asking) {
            (Answer::Unknown(_), _) if T::SOURCE.feed == Feed::GetOnRequest => self.look_up(namespace, name),
            (Answer::Unknown(_), LookUpMode::AfterLists(_)) if T::SOURCE.is_watched() && self.is_installed::<T>() => {
                self.look_up(namespace, name)
            }
            (answer, _) => answer,
        };
        self.note_if_unknown::<T, _>(answer)
    }

    /// One object that ought to exist. It is absent only once that is certain.
    pub fn require<T: Fact>(&self, namespace: &str, name: &str) -> Answer<'a, &'a T> {
        let answer = match (self.stored(namespace, name), self.asking) {
            (Answer::Absent, LookUpMode::BehindWatches(_)) => self.look_up(namespace, name),
            (Answer::Unknown(_), LookUpMode::AfterLists(_)) if self.is_installed::<T>() => {
                self.look_up(namespace, name)
            }
            (answer, _) => answer,
        };
        self.note_if_unknown::<T, _>(answer)
    }

    /// One object that is about to be found at fault. A watch may not have seen the change that mends it.
    pub fn confirm<T: Fact>(&self, namespace: &str, name: &str) -> Answer<'a, &'a T> {
        match self.asking {
            LookUpMode::BehindWatches(_) => self.look_up(namespace, name),
            _ => self.require(namespace, name),
        }
    }

    /// The objects that are known to be in the namespace. There may be more.
    pub fn some<T: Fact>(&self, namespace: &str) -> impl Iterator<Item = (&'a str, &'a T)> + Clone + use<'a, T> {
        self.is_complete::<T>(namespace);
        self.known(namespace)
    }

    /// Like [`Self::some`], for a kind that few jobs depend on. It does not count as needed if it was not read.
    pub fn known<T: Fact>(&self, namespace: &str) -> impl Iterator<Item = (&'a str, &'a T)> + Clone + use<'a, T> {
        let table = self.store.current(FactId::for_type::<T>());
        let objects = table
            .and_then(|table| table.objects(home_of::<T>(namespace)))
            .into_iter()
            .flat_map(|objects| &objects.by_name);
        objects.filter_map(|(name, object)| Some((&**name, object.downcast_ref()?)))
    }

    /// Like [`Self::known`], for the objects whose names begin with `prefix`.
    pub fn known_with_prefix<T: Fact>(&self, namespace: &str, prefix: &str) -> Vec<&'a T> {
        let objects = self.table::<T>().and_then(|table| table.objects(home_of::<T>(namespace)));
        let from_there = (Bound::Included(prefix), Bound::Unbounded);
        let named = objects.into_iter().flat_map(|objects| objects.by_name.range::<str, _>(from_there));
        named.take_while(|(name, _)| name.starts_with(prefix)).filter_map(|(_, object)| object.downcast_ref()).collect()
    }

    /// Like [`Self::known`], for one object.
    pub fn known_named<T: Fact>(&self, namespace: &str, name: &str) -> Option<&'a T> {
        self.stored(namespace, name).present()
    }

    /// The known objects that belong to the object with this uid, in the order of their names.
    pub fn children<T: Fact>(&self, namespace: &str, uid: &str) -> impl Iterator<Item = &'a T> + Clone + use<'a, T> {
        let children = self.table::<T>().and_then(|table| table.objects(namespace)?.by_parent.get(uid));
        children.into_iter().flat_map(BTreeMap::values).filter_map(|object| object.downcast_ref())
    }

    /// The known objects of every namespace, each with its namespace.
    pub fn everywhere<T: Fact>(&self) -> impl Iterator<Item = (&'a str, &'a T)> + use<'a, T> {
        let objects = self.table::<T>().into_iter().flat_map(Table::everywhere);
        objects.filter_map(|(namespace, object)| Some((namespace, object.downcast_ref()?)))
    }

    /// Whether a command tried to read the kind, and could not.
    pub fn could_not_read(&self, kind: Kind) -> bool {
        self.store.unread.has(kind.plural)
    }

    /// The namespace's objects as they are this moment. The API server leaves out those without the `labels`; a file does not.
    pub fn list_afresh<T: Fact>(&self, namespace: &str, labels: &str) -> Answer<'a, Vec<Arc<T>>> {
        let is_watched = matches!(self.asking, LookUpMode::BehindWatches(_));
        if !is_watched && self.has_all::<T>(namespace) {
            return Answer::Present(self.last_seen(namespace));
        }
        let (namespace, labels) = (home_of::<T>(namespace).to_owned(), labels.to_owned());
        match self.ask(Question::List { fact: FactId::for_type::<T>(), namespace, labels }) {
            Some(Reply::Objects(objects)) => {
                Answer::Present(objects.iter().filter_map(|object| Arc::clone(object).downcast()).collect())
            }
            other => self.note_if_unknown::<T, _>(unknown(other)),
        }
    }

    /// What the store has of the namespace, however old or partial. It must not be the reason for a denial.
    pub fn last_seen<T: Fact>(&self, namespace: &str) -> Vec<Arc<T>> {
        let objects = self
            .table::<T>()
            .and_then(|table| table.objects(home_of::<T>(namespace)))
            .into_iter()
            .flat_map(|objects| &objects.by_name);
        objects.filter_map(|(_, object)| Arc::clone(object).downcast()).collect()
    }

    /// Present if the requester has the right, and absent if not.
    pub fn requester_has(&self, right: Right, namespace: &str) -> Answer<'a, ()> {
        match self.ask(Question::May { right, namespace: namespace.to_owned() }) {
            Some(Reply::Allowed(true)) => Answer::Present(()),
            Some(Reply::Allowed(false)) => Answer::Absent,
            other => unknown(other),
        }
    }

    pub fn is_complete<T: Fact>(&self, namespace: &str) -> bool {
        let is_complete = self.has_all::<T>(namespace);
        if !is_complete {
            self.note_missed::<T>(None);
        }
        is_complete
    }

    /// Like [`Self::is_complete`], where the kind does not count as needed.
    pub fn has_all<T: Fact>(&self, namespace: &str) -> bool {
        self.store.current(FactId::for_type::<T>()).is_some_and(|table| table.is_complete_in(home_of::<T>(namespace)))
    }

    pub fn completeness<T: Fact>(&self, namespace: &str) -> Completeness {
        if self.is_complete::<T>(namespace) || !self.is_installed::<T>() {
            Completeness::Known
        } else if self.store.is_a_bare_dump {
            Completeness::Presumed
        } else {
            Completeness::Unknown
        }
    }

    /// What `summarize` makes of every object of a cluster-wide kind. It is kept until one of them changes.
    pub fn summary<T: Fact, S: Any + Send + Sync>(&self, summarize: fn(Vec<Arc<T>>) -> S) -> Option<&'a S> {
        let table = self.store.current(FactId::for_type::<T>()).filter(|_| self.is_complete::<T>(""))?;
        table.summary.get_or_init(|| Arc::new(summarize(self.last_seen("")))).downcast_ref()
    }

    /// Whether a server left some look-ups out, because one request needed too many.
    pub fn has_skipped_look_ups(&self) -> bool {
        let LookUpMode::BehindWatches(replies) = self.asking else { return false };
        replies.iter().any(|asked| matches!(asked, (Question::Get { .. }, Reply::NotAsked)))
    }

    /// There is no cluster, and no file has said anything of one.
    pub fn knows_nothing(&self) -> bool {
        self.store.is_untouched && matches!(self.asking, LookUpMode::Nobody)
    }

    /// False only if the cluster is known not to serve the kind.
    fn is_installed<T: Fact>(&self) -> bool {
        self.table::<T>().is_none_or(|table| table.coverage != Coverage::NotInstalled)
    }

    /// What the rules heard "unknown" about, and the API server could answer.
    pub fn into_questions(self) -> BTreeSet<Question> {
        self.questions.into_inner()
    }

    /// The kinds that the rules have needed so far, and had to do without.
    pub fn unread(&self) -> Unread {
        let mut unread = Unread::default();
        for (plural, error) in self.missed.borrow().iter() {
            let reason = error
                .as_deref()
                .or(self.store.unread.reason(plural))
                .unwrap_or("they are not in the files that were given");
            unread.add(plural, reason);
        }
        unread
    }

    fn note_if_unknown<T: Fact, A>(&self, answer: Answer<'a, A>) -> Answer<'a, A> {
        if let Answer::Unknown(error) = answer {
            self.note_missed::<T>(error);
        }
        answer
    }

    #[cold]
    fn note_missed<T: Fact>(&self, error: Option<&str>) {
        // A single named object only refines a rule, and few users may read one.
        if T::SOURCE.names == Names::All && self.is_installed::<T>() {
            let mut missed = self.missed.borrow_mut();
            let known = missed.entry(T::SOURCE.kind.plural).or_default();
            if known.is_none() {
                *known = error.map(str::to_owned);
            }
        }
    }

    fn table<T: Fact>(&self) -> Option<&'a Table> {
        self.store.table(FactId::for_type::<T>())
    }

    fn stored<T: Fact>(&self, namespace: &str, name: &str) -> Answer<'a, &'a T> {
        let Some(table) = self.store.current(FactId::for_type::<T>()) else {
            return Answer::Unknown(None);
        };
        let namespace = home_of::<T>(namespace);
        match table.get(namespace, name).and_then(|object| object.downcast_ref()) {
            Some(object) => Answer::Present(object),
            None if table.is_complete_in(namespace) => Answer::Absent,
            None => Answer::Unknown(None),
        }
    }

    fn look_up<T: Fact>(&self, namespace: &str, name: &str) -> Answer<'a, &'a T> {
        // Anything else is not safe in a URL, and another rule reports it.
        if !(OBJECT_NAME.accepts)(name) {
            return Answer::Unknown(None);
        }
        let (namespace, name) = (home_of::<T>(namespace).to_owned(), name.to_owned());
        match self.ask(Question::Get { fact: FactId::for_type::<T>(), namespace, name }) {
            Some(Reply::Objects(found)) => {
                found.first().and_then(|object| object.downcast_ref()).map_or(Answer::Absent, Answer::Present)
            }
            other => unknown(other),
        }
    }

    fn ask(&self, question: Question) -> Option<&'a Reply> {
        let (LookUpMode::BehindWatches(replies) | LookUpMode::AfterLists(replies)) = self.asking else { return None };
        let reply = replies.get(&question);
        if reply.is_none() {
            self.questions.borrow_mut().insert(question);
        }
        reply
    }
}

fn unknown<T>(reply: Option<&Reply>) -> Answer<'_, T> {
    match reply {
        Some(Reply::Failed(why)) => Answer::Unknown(Some(why)),
        _ => Answer::Unknown(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::service_account::ServiceAccount;

    fn store(coverage: Coverage) -> Store {
        let mut store = Store::default();
        store.insert(FactId::for_type::<ServiceAccount>(), "lab", "there", Arc::new(ServiceAccount));
        store.cover(FactId::for_type::<ServiceAccount>(), coverage);
        store
    }

    #[test]
    fn an_answer_is_only_as_sure_as_its_tables_coverage() {
        let (present, unknown) = (Answer::Present(&ServiceAccount), Answer::Unknown(None));
        for (coverage, expected) in [
            (Coverage::Everywhere, [present, Answer::Absent]),
            (Coverage::Namespaces(vec!["lab".to_owned()]), [present, Answer::Absent]),
            (Coverage::Namespaces(vec!["other".to_owned()]), [present, unknown]),
            (Coverage::Partial, [present, unknown]),
            (Coverage::Stale, [unknown, unknown]),
        ] {
            let store = store(coverage);
            let facts = Facts::new(&store, LookUpMode::Nobody, None, Timestamp::UNIX_EPOCH);
            assert_eq!(["there", "missing"].map(|name| facts.require("lab", name)), expected);
        }
    }

    #[test]
    fn only_what_a_watch_lacks_is_looked_up() {
        let (store, mut replies) = (store(Coverage::Everywhere), Replies::new());
        let facts = Facts::new(&store, LookUpMode::BehindWatches(&replies), None, Timestamp::UNIX_EPOCH);
        assert_eq!(facts.require("lab", "there"), Answer::Present(&ServiceAccount));
        assert_eq!(facts.require::<ServiceAccount>("lab", "new"), Answer::Unknown(None));
        let questions = facts.into_questions();
        assert_eq!(questions.len(), 1);

        replies.extend(questions.into_iter().map(|asked| (asked, Reply::Objects(vec![Arc::new(ServiceAccount)]))));
        let facts = Facts::new(&store, LookUpMode::BehindWatches(&replies), None, Timestamp::UNIX_EPOCH);
        assert_eq!(facts.require("lab", "new"), Answer::Present(&ServiceAccount));
        assert!(facts.into_questions().is_empty());
    }
}
