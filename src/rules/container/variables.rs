//! `$(NAME)` in a command, an argument or a variable's value. The kubelet leaves one that it cannot expand as it is.

use std::cell::LazyCell;
use std::fmt;

use crate::api::jobset::label;
use crate::api::{marker, pod_spec};
use crate::document::{Field, SmallMap, SmallSet};
use crate::rules::Check;
use crate::text::spelling::misspelt;
use crate::text::words::Plain;
use crate::workload::added_variables::{INDEX_VARIABLE, OWNER_MARKERS, may_be_a_service_link};
use crate::workload::{Label, PodSet, VariablePosition};

rules! {
    /// A $(NAME) in a command, an argument or an env value must refer to a variable that is already set. Otherwise it
    /// is not replaced.
    CONTAINER_UNKNOWN_VARIABLE: "container/unknown-variable", Warn, needs Nothing, in Container {
        fails: "args: ['--rank=$(JOBSET_JOB_IDNEX)']",
        at: "args[0]",
        passes: "args: ['--rank=$(JOBSET_JOB_INDEX)']",
    }
}

/// How the variables start that the clouds' and the tracers' own webhooks add to pods.
const OF_OTHER_WEBHOOKS: [&str; 6] = ["TPU_", "MEGASCALE_", "AWS_", "AZURE_", "OTEL_", "DD_"];
/// These bound the search for a prefix and for the name that was meant.
const LONGEST_NAME: usize = 64;
const MAX_CANDIDATES: usize = 200;

pub fn in_pods(check: Check<'_>, set: PodSet<'_>) {
    pod_spec::containers(set.pod).for_each(|container| references(check, container, Some(set)));
}

pub fn in_ephemeral_container(check: Check<'_>, container: Field<'_>) {
    references(check, container, None);
}

fn references<'a>(check: Check<'_>, container: Field<'a>, set: Option<PodSet<'a>>) {
    let check = check.under(&CONTAINER_UNKNOWN_VARIABLE);
    let scope = LazyCell::new(|| Scope::new(container, set));
    let inspect = |field: Field<'_>, position: Option<usize>| {
        for name in marker::references(field.text()).filter(|name| is_meant_as_a_variable(name, field.text())) {
            if let Some(fault) = scope.fault(name, position) {
                scope.report(check, field, name, fault);
            }
        }
    };
    for (position, value) in container.get("env").each("value").enumerate() {
        inspect(value, Some(position));
    }
    for word in container.get("command").items().chain(container.get("args").items()) {
        inspect(word, None);
    }
}

/// A shell runs `$(hostname)` and `$(seq 3)`, and other tools fill in `$(params.name)`. In a script, `$(local_ip)` may
/// be a function.
fn is_meant_as_a_variable(name: &str, text: &str) -> bool {
    let is_a_name = name.len() <= LONGEST_NAME
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_one_word = || text.len() <= 4 * LONGEST_NAME && !text.contains(char::is_whitespace);
    is_a_name && (!name.contains(char::is_lowercase) || (name.contains('_') && is_one_word()))
}

#[derive(Clone, Copy)]
enum Fault {
    SetLater,
    /// As in `PATH: $(PATH):/opt/bin`.
    Itself,
    IndexIsAddedLast,
    OperatorAddsItLast,
    NotIndexed,
    NoCoordinator,
    Unknown,
}

/// The variables of one container.
struct Scope<'a> {
    env: Field<'a>,
    /// Where in `env` each name is first set.
    positions: SmallMap<&'a str, usize>,
    /// Those of `envFrom`.
    prefixes: SmallSet<&'a str>,
    /// `None` for an ephemeral container, which may join any pod.
    set: Option<PodSet<'a>>,
}

impl<'a> Scope<'a> {
    fn new(container: Field<'a>, set: Option<PodSet<'a>>) -> Self {
        let env = container.get("env");
        let positions = env.each("name").map(Field::text).zip(0..).collect();
        let prefixes = SmallSet::from_keys(container.get("envFrom").each("prefix").map(Field::text));
        Self { env, positions, prefixes, set }
    }

    /// A value at a `position` in `env` sees only what comes before it. A command sees everything.
    fn fault(&self, name: &str, position: Option<usize>) -> Option<Fault> {
        if self.added_by_the_operator(name) == Some(VariablePosition::First) {
            return None;
        }
        let fault = match (self.positions.get(name), position) {
            (Some(set_at), Some(used_at)) if set_at > used_at => Fault::SetLater,
            (Some(set_at), Some(used_at)) if set_at == used_at && !may_be_a_service_link(name, self.set) => {
                Fault::Itself
            }
            (Some(_), _) => return None,
            (None, _) => self.fault_without_an_entry(name, position.is_some())?,
        };
        (!self.may_be_imported(name)).then_some(fault)
    }

