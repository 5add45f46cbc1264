//! What a judge says of an object, with its fields named as they are in the user's manifest.

use serde_json::Value;

use crate::rig::answer::Answer;
use crate::rig::{items, text};

#[derive(Clone, Debug)]
pub struct Cause {
    pub field: String,
    pub message: String,
}

/// Why an object does not get to run.
#[derive(Clone, Debug)]
pub enum Stop {
    Refused(Vec<Cause>),
    /// The CRD or built-in validation refuses it before any validating webhook is asked.
    RefusedFirst,
    /// It wants a ServiceAccount, a class or a volume that another cluster or another pod may have.
    DependsOnOthers,
}

pub type Truth = Result<(), Stop>;

/// The object as admitted, or the causes of its refusal. Anything else is no verdict, and fails the run.
pub fn verdict(answer: Answer, object: &Value) -> Result<Value, Stop> {
    let message = text(&answer.body["message"]);
    let is_about_others = ["PriorityClass", "priority admission", "error looking up service account", "\" not found"]
        .iter()
        .any(|part| message.contains(part));
    let only = |field: &str| Err(Stop::Refused(vec![Cause { field: field.into(), message: message.into() }]));
    match (answer.code, items(&answer.body["details"]["causes"])) {
        (200 | 201, _) => Ok(answer.body),
        (403, _) if is_about_others => Err(Stop::DependsOnOthers),
        (400, _) => only(undecodable_field(message)),
        (403, _) if message.contains("Overhead") => only("spec.overhead"),
        (403, _) | (422, []) => only(""),
        (422, causes) => Err(Stop::Refused(causes.iter().map(Cause::read).collect())),
        _ => panic!("no verdict: {answer:?} for {object}"),
    }
}

/// For a step that comes before jobgate's validation.
pub fn first(answer: Answer, object: &Value) -> Result<Value, Stop> {
    verdict(answer, object).map_err(|_| Stop::RefusedFirst)
}

/// The path in "cannot unmarshal bool into Go struct field Container.spec.containers.name of type string".
fn undecodable_field(message: &str) -> &str {
    let typed_path = message.split_once("Go struct field ").and_then(|(_, rest)| rest.split(' ').next());
    typed_path.and_then(|path| path.split_once('.')).map_or("", |(_, path)| path)
}

impl Cause {
    fn read(cause: &Value) -> Self {
        Self { field: text(&cause["field"]).replace("<nil>", ""), message: text(&cause["message"]).into() }
    }
}

impl Stop {
    /// Moves the causes from a child to the manifest. Each origin is a field of the child and where it comes from.
    /// The longest that fits is taken, and a field that is built from two has two.
    pub fn traced_to(self, origins: &[(&str, &str)]) -> Self {
        let Self::Refused(causes) = self else { return self };
        let trace = |cause: &Cause| -> Vec<Cause> {
            let fits = |own: &str| {
                own.is_empty()
                    || cause.field.strip_prefix(own).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
            };
            let fitting = origins.iter().filter(|(own, _)| fits(own));
            let longest = fitting.clone().map(|(own, _)| own.len()).max();
            let moved = |(own, origin): &(&str, &str)| {
                let joint = if own.is_empty() { "." } else { "" };
                let field = format!("{origin}{joint}{}", &cause.field[own.len()..]);
                Cause { field: field.trim_matches('.').to_owned(), message: cause.message.clone() }
            };
            fitting.filter(|(own, _)| Some(own.len()) == longest).map(moved).collect()
        };
        Self::Refused(causes.iter().flat_map(trace).collect())
    }
}
