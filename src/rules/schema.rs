//! Wrong kinds, wrong types and unknown fields.

use std::cell::Cell;

use super::Report;
use crate::api::Quantity;
use crate::api::kinds::Kind;
use crate::api::schema::Shape;
use crate::document::{Edit, Field, JsonType, Path};
use crate::finding::{Finding, Fix, Mode};
use crate::text::spelling::misspelt;
use crate::text::words::Quoted;

rules! {
    /// A job must have the exact kind and apiVersion. Only `check` can see this.
    SCHEMA_KIND: "schema/kind", Enforce, needs Nothing, in JobSet {
        fails: "kind: Jobset",
        at: "kind",
        passes: "kind: JobSet",
    }

    /// Every field must have the right type. One object with a wrong type can stop a controller in every namespace.
    SCHEMA_TYPE: "schema/type", Enforce, needs Nothing, in Container {
        fails: "env: [{name: DEBUG, value: yes}]",
        at: "env[0].value",
        passes: r#"env: [{name: DEBUG, value: "yes"}]"#,
    }

    /// A field must not be misspelt or wrongly indented. Kubernetes would silently drop it.
    SCHEMA_MISSPELT: "schema/misspelt-field", Enforce, needs Nothing, in Ephemeral {
        fails: "comand: [sh]",
        at: "comand",
        passes: "command: [sh]",
    }

    /// A field is unknown, and does not look like a typo. It may be from a newer Kubernetes, or it may be dropped.
    SCHEMA_UNKNOWN: "schema/unknown-field", Warn, needs Nothing, in Ephemeral {
        fails: "shell: bash",
        at: "shell",
        passes: "command: [bash]",
    }

    /// A key must not appear twice in one map. kubectl silently keeps only the last value. Only `check` can see this.
    SCHEMA_DUPLICATE_KEY: "schema/duplicate-key", Warn, needs Nothing, in Container {
        fails: "{imagePullPolicy: Always, imagePullPolicy: IfNotPresent}",
        at: "imagePullPolicy",
        passes: "{imagePullPolicy: IfNotPresent}",
    }
}

/// To correct one of these gives the pod a right that it did not have.
const PRIVILEGES: [&str; 4] = ["hostIPC", "hostPID", "hostNetwork", "privileged"];
/// A suggestion costs a search, and an object can hold a hundred thousand unknown fields.
const MAX_SUGGESTIONS: usize = 200;

pub fn kind(report: &Report<'_>, object: Field<'_>, intended: Kind) {
    let api_version = intended.api_version();
    for (field, meant) in [(object.get("apiVersion"), api_version.as_str()), (object.get("kind"), intended.name)] {
        let fix = format_args!("did you mean {meant}?");
        match field.str() {
            Some(text) if text == meant => {}
            Some(text) => {
                report.check(&SCHEMA_KIND).about(text).fail(field, format_args!("{} is not known", Quoted(text)), fix)
            }
            None if let Some(slip) = object.fields().find(|slip| slip.key().eq_ignore_ascii_case(field.key())) => {
                let rename = Fix::from(format!("did you mean {}?", field.key()));
                let rename = || rename.with_safe_edits([Edit::rename(slip, field.key())]);
                report.check(&SCHEMA_MISSPELT).fail_and_offer(slip, "is not a known field", rename);
            }
            None => report.check(&SCHEMA_KIND).fail(field, "is required", fix),
        }
    }
}

/// A duplicate key is gone once its object is JSON, so it is the reader of the manifest that finds one.
pub fn duplicate_key(mode: Mode, path: &Path, earlier_line: usize) -> Finding {
    let problem = format!("is also set on line {earlier_line}, and kubectl keeps only the last value");
    Finding::certain(&SCHEMA_DUPLICATE_KEY, mode, path.clone(), problem, "remove one of them")
}

/// How much a walk reports. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Strictness {
    /// A JobSet's CRD has pruned its unknown fields, so any that arrive are newer than jobgate.
    Types,
    /// For what no schema ever looks at.
    UnknownFields,
    /// For what a CRD has yet to see. It is stricter than a pod about quantities.
    AsCrd,
}