    fn fault_without_an_entry(&self, name: &str, is_in_env: bool) -> Option<Fault> {
        match self.set {
            _ if self.markers().any(|added| added == name) => None,
            Some(set) if name == INDEX_VARIABLE && set.is_indexed => is_in_env.then_some(Fault::IndexIsAddedLast),
            Some(_) if name == INDEX_VARIABLE => Some(Fault::NotIndexed),
            Some(set) if name == "JOBSET_COORDINATOR" && set.label(label::NAME) != Label::Absent => {
                Some(Fault::NoCoordinator)
            }
            _ if self.added_by_the_operator(name).is_some() => is_in_env.then_some(Fault::OperatorAddsItLast),
            _ if may_be_a_service_link(name, self.set) => None,
            _ if OF_OTHER_WEBHOOKS.iter().any(|start| name.starts_with(start)) => None,
            _ => Some(Fault::Unknown),
        }
    }

    fn added_by_the_operator(&self, name: &str) -> Option<VariablePosition> {
        self.set?.workload.kind.added_variable(name)
    }

    /// What jobgate may put at the start of `env`, unless the container has an entry of that name.
    fn markers(&self) -> impl Iterator<Item = &'static str> {
        let has_label = |key: &str| self.set.is_none_or(|set| set.label(key) != Label::Absent);
        let of_labels = marker::FROM_LABELS.into_iter().filter(move |(_, key)| has_label(key)).map(|(name, _)| name);
        let of_ephemeral = self.set.is_none().then_some([INDEX_VARIABLE, marker::JOB_ID, marker::REQUESTED_BY]);
        OWNER_MARKERS.into_iter().chain(of_labels).chain(of_ephemeral.into_iter().flatten())
    }

    /// `envFrom` is read before `env`, and can bring in any name that has its prefix.
    fn may_be_imported(&self, name: &str) -> bool {
        (0..name.len()).filter_map(|end| name.get(..end)).any(|start| self.prefixes.contains(start))
    }

    #[cold]
    fn report(&self, check: Check<'_>, at: Field<'_>, name: &str, fault: Fault) {
        let fail =
            |why: &str, fix: &str| check.fail(at, format_args!("$({name}) will not be replaced, because {why}"), fix);
        match fault {
            Fault::SetLater => fail("it is set later in env", "move that entry above this one"),
            Fault::Itself => fail(
                "a value cannot refer to itself, or to the image's variables",
                "write the whole value, or set it in a shell",
            ),
            Fault::IndexIsAddedLast => fail(
                "the Job controller adds it at the end of env",
                "set it earlier in env, from the fieldRef \
                     metadata.annotations['batch.kubernetes.io/job-completion-index']",
            ),
            Fault::OperatorAddsItLast => {
                fail("the operator adds it at the end of env", "use it in command or args, or read it in your program")
            }
            Fault::NotIndexed => fail("only an Indexed Job sets it", "set completionMode: Indexed"),
            Fault::NoCoordinator => fail("the JobSet has no coordinator", "set spec.coordinator"),
            Fault::Unknown => self.unknown(check, at, name),
        }
    }

    fn unknown(&self, check: Check<'_>, at: Field<'_>, name: &str) {
        // What is no variable's name is a part of the value, and a variable's value may be a secret.
        let problem = fmt::from_fn(|f| match at.key() {
            "value" => f.write_str("has a $(...) that will not be replaced, because no variable has that name"),
            _ => write!(f, "$({name}) will not be replaced, because no variable has that name"),
        });
        let own = self.env.each("name").map(Field::text).take(MAX_CANDIDATES);
        let added = marker::FROM_LABELS.map(|(name, _)| name).into_iter().chain(OWNER_MARKERS).chain([INDEX_VARIABLE]);
        let mut known: Vec<&str> = added.filter(|added| *added != name).collect();
        known.extend(own);
        match misspelt(name, known) {
            Some(meant) => check.warning("").fail(at, problem, format_args!("did you mean $({})?", Plain(meant))),
            None => {
                let fix = "set it in this container's env, or write $$( to keep the text";
                check.note("unless another webhook adds it").fail(at, problem, fix);
            }
        }
    }
}
