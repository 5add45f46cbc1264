//! Names, labels, annotations and label selectors, wherever they appear.

pub mod annotations;

use super::Check;
use crate::document::Field;
use crate::text::format::{ANNOTATION_KEY, DNS_LABEL, LABEL_VALUE, NAME_PREFIX, OBJECT_NAME, QUALIFIED_NAME};
use crate::text::words::Quoted;
use crate::text::words::counted;

rules! {
    /// An object must have a name. Its name and namespace must be valid DNS names.
    METADATA_NAME: "metadata/name", Enforce, needs Nothing, blocks Creation by Invalid, in Ejob {
        fails: "metadata: {name: Trace_1}",
        at: "metadata.name",
        passes: "metadata: {name: trace-1}",
    }

    /// Labels, annotations and finalizers must be valid, on the object and on everything that is created from it.
    METADATA_LABELS: "metadata/labels", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "template: {metadata: {labels: {owner: ml team}}}",
        at: "labels[owner]",
        passes: "template: {metadata: {labels: {owner: ml-team}}}",
    }
}

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The metadata of the object under review.
pub fn own(check: Check<'_>, metadata: Field<'_>) {
    let (name, prefix) = (metadata.get("name"), metadata.get("generateName"));
    let naming = check.under(&METADATA_NAME);
    naming.optional(prefix, &NAME_PREFIX);
    naming.optional(metadata.get("namespace"), &DNS_LABEL);
    if prefix.is_empty() {
        naming.named(name, &OBJECT_NAME);
    } else {
        naming.optional(name, &OBJECT_NAME);
    }
    template(check, metadata, |_| false);
}

/// The labels and annotations that a child object is given. A controller writes over the `is_replaced` ones.
pub fn template(check: Check<'_>, metadata: Field<'_>, is_replaced: fn(&str) -> bool) {
    let check = check.under(&METADATA_LABELS);
    metadata.get("labels").fields().filter(|entry| !is_replaced(entry.key())).for_each(|entry| label(check, entry));

    let annotations = metadata.get("annotations");
    let mut bytes = 0;
    for annotation in annotations.fields() {
        check.text(annotation, annotation.key(), &ANNOTATION_KEY);
        bytes += annotation.key().len() + annotation.text().len();
    }
    if bytes > MAX_ANNOTATION_BYTES {
        check.fail(annotations, format_args!("have {bytes} bytes in total"), "keep the total under 256 KiB");
    }
}

/// The finalizers of a built-in kind. A custom resource's need no domain.
pub fn finalizers(check: Check<'_>, finalizers: Field<'_>) {
    let check = check.under(&METADATA_LABELS);
    for finalizer in finalizers.items() {
        let name = finalizer.text();
        if name.contains('/') {
            check.format(finalizer, &QUALIFIED_NAME);
        } else if !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion") {
            check.about(name).fail(
                finalizer,
                format_args!("{} has no domain", Quoted(name)),
                "name it like example.com/cleanup",
            );
        }
    }
}

pub fn labels(check: Check<'_>, labels: Field<'_>) {
    labels.fields().for_each(|entry| label(check, entry));
}

fn label(check: Check<'_>, entry: Field<'_>) {
    check.text(entry, entry.key(), &QUALIFIED_NAME);
    check.format(entry, &LABEL_VALUE);
}

pub fn selector(check: Check<'_>, selector: Field<'_>) {
    labels(check, selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        requirement(check, expression, &["In", "NotIn", "Exists", "DoesNotExist"]);
        expression.get("values").items().for_each(|value| check.format(value, &LABEL_VALUE));
    }
}

/// A key, one of the `operators`, and as many values as that operator takes.
pub fn requirement(check: Check<'_>, expression: Field<'_>, operators: &[&str]) {
    let (operator, values) = (expression.get("operator"), expression.get("values"));
    check.named(expression.get("key"), &QUALIFIED_NAME);
    check.required_one_of(operator, operators);
    let (fits, fix) = match operator.text() {
        "In" | "NotIn" => (!values.is_empty(), "list at least one value"),
        "Exists" | "DoesNotExist" => (values.is_empty(), "remove the values, or use In"),
        "Gt" | "Lt" => (values.len() == 1, "list exactly one value"),
        _ => return,
    };
    if !fits {
        check.fail(
            values,
            format_args!("has {} for the operator {}", counted(values.len(), "value"), operator.text()),
            fix,
        );
    }
}