pub fn check(report: &Report<'_>, object: Field<'_>, shape: &Shape, strictness: Strictness) {
    Walk { report, strictness, searches: Cell::new(0), sound_pod: Cell::new(None) }.value(object, shape, None);
}

struct Walk<'a> {
    report: &'a Report<'a>,
    strictness: Strictness,
    searches: Cell<usize>,
    /// The last pod spec with nothing wrong in it. A repeat of it is not walked.
    sound_pod: Cell<Option<Field<'a>>>,
}

/// The objects around a value, innermost first.
struct Enclosing<'a> {
    object: Field<'a>,
    shape: &'a Shape,
    outer: Option<&'a Enclosing<'a>>,
}

impl<'a> Walk<'a> {
    fn value(&self, value: Field<'a>, shape: &Shape, outer: Option<&Enclosing<'_>>) {
        let fits_32_bits = || value.int().is_some_and(|number| i32::try_from(number).is_ok());
        match (shape, value.json_type()) {
            (Shape::Any, _) | (Shape::Text | Shape::IntOrText, JsonType::Text) => {}
            (Shape::Bool, JsonType::Bool) | (Shape::Int64, JsonType::Int) => {}
            (Shape::Int32 | Shape::IntOrText, JsonType::Int) if fits_32_bits() => {}
            (Shape::Quantity, JsonType::Float) if self.strictness == Strictness::AsCrd => {
                self.report.check(&SCHEMA_TYPE).fail(
                    value,
                    "is a fraction without quotes, which JobSet's CRD does not accept",
                    "put it in quotes, or use a unit such as 500m",
                )
            }
            (Shape::Quantity, _) if Quantity::read(value).is_some() => {}
            (Shape::List(item), JsonType::List) => value.items().for_each(|value| self.value(value, item, outer)),
            (Shape::Map(entry), JsonType::Object) => value.fields().for_each(|value| self.value(value, entry, outer)),
            (Shape::Object(_), JsonType::Object) if value.key() == "spec" && shape.field("containers").is_some() => {
                self.pod(value, shape, outer)
            }
            (Shape::Object(_), JsonType::Object) => self.object(value, shape, outer),
            _ => self.mistyped(value, shape),
        }
    }

    fn pod(&self, pod: Field<'a>, shape: &Shape, outer: Option<&Enclosing<'_>>) {
        let is_a_repeat = self.sound_pod.get().is_some_and(|sound| pod.is_identical_to(sound));
        if !is_a_repeat && self.report.check(&SCHEMA_TYPE).is_silent_on(|| self.object(pod, shape, outer)) {
            self.sound_pod.set(Some(pod));
        }
    }

    fn object(&self, object: Field<'a>, shape: &Shape, outer: Option<&Enclosing<'_>>) {
        let here = Enclosing { object, shape, outer };
        for field in object.fields() {
            match shape.field(field.key()) {
                Some(shape) => self.value(field, shape, Some(&here)),
                None if self.strictness >= Strictness::UnknownFields => self.unknown(field, &here),
                None => {}
            }
        }
    }

    #[cold]
    fn mistyped(&self, value: Field<'_>, shape: &Shape) {
        let check = self.report.check(&SCHEMA_TYPE);
        let found = match value.json_type() {
            JsonType::Absent => "null",
            JsonType::Bool => "a boolean",
            JsonType::Int | JsonType::Float => "a number",
            JsonType::Text => "a string",
            JsonType::List => "a list",
            JsonType::Object => "an object",
        };
        let instead_of = |wanted: &str, fix: &str| check.fail(value, format_args!("is {found}, not {wanted}"), fix);
        match (shape, value.json_type()) {
            (Shape::Quantity, JsonType::Text) => check.about(value.text()).fail(
                value,
                format_args!("{} is not a quantity", Quoted(value.text())),
                "use a number with an optional unit, such as 500m, 2G or 16Gi",
            ),
            (Shape::Int32 | Shape::IntOrText, JsonType::Int) => {
                check.fail(value, "is too large for a 32-bit number", "use a smaller number")
            }
            (Shape::Text, JsonType::Bool | JsonType::Int | JsonType::Float) => {
                instead_of("a string", "put it in quotes")
            }
            (Shape::Text, _) => instead_of("a string", "write a single string"),
            (Shape::Bool, _) => instead_of("a boolean", "write true or false, without quotes"),
            (Shape::Int32 | Shape::Int64 | Shape::IntOrText, JsonType::Float) => {
                check.fail(value, "is a fraction, or too large", "use a whole number")
            }
            (Shape::Int32 | Shape::Int64, _) => instead_of("a whole number", "write only digits, without quotes"),
            (Shape::IntOrText, _) => instead_of("a number or a name", "write a number or a name"),
            (Shape::Quantity, _) => instead_of("a quantity", "write it like 500m or 16Gi"),
            (Shape::List(_), _) => instead_of("a list", "start each item with '- ', or put the items in [ ]"),
            (Shape::Map(_) | Shape::Object(_) | Shape::Any, _) => {
                instead_of("an object", "write it as key: value pairs")
            }
        }
        self.report.mark_mistyped(value);
    }

