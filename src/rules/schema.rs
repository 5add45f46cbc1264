//! Wrong kinds, wrong types and unknown fields.

use super::Report;
use super::catalogue::{SCHEMA_KIND, SCHEMA_MISSPELT, SCHEMA_TYPE, SCHEMA_UNKNOWN};
use crate::api::Quantity;
use crate::api::schema::Shape;
use crate::field::words::{Quoted, misspelt};
use crate::field::{Kind, Node};

/// The apiVersion and kind of ours that a manifest has, or plainly meant to have.
pub fn intended_kind(api_version: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    [("jobset.x-k8s.io/v1alpha2", "JobSet"), ("apps.kruise.io/v1alpha1", "EphemeralJob")].into_iter().find(
        |(our_version, our_kind)| {
            let group = |api_version: &'_ str| api_version.split('/').next().unwrap_or_default().to_owned();
            let is_our_group = misspelt(&group(api_version), [group(our_version).as_str()]).is_some();
            // JobSet's group has no other kind, and Kruise's has many.
            let is_near = misspelt(kind, [*our_kind]).is_some() || kind.is_empty() || *our_kind == "JobSet";
            kind.eq_ignore_ascii_case(our_kind) || (is_our_group && is_near)
        },
    )
}

pub fn kind(report: &Report<'_>, object: Node<'_>, api_version: &str, kind: &str) {
    for (field, meant) in [(object.get("apiVersion"), api_version), (object.get("kind"), kind)] {
        let fix = format_args!("did you mean {meant}?");
        match field.str() {
            Some(text) if text == meant => {}
            Some(text) => report.check(&SCHEMA_KIND).fail(field, format_args!("{} is not known", Quoted(text)), fix),
            None => report.check(&SCHEMA_KIND).fail(field, "is required", fix),
        }
    }
}

/// Reports wrong types only. A JobSet's CRD has pruned its unknown fields, so any that arrive are newer than
/// jobgate.
pub fn types(report: &Report<'_>, object: Node<'_>, shape: &Shape) {
    Walk { report, unknown_fields: false }.value(object, shape, None);
}

/// Reports unknown fields too, for what no schema has looked at.
pub fn types_and_fields(report: &Report<'_>, object: Node<'_>, shape: &Shape) {
    Walk { report, unknown_fields: true }.value(object, shape, None);
}

struct Walk<'a> {
    report: &'a Report<'a>,
    unknown_fields: bool,
}

/// The objects around a value, innermost first.
struct Enclosing<'a> {
    object: Node<'a>,
    shape: &'a Shape,
    outer: Option<&'a Enclosing<'a>>,
}

impl Walk<'_> {
    fn value(&self, value: Node<'_>, shape: &Shape, outer: Option<&Enclosing<'_>>) {
        let fits_32_bits = || value.int().is_some_and(|number| i32::try_from(number).is_ok());
        match (shape, value.kind()) {
            (Shape::Any, _) | (Shape::Text | Shape::IntOrText, Kind::Text) => {}
            (Shape::Bool, Kind::Bool) | (Shape::Int64, Kind::Int) => {}
            (Shape::Int32 | Shape::IntOrText, Kind::Int) if fits_32_bits() => {}
            (Shape::Quantity, _) if Quantity::read(value).is_some() => {}
            (Shape::List(item), Kind::List) => value.items().for_each(|value| self.value(value, item, outer)),
            (Shape::Map(entry), Kind::Object) => value.fields().for_each(|value| self.value(value, entry, outer)),
            (Shape::Object(_), Kind::Object) => {
                let here = Enclosing { object: value, shape, outer };
                for field in value.fields() {
                    match shape.field(field.key()) {
                        Some(shape) => self.value(field, shape, Some(&here)),
                        None if self.unknown_fields => self.unknown(field, &here),
                        None => {}
                    }
                }
            }
            _ => self.mistyped(value, shape),
        }
    }

    #[cold]
    fn mistyped(&self, value: Node<'_>, shape: &Shape) {
        let check = self.report.check(&SCHEMA_TYPE);
        let found = match value.kind() {
            Kind::Absent => "null",
            Kind::Bool => "a boolean",
            Kind::Int => "a number",
            Kind::Float => "a fraction or a huge number",
            Kind::Text => "a string",
            Kind::List => "a list",
            Kind::Object => "an object",
        };
        let instead_of = |wanted: &str, fix: &str| check.fail(value, format_args!("is {found}, not {wanted}"), fix);
        match (shape, value.kind()) {
            (Shape::Quantity, Kind::Text) => check.fail(
                value,
                format_args!("{} is not a quantity", Quoted(value.text())),
                "use a number with an optional unit, such as 500m, 2G or 16Gi",
            ),
            (Shape::Int32 | Shape::IntOrText, Kind::Int) => {
                check.fail(value, "does not fit in 32 bits", "use a smaller number")
            }
            (Shape::Text, Kind::Bool | Kind::Int | Kind::Float) => instead_of("a string", "quote it"),
            (Shape::Text, _) => instead_of("a string", "give one piece of text"),
            (Shape::Bool, _) => instead_of("a boolean", "write true or false, without quotes"),
            (Shape::Int32 | Shape::Int64, _) => instead_of("a whole number", "write digits, without quotes"),
            (Shape::IntOrText, _) => instead_of("a number or a name", "give one of those"),
            (Shape::Quantity, _) => instead_of("a quantity", "write it like 500m or 16Gi"),
            (Shape::List(_), _) => instead_of("a list", "write it as [a, b], or start each item with '- '"),
            (Shape::Map(_) | Shape::Object(_) | Shape::Any, _) => {
                instead_of("an object", "write it as key: value pairs")
            }
        }
        self.report.mark_mistyped(value);
    }

    #[cold]
    fn unknown(&self, field: Node<'_>, here: &Enclosing<'_>) {
        let slip = self.report.check(&SCHEMA_MISSPELT);
        let key = field.key();
        if let Some(meant) = misspelt(key, here.shape.fields().iter().map(|(name, _)| &**name)) {
            return slip.fail(field, "is not a known field", format_args!("did you mean {meant}?"));
        }
        let holds_it = |shape: &Shape| shape.field(key).is_some();
        let below = here.shape.fields().iter().find(|(_, shape)| holds_it(shape));
        let above = std::iter::successors(here.outer, |level| level.outer).find(|level| holds_it(level.shape));
        match (below, above) {
            (Some((name, _)), _) => {
                slip.fail(field, "is on the wrong level", format_args!("did you mean to put it under {name}?"))
            }
            (None, Some(level)) => {
                let place = level.object.get(key).path();
                slip.fail(field, "is on the wrong level", format_args!("did you mean {place}?"));
            }
            (None, None) => self.report.check(&SCHEMA_UNKNOWN).fail(
                field,
                "is not a known field",
                "remove it, unless your Kubernetes is newer than jobgate and has it",
            ),
        }
    }
}