    #[cold]
    fn unknown(&self, field: Field<'_>, here: &Enclosing<'_>) {
        let (slip, key) = (self.report.check(&SCHEMA_MISSPELT), field.key());
        self.searches.update(|searches| searches + 1);
        let to_search = Some(here).filter(|_| self.searches.get() <= MAX_SUGGESTIONS);
        if key.starts_with('$') {
            // It would steer the strategic merge patch that adds the container.
            slip.fail(field, "is a patch directive, not a field", "remove it");
        } else if let Some(meant) = to_search.and_then(|here| spelling_of(key, here)) {
            let fix = || {
                Fix::from(format!("did you mean {meant}?"))
                    .with_near_miss([Edit::rename(field, meant)], !PRIVILEGES.contains(&meant))
            };
            slip.fail_and_offer(field, "is not a known field", fix);
        } else if here.shape.field("limits").is_some() && Quantity::read(field).is_some() {
            slip.fail(field, "is on the wrong level", "did you mean to put it under requests or limits?");
        } else if let Some(home) = to_search.and_then(|here| home_of(key, here)) {
            slip.fail(field, "is on the wrong level", format_args!("did you mean {home}?"));
        } else {
            let fix = "check its spelling and indentation; ignore this if the field is from a newer Kubernetes than \
                 jobgate knows";
            self.report.check(&SCHEMA_UNKNOWN).fail(field, "is not a known field", fix);
        }
    }
}

/// The field on this level that `key` is a slip for, or the only one that ends in it, as `secretName` does in `name`.
fn spelling_of<'a>(key: &str, here: &Enclosing<'a>) -> Option<&'a str> {
    let names = || here.shape.fields().iter().map(|(name, _)| &**name);
    let is_its_ending = |name: &&str| key.len() > 3 && name.to_lowercase().ends_with(&key.to_lowercase());
    let only_one_so_ending = || names().find(is_its_ending).filter(|_| names().filter(is_its_ending).count() == 1);
    misspelt(key, names()).or_else(|| only_one_so_ending().filter(|meant| !here.object.get(meant).exists()))
}

/// Where a field of this name does belong: below here, on an enclosing level, or just below one.
fn home_of(key: &str, here: &Enclosing<'_>) -> Option<String> {
    let outer = || std::iter::successors(here.outer, |level| level.outer);
    let under = |level: &Enclosing<'_>, depth| {
        Some(format!("{}.{}.{key}", level.object.path(), way_to(key, level.shape, depth)?))
    };
    let below = |depth| way_to(key, here.shape, depth).map(|way| format!("to put it under {way}"));
    let above = || outer().find(|level| level.shape.field(key).is_some() && !level.object.get(key).exists());
    below(1)
        .or_else(|| above().map(|level| level.object.get(key).path().to_string()))
        .or_else(|| (2..=3).find_map(below))
        .or_else(|| (1..=2).find_map(|depth| under(here.outer?, depth)))
}

/// The names of `depth` nested fields, the last of which has a field named `key`.
fn way_to(key: &str, shape: &Shape, depth: usize) -> Option<String> {
    shape.fields().iter().find_map(|(name, inner)| {
        let items = if matches!(inner, Shape::List(_)) { "[]" } else { "" };
        match depth {
            ..=1 => inner.field(key).map(|_| format!("{name}{items}")),
            _ => way_to(key, inner, depth - 1).map(|rest| format!("{name}{items}.{rest}")),
        }
    })
}
